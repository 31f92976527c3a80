#include "replay/stops.h"

#include "base/clock.h"
#include "replay/threads.h"

enum {
    SNAPSHOT_STOPS = 8,
    READING_STOPS = 16,
};
#define LEAST_PERIOD_NS (60 * NS_PER_US)
#define READING_PERIOD_NS (500 * NS_PER_US)
#define MOST_STOP_COST_NS (30 * NS_PER_US)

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

uint32_t stops_take_snapshots(Hold *hold, pid_t tid, uint64_t expected_ns, Snapshot snapshots[MOST_SNAPSHOTS])
{
    Stepper stepper;
    uint32_t count = 0;
    if (start_stepping(&stepper, hold, tid))
        while (count < SNAPSHOT_STOPS && step(&stepper, MAX(expected_ns / SNAPSHOT_STOPS, LEAST_PERIOD_NS)))
            snapshots[count++] = (Snapshot){.elapsed_ns = stepper.elapsed_ns, .registers = stepper.registers};
    return count;
}

typedef struct {
    pid_t tid;
    const OdometerWatch *plan;
    unsigned count;
    OdometerReading readings[READING_STOPS];
} Reader;

static void take_readings(Hold *hold, void *data)
{
    Reader *reader = data;
    const OdometerWatch *plan = reader->plan;
    Stepper stepper;
    if (!hold_guard_siblings(hold) || thread_status(reader->tid).state != 'R' ||
        hold_stop(hold) != WINDOW_CONFIRMED || !start_stepping(&stepper, hold, reader->tid))
        return;
    for (; reader->count < READING_STOPS && step(&stepper, READING_PERIOD_NS); reader->count++) {
        OdometerReading *reading = &reader->readings[reader->count];
        *reading = (OdometerReading){.elapsed_ns = stepper.elapsed_ns, .registers = stepper.registers};
        if (plan->in_memory)
            odometers_read_memory(plan->odometers, reader->tid, reading);
    }
}

double stops_read_odometers(Tracee thread, const OdometerWatch *plan, unsigned *stops)
{
    Reader reader = {.tid = thread.tid, .plan = plan};
    hold_run(thread, true, take_readings, &reader);
    *stops += reader.count;
    return odometers_words_per_ns(plan, reader.readings, reader.count);
}
