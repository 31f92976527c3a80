#include "replay/approach.h"

#include <sched.h>

#include "base/clock.h"
#include "replay/channel.h"
#include "replay/placement.h"
#include "replay/threads.h"

enum {
    MOST_TRIES = 40,
};
#define LOOKOUT_PERIOD_NS (700 * NS_PER_US)
#define TRY_PERIOD_NS (200 * NS_PER_US)
#define MOST_IDLE_NS (120 * NS_PER_MS)
#define MOST_SEARCH_NS (30 * NS_PER_MS)
/* From a sample to the switch that it causes, beyond what the sample itself takes. Longer, and the thread may
 * have gone on into a system call. */
#define MOST_SWITCH_DELAY_NS (12 * NS_PER_US)
#define POLL_NS (10 * NS_PER_MS)

static bool is_called(Approach *approach, Lookout *lookout, uint64_t ip)
{
    approach->ip = ip;
    approach->aimed = lookout && lookout_see(lookout, ip);
    if (approach->aimed)
        lookout_tried(lookout, ip);
    return approach->aimed;
}

/* Without perf, the samples that the tracer takes for the profile have to do. */
static bool wait_by_sightings(Approach *approach, uint64_t delay_ns, Lookout *lookout)
{
    const Briefing *briefing = approach->briefing;
    uint64_t seen = briefing->sighting_count, ran_ns = 0, sampled_ns = clock_now_ns();
    while (ran_ns + LOOKOUT_PERIOD_NS < delay_ns && !approach->aimed) {
        if (channel_wait(TRACER_SOCKET_FD, clock_now_ns() + LOOKOUT_PERIOD_NS) ||
            clock_now_ns() - sampled_ns > MOST_IDLE_NS)
            return false;
        for (; seen < briefing->sighting_count && !approach->aimed; seen++) {
            const Sighting *sighting = &briefing->sightings[seen % SIGHTING_COUNT];
            if (sighting->thread.tid != approach->tid)
                continue;
            sampled_ns = clock_now_ns();
            ran_ns += sighting->period_ns;
            is_called(approach, lookout, sighting->registers.value[REGISTER_IP]);
        }
    }
    const ThreadStatus status = thread_status(approach->tid);
    approach->cpu = status.cpu;
    return status.state == 'R';
}

bool approach_wait(Approach *approach, uint64_t delay_ns, Lookout *lookout)
{
    if (!approach->watch)
        return wait_by_sightings(approach, delay_ns, lookout);
    const uint64_t wanted = delay_ns / (lookout ? LOOKOUT_PERIOD_NS : 4 * LOOKOUT_PERIOD_NS) + 1,
                   period_ns = delay_ns / wanted;
    uint64_t transfers = thread_transfer_calls(approach->tid);
    if (!watch_start(approach->watch, period_ns, 0))
        return false;
    WatchNews news = {0};
    uint64_t sampled_ns = clock_now_ns();
    while (news.samples < wanted) {
        const WatchNews before = news;
        const bool woken = channel_wait(watch_fd(approach->watch), clock_now_ns() + POLL_NS);
        news = watch_read(approach->watch);
        approach->cpu = news.cpu;
        approach->samples = news.samples;
        if (channel_wait(TRACER_SOCKET_FD, 0))
            return false;
        if (news.samples == before.samples) {
            if ((woken && !thread_is_alive(approach->tid)) ||
                clock_now_ns() - sampled_ns > period_ns + MOST_IDLE_NS)
                return false;
            continue;
        }
        sampled_ns = clock_now_ns();
        const uint64_t transfers_before = transfers;
        transfers = thread_transfer_calls(approach->tid);
        const double rate =
            (double)(transfers - transfers_before) / (double)((news.samples - before.samples) * period_ns);
        approach->transfers_per_ns = before.samples ? (approach->transfers_per_ns + rate) / 2 : rate;
        if (is_called(approach, lookout, news.ip))
            break;
    }
    return true;
}

/* Waits on the thread's own CPU until a user-mode sample wakes this thread in its place. */
bool approach_close_in(Approach *approach, Hold *hold)
{
    if (!approach->watch)
        return thread_status(approach->tid).state == 'R';
    const uint64_t deadline_ns = clock_now_ns() + MOST_SEARCH_NS;
    place_on(0, approach->cpu);
    watch_start(approach->watch, TRY_PERIOD_NS, 0);
    for (int tries = 0; tries < MOST_TRIES && hold_wait(hold, watch_fd(approach->watch), deadline_ns);
         tries++) {
        const WatchNews news = watch_read(approach->watch);
        approach->samples = news.samples;
        if (news.preempted_after_ns > 0 &&
            news.preempted_after_ns <= approach->sample_cost_ns + MOST_SWITCH_DELAY_NS &&
            news.cpu == sched_getcpu())
            return true;
        if (news.cpu != approach->cpu)
            place_on(0, approach->cpu = news.cpu);
    }
    return false;
}
