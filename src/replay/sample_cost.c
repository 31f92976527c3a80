#include "replay/sample_cost.h"

#include <sched.h>

#include "base/clock.h"
#include "base/statistics.h"
#include "replay/channel.h"
#include "replay/placement.h"
#include "replay/watch.h"

enum {
    SAMPLES = 21,
    /* Beyond this, the waiter had no CPU of its own, and its work was counted too. */
    MOST_WAKING_FACTOR = 2,
};
#define PERIOD_NS (150 * NS_PER_US)
#define PATIENCE_NS (50 * NS_PER_MS)

typedef struct {
    Watch *watch;
    int cpu;
    uint64_t deadline_ns;
} Waiter;

static gpointer await_samples(gpointer untyped)
{
    const Waiter *waiter = untyped;
    place_off(0, waiter->cpu);
    while (channel_wait(watch_fd(waiter->watch), waiter->deadline_ns) &&
           watch_read(waiter->watch).samples < SAMPLES)
        ;
    return NULL;
}

/* A loop that reads the clock sees each sample as a gap. */
static uint64_t measure(WatchPurpose purpose)
{
    g_autoptr(Watch) watch = watch_new(0, purpose);
    if (!watch)
        return 0;
    Waiter waiter = {watch, sched_getcpu(), clock_now_ns() + PATIENCE_NS};
    GThread *thread =
        purpose == WATCH_FOR_STOP ? g_thread_try_new("waiter", await_samples, &waiter, NULL) : NULL;
    const bool started = watch_start(watch, PERIOD_NS, SAMPLES + 2);
    double gaps[SAMPLES];
    size_t count = 0;
    for (uint64_t seen = watch_written(watch), before = clock_now_ns(), previous_gap = 0;
         started && count < SAMPLES && before < waiter.deadline_ns;) {
        const uint64_t written = watch_written(watch), now = clock_now_ns(), gap = now - before;
        if (written != seen)
            gaps[count++] = (double)MAX(gap, previous_gap);
        seen = written;
        previous_gap = gap;
        before = now;
    }
    g_clear_pointer(&thread, g_thread_join);
    return count ? (uint64_t)statistics_median(gaps, count) : 0;
}

SampleCost sample_cost_measure(void)
{
    const uint64_t quiet_ns = measure(WATCH_SNAPSHOTS), waking_ns = measure(WATCH_FOR_STOP);
    return (SampleCost){quiet_ns, CLAMP(waking_ns, quiet_ns, MOST_WAKING_FACTOR * quiet_ns)};
}
