/* Two threads that work in named tasks, until a file named "stop" exists if there is an argument.
 * Only chase() misses the cache, and the tasks alternate within a millisecond. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "../support/busy.h"
#include "hotmiss/task.h"

static long cells[1 << 20];

NOINLINE static void chase(void)
{
    static unsigned long at;
    for (int step = 0; step < 10000; step++)
        at = (at * 1664525 + 1013904223 + (unsigned long)cells[at]++ / (1UL << 60)) % (1 << 20);
}

NOINLINE static void compute(void)
{
    SPIN(300000);
}

NOINLINE static void solve(void)
{
    HOTMISS_TASK("solve");
    {
        HOTMISS_TASK("gather");
        chase();
    }
    HOTMISS_TASK("reduce");
    compute();
}

NOINLINE static void untasked(void)
{
    SPIN(300001);
}

static void *assist(void *unused)
{
    for (int i = 1; i <= 2; i++) {
        char name[100];
        snprintf(name, sizeof name, "batch %d", i);
        HotmissTask task;
        hotmiss_task_begin(&task, name);
        name[0] = '?';
        FOR_MILLISECONDS(30) compute();
        hotmiss_task_end(&task);
    }
    return unused;
}

int main(int argc, __attribute__((unused)) char **argv)
{
    pthread_t assistant;
    pthread_create(&assistant, NULL, assist, NULL);
    do {
        FOR_MILLISECONDS(200)
        {
            solve();
            untasked();
        }
    } while (argc > 1 && access("stop", F_OK) != 0);
    return pthread_join(assistant, NULL);
}
