#include "replay/stops.h"

#include "base/clock.h"
#include "replay/threads.h"

enum {
    SNAPSHOT_STOPS = 8,
    MOST_TRIES = 4,
};
#define LEAST_PERIOD_NS (60 * NS_PER_US)
#define MOST_STOP_COST_NS (80 * NS_PER_US)

typedef struct {
    Hold *hold;
    pid_t tid;
    uint64_t cpu_ns, cost_ns, elapsed_ns;
    Registers registers;
} Stepper;

static bool step(Stepper *stepper, uint64_t ns)
{
    struct user_regs_struct general;
    if (!hold_run_briefly(stepper->hold, ns) || !hold_read_registers(stepper->hold, &general))
        return false;
    const uint64_t cpu_ns = thread_cpu_ns(stepper->tid), used_ns = cpu_ns - stepper->cpu_ns;
    stepper->elapsed_ns += MAX(used_ns, stepper->cost_ns + 1) - stepper->cost_ns;
    stepper->cpu_ns = cpu_ns;
    stepper->registers = thread_state_registers(&general);
    return true;
}

/* A stop that follows at once shows what a stop costs the thread. */
static bool start_stepping(Stepper *stepper, Hold *hold, pid_t tid)
{
    *stepper = (Stepper){.hold = hold, .tid = tid, .cpu_ns = thread_cpu_ns(tid)};
    const bool stepped = step(stepper, 0);
    stepper->cost_ns = MIN(stepper->elapsed_ns, MOST_STOP_COST_NS);
    stepper->elapsed_ns = 0;
    return stepped;
}

/* The thread may not even have got its CPU back. A step that short would make any speed look possible. */
static bool step_on(Stepper *stepper, uint64_t ns)
{
    const uint64_t enough_ns = stepper->elapsed_ns + LEAST_PERIOD_NS / 2;
    for (int tries = 0; stepper->elapsed_ns < enough_ns; tries++)
        if (tries == MOST_TRIES || !step(stepper, ns))
            return false;
    return true;
}

static Snapshot snapshot_of(const Stepper *stepper)
{
    return (Snapshot){.elapsed_ns = stepper->elapsed_ns, .registers = stepper->registers};
}

uint32_t stops_take_snapshots(Hold *hold, pid_t tid, uint64_t expected_ns, Snapshot snapshots[MOST_SNAPSHOTS])
{
    Stepper stepper;
    uint32_t count = 0;
    if (!start_stepping(&stepper, hold, tid))
        return 0;
    do
        snapshots[count++] = snapshot_of(&stepper);
    while (count < SNAPSHOT_STOPS && step_on(&stepper, MAX(expected_ns / SNAPSHOT_STOPS, LEAST_PERIOD_NS)));
    return count;
}
