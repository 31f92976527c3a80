#include "replay/placement.h"

#include <sched.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/proc.h"
#include "replay/threads.h"

/* The kernel's struct sched_attr, which the C library does not declare. */
typedef struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime_ns, deadline_ns, period_ns;
} SchedulingRequest;

static cpu_set_t allowed;

void placement_init(void)
{
    sched_getaffinity(0, sizeof allowed, &allowed);
    prctl(PR_SET_TIMERSLACK, NS_PER_US);
    /* From Linux 6.12, a thread that asks for short time slices preempts others when it wakes. */
    SchedulingRequest request = {0};
    if (syscall(SYS_sched_getattr, 0, &request, sizeof request, 0) == 0) {
        request.runtime_ns = 100 * NS_PER_US;
        syscall(SYS_sched_setattr, 0, &request, 0);
    }
}

void place_on(pid_t task, int cpu)
{
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET((size_t)cpu, &only);
    sched_setaffinity(task, sizeof only, &only);
}

void place_off(pid_t task, int cpu)
{
    cpu_set_t others = allowed;
    CPU_CLR((size_t)cpu, &others);
    sched_setaffinity(task, sizeof others, &others);
}

void place_anywhere(pid_t task)
{
    sched_setaffinity(task, sizeof allowed, &allowed);
}

bool placement_has_spare_cpu(void)
{
    return proc_runnable_threads() <= (unsigned)CPU_COUNT(&allowed);
}
