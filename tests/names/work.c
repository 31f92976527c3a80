/* Built in many ways by the tests of names. With an argument it runs until that file exists.
 * Each loop outlasts a sampling period, as shorter ones can fall into step with the timer. */
#include <unistd.h>

#include "../support/busy.h"

#ifndef HOT
#define HOT hot
#endif

static inline __attribute__((always_inline)) void inlined(void)
{
    SPIN(10000000); /* the inlined line */
}

NOINLINE static void HOT(void)
{
    inlined();
    SPIN(10000000); /* its own line */
}

NOINLINE static void other(void)
{
    SPIN(10000001);
}

void middle(void);
NOINLINE void middle(void)
{
    FOR_MILLISECONDS(60)
    {
        HOT();
        other();
    }
}

int main(int argc, char **argv)
{
    do
        middle();
    while (argc > 1 && access(argv[1], F_OK) != 0);
    return 0;
}
