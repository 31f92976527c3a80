/* For programs that tests profile: work that is measured in CPU time, so that a loaded machine gives as many
 * samples as an idle one. */
#pragma once

#include <time.h>

#define NOINLINE __attribute__((noinline))
/* Keeps the call before it from becoming a jump. */
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

static inline double thread_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

#define FOR_MILLISECONDS(duration) \
    for (const double until = thread_milliseconds() + (duration); thread_milliseconds() < until;)

#define SPIN(steps)                             \
    for (long step = 0; step < (steps); step++) \
    __asm__ volatile("")
