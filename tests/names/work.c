/* Built in many ways by the tests of names. With an argument it runs until that file exists. */
#include <unistd.h>

#include "../support/busy.h"

#ifndef HOT
#define HOT hot
#endif

static inline __attribute__((always_inline)) void inlined(void)
{
    SPIN(300000); /* the inlined line */
}

NOINLINE static void HOT(void)
{
    inlined();
    SPIN(300000); /* its own line */
}

NOINLINE static void other(void)
{
    SPIN(300001);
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
