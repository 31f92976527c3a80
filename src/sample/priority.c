#include "sample/priority.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    NICE_STEPS = 15,
    LEAST_NICE = -20,
};

Priority priority_raise(void)
{
    Priority before = {0};
    if (syscall(SYS_sched_getattr, 0, &before, sizeof before, 0) != 0 || before.policy != SCHED_OTHER)
        return (Priority){0};
    /* Since Linux 6.12 anyone may ask for short turns, which come sooner. */
    Priority raised = before;
    raised.slice_ns = 200 * NS_PER_US;
    syscall(SYS_sched_setattr, 0, &raised, 0);
    raised.nice = before.nice - NICE_STEPS < LEAST_NICE ? LEAST_NICE : before.nice - NICE_STEPS;
    syscall(SYS_sched_setattr, 0, &raised, 0);
    before.slice_ns = 0; /* the default */
    return before;
}

void priority_restore(const Priority *before)
{
    if (before->size)
        syscall(SYS_sched_setattr, 0, before, 0);
}
