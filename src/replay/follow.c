#include "replay/follow.h"

#include "base/clock.h"
#include "replay/channel.h"

enum {
    READINGS_PER_LOOK = 20,
    /* What a sample costs is not known exactly, so it must be a small part of the period. */
    PERIOD_PER_COST = 22,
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

/* The more readings the better, unless the thread has gone on to other work. */
static double latest_speed(const OdometerWatch *plan, const OdometerReading *readings, size_t count,
                           double before)
{
    const double speed = odometers_words_per_ns(plan, readings, count);
    return speed > 0 ? speed : before;
}

double follow_odometers(Follow *follow, const OdometerWatch *plan)
{
    OdometerReading readings[MOST_READINGS] = {0};
    double speed = 0;
    /* Those from while the helper was still matching are close to the pause, and only a last resort. */
    unsigned early = 0;
    while ((speed == 0 || clock_now_ns() < follow->until_ns) && await_sample(follow)) {
        OdometerReading latest = {0};
        if (plan->in_memory)
            odometers_read_memory(plan->odometers, follow->tid, &latest);
        const uint64_t read_ns = clock_now_ns();
        const unsigned before = follow->taken;
        if (!take_samples(follow))
            break;
        /* Memory that was read late belongs to no sample. */
        const int64_t delay_ns = (int64_t)(read_ns - watch_read(follow->watch).time_ns);
        latest.has_memory &= (uint64_t)ABS(delay_ns) < follow->period_ns / 3;
        readings[follow->taken - 1] = latest;
        for (unsigned i = before; i < follow->taken; i++) {
            readings[i].elapsed_ns = follow->snapshots[i].elapsed_ns;
            readings[i].registers = follow->snapshots[i].registers;
        }
        if (before == 0)
            early = follow->taken - 1;
        else if ((follow->taken - early) / READINGS_PER_LOOK > (before - early) / READINGS_PER_LOOK)
            speed = latest_speed(plan, readings + early, follow->taken - early, speed);
    }
    speed = latest_speed(plan, readings + early, follow->taken - early, speed);
    return speed > 0 ? speed : odometers_words_per_ns(plan, readings, follow->taken);
}

bool follow_await(Follow *follow, unsigned count)
{
    while (follow->taken < count && await_sample(follow) && take_samples(follow))
        ;
    return follow->taken >= count;
}
