/* `stacks SHAPE`: spends its time below a stack that is hard to unwind. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../support/busy.h"

NOINLINE static void leaf(double milliseconds)
{
    FOR_MILLISECONDS(milliseconds) SPIN(200000);
}

NOINLINE static void large_frame(void (*inner)(double), double milliseconds)
{
    char array[200 << 10];
    memset(array, 1, sizeof array);
    inner(milliseconds);
    __asm__ volatile("" : : "r"(array) : "memory");
}

NOINLINE static void until_stopped(double milliseconds)
{
    while (access("stop", F_OK) != 0)
        leaf(milliseconds);
}

NOINLINE static void left_leaf(double milliseconds)
{
    FOR_MILLISECONDS(milliseconds) SPIN(20000);
}

NOINLINE static void right_leaf(double milliseconds)
{
    FOR_MILLISECONDS(milliseconds) SPIN(20001);
}

NOINLINE static void left(void)
{
    large_frame(left_leaf, 0.7);
    KEEP_FRAME();
}

NOINLINE static void right(void)
{
    large_frame(right_leaf, 0.7);
    KEEP_FRAME();
}

NOINLINE static void recurse(int depth)
{
    volatile char local[200];
    local[0] = 0;
    if (depth > 1)
        recurse(depth - 1);
    else
        until_stopped(5);
    local[1] = local[0];
}

static void handler(int number)
{
    leaf(number == SIGUSR1 ? 100 : 0); // NOLINT(bugprone-signal-handler,cert-sig30-c): it only reads a clock
    KEEP_FRAME();
}

NOINLINE static void interrupted(void)
{
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
    KEEP_FRAME();
}

NOINLINE static void read_clock(void)
{
    struct timespec now;
    FOR_MILLISECONDS(100)
    for (int i = 0; i < 10000; i++)
        clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

/* Timers seldom strike in a stub, so this makes each call take a page fault there. */
__attribute__((aligned(4096))) NOINLINE static void call_library(void)
{
    unsigned long stub;
    __asm__("lea pthread_testcancel@plt(%%rip), %0" : "=r"(stub));
    FOR_MILLISECONDS(30)
    {
        long result;
        __asm__ volatile("syscall"
                         : "=a"(result)
                         : "a"(SYS_madvise), "D"(stub & -4096UL), "S"(4096), "d"(MADV_DONTNEED)
                         : "rcx", "r11", "memory");
        pthread_testcancel();
    }
    __asm__ volatile(".p2align 12"); /* lld puts the stubs after the code */
}

static void *worker(void *unused)
{
    prctl(PR_SET_NAME, "worker");
    leaf(5);
    return unused;
}

static void start_threads(void)
{
    pthread_t threads[200];
    for (int i = 0; i < 200; i++)
        pthread_create(&threads[i], NULL, worker, NULL);
    for (int i = 0; i < 200; i++)
        pthread_join(threads[i], NULL);
}

/* Every other one runs the program anew. */
static void start_children(char *program, char *milliseconds)
{
    for (int i = 0; i < 200; i++) {
        if (fork() == 0) {
            if (i % 2)
                execl(program, program, "child", milliseconds, NULL);
            leaf(strtod(milliseconds, NULL));
            _exit(0);
        }
        if (i > 0)
            wait(NULL);
    }
    wait(NULL);
}

int main(int argc, char **argv)
{
    const char *shape = argc > 1 ? argv[1] : "";
    if (strcmp(shape, "array") == 0)
        large_frame(until_stopped, 5);
    else if (strcmp(shape, "alternating") == 0)
        FOR_MILLISECONDS(600) left(), right();
    else if (strcmp(shape, "recursion") == 0)
        recurse(500);
    else if (strcmp(shape, "signal") == 0)
        interrupted();
    else if (strcmp(shape, "vdso") == 0)
        read_clock();
    else if (strcmp(shape, "plt") == 0)
        call_library();
    else if (strcmp(shape, "threads") == 0)
        start_threads();
    else if (strcmp(shape, "children") == 0 && argc > 2)
        start_children(argv[0], argv[2]);
    else if (strcmp(shape, "child") == 0 && argc > 2)
        leaf(strtod(argv[2], NULL));
    else
        return 2;
    KEEP_FRAME();
    return 0;
}
