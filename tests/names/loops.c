/* A nest of loops, and one that can be vectorised. */
#include "../support/busy.h"

float values[1024];
volatile long sink;

NOINLINE static void nest(long count)
{
    for (long row = 0; row < count; row++) { /* outer begins */
        sink = row;
        for (long column = 0; column < count; column++) /* inner begins */
            sink += column;                             /* inner ends */
        sink *= 3;                                      /* outer ends */
    }
}

NOINLINE static void scale(float factor)
{
    for (int i = 0; i < 1024; i++)
        values[i] = values[i] * factor + 1;
}

int main(int argc, __attribute__((unused)) char **argv)
{
    FOR_MILLISECONDS(40) nest(300L * argc);
    FOR_MILLISECONDS(40)
    for (int i = 0; i < 1000; i++)
        scale(0.5F / (float)argc);
    return 0;
}
