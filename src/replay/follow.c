#include "replay/follow.h"

#include "base/clock.h"
#include "replay/channel.h"

enum {
    READINGS_PER_LOOK = 24,
    /* What a sample costs is not known exactly, so it must be a small part of the period. */
    PERIOD_PER_COST = 32,
    /* The thread may spend much of its time in the kernel, or waiting for a CPU. */
    PATIENCE = 3,
};
#define LEAST_PERIOD_NS (500 * NS_PER_US)

void follow_start(Follow *follow)
{
    follow->period_ns = MAX(LEAST_PERIOD_NS, PERIOD_PER_COST * follow->cost_ns);
    follow->deadline_ns = clock_now_ns() + PATIENCE * MOST_READINGS * follow->period_ns;
    follow->watch = watch_new(follow->tid, WATCH_READINGS);
    if (follow->watch && !watch_start(follow->watch, follow->period_ns, MOST_READINGS))
        g_clear_pointer(&follow->watch, watch_free);
}

static bool await_sample(const Follow *follow)
{
    return follow->watch && follow->taken < MOST_READINGS && !follow->called_away &&
           channel_wait(watch_fd(follow->watch), follow->deadline_ns);
}

/* False if there were none, as when the thread has ended. */
static bool take_samples(Follow *follow)
{
    const unsigned before = follow->taken;
    follow->taken = watch_snapshots(follow->watch, follow->cost_ns, follow->snapshots, MOST_READINGS);
    for (unsigned i = before; follow->lookout && i < follow->taken; i++)
        follow->called_away = lookout_see(follow->lookout, follow->snapshots[i].registers.value[REGISTER_IP]);
    return follow->taken > before;
}

double follow_odometers(Follow *follow, const OdometerWatch *plan)
{
    OdometerReading readings[MOST_READINGS];
    double speed = 0;
    unsigned count = 0;
    while (speed == 0 && await_sample(follow)) {
        OdometerReading latest = {0};
        if (plan->in_memory)
            odometers_read_memory(plan->odometers, follow->tid, &latest);
        const uint64_t read_ns = clock_now_ns();
        const unsigned before = follow->taken, count_before = count;
        if (!take_samples(follow))
            break;
        /* Memory that was read late belongs to no sample. */
        const int64_t delay_ns = (int64_t)(read_ns - watch_read(follow->watch).time_ns);
        latest.has_memory &= (uint64_t)ABS(delay_ns) < follow->period_ns / 3;
        /* Those from while the helper was still matching are too close to the pause. */
        for (unsigned i = count > 0 ? before : follow->taken - 1; i < follow->taken; i++) {
            readings[count] = i + 1 == follow->taken ? latest : (OdometerReading){0};
            readings[count].elapsed_ns = follow->snapshots[i].elapsed_ns;
            readings[count++].registers = follow->snapshots[i].registers;
        }
        if (count / READINGS_PER_LOOK > count_before / READINGS_PER_LOOK)
            speed = odometers_words_per_ns(plan->odometers, readings, count, plan->disturbed_words_per_ns);
    }
    return speed ?: odometers_words_per_ns(plan->odometers, readings, count, plan->disturbed_words_per_ns);
}

bool follow_await(Follow *follow, unsigned count)
{
    while (follow->taken < count && await_sample(follow) && take_samples(follow))
        ;
    return follow->taken >= count;
}
