#include "replay/tracer.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "replay/attempt.h"
#include "replay/channel.h"
#include "replay/hold.h"
#include "replay/pace.h"
#include "replay/placement.h"
#include "replay/stopwatch.h"

enum {
    /* Picks of each kind in a window. Later windows need fewer, as there are more to average over. */
    FIRST_PICKS = 256,
    WINDOWS_TO_HALVE_PICKS = 100,
    FRESH_SIGHTINGS = 32,
    RECENT_SIGHTINGS = 256,
};
#define ATTACHED_PAUSE_NS (9 * NS_PER_MS)
#define LAUNCHED_PAUSE_NS (10 * NS_PER_MS)
/* For a launched program whose windows are chains, or spend their pause on translating. */
#define LONG_PAUSE_NS (30 * NS_PER_MS)
#define MOST_DELAY_NS (40 * NS_PER_MS)
#define LEAST_DELAY_NS (250 * NS_PER_US)
/* How far ahead of its budget a window may be taken. */
#define MOST_ADVANCE_NS (250 * NS_PER_MS)
/* Without perf: what the budget is charged for each brief stop. */
#define STOP_COST_NS (50 * NS_PER_US)
#define IDLE_POLL_NS (5 * NS_PER_MS)
#define MOST_POLL_NS (20 * NS_PER_MS)
/* A thread that cannot be traced is not tried again for about this much of its budget. */
#define REFUSAL_COST_NS (20 * NS_PER_MS)

typedef struct {
    Briefing *briefing;
    Helpers helpers;
    Stopwatch *stopwatch; /* where perf_event_open is refused */
    Trips *trips;
    GMutex lock; /* keeps the threads of those two out of each other's reports, and out of a fork */
    Pace pace;
    SampleCost sample_cost;
    uint64_t counted_at_ns, counted_busy_ns, paused_since_ns;
    uint64_t sightings_used;
    uint64_t last_gap_ns; /* that the budget asked for */
    uint32_t windows;
} Tracer;

/* The target runs while it uses a CPU, and no faster than the clock however many threads it has. */
static void count_running_time(Tracer *tracer)
{
    const uint64_t now = clock_now_ns(), busy_ns = tracer->briefing->busy_ns;
    if (busy_ns == tracer->counted_busy_ns)
        return;
    const uint64_t passed_ns = now - tracer->counted_at_ns;
    tracer->pace.run_ns +=
        MIN(busy_ns - tracer->counted_busy_ns, passed_ns - MIN(tracer->paused_since_ns, passed_ns));
    tracer->counted_at_ns = now;
    tracer->counted_busy_ns = busy_ns;
    tracer->paused_since_ns = 0;
}

/* One of the threads that were seen running since the last pick, each in proportion to its time. */
static bool pick_thread(Tracer *tracer, Tracee *thread)
{
    const uint64_t count = tracer->briefing->sighting_count;
    const uint64_t fresh = MIN(count - tracer->sightings_used, FRESH_SIGHTINGS);
    tracer->sightings_used = count;
    if (fresh > 0)
        *thread = tracer->briefing->sightings[(count - 1 - g_random_int() % fresh) % SIGHTING_COUNT].thread;
    return fresh > 0;
}

static bool runs_alone(const Briefing *briefing, Tracee thread)
{
    unsigned own = 0, others = 0;
    const uint64_t end = briefing->sighting_count;
    for (uint64_t i = end - MIN(end, RECENT_SIGHTINGS); i < end; i++) {
        const Tracee seen = briefing->sightings[i % SIGHTING_COUNT].thread;
        own += seen.tid == thread.tid;
        others += seen.pid == thread.pid && seen.tid != thread.tid;
    }
    return others <= own / 8;
}

/* Watching the thread all the time costs a part of the budget, which only a young command can spare. */
static bool looks_for_loops(const Tracer *tracer)
{
    return pace_is_early(&tracer->pace) && pace_wait_ns(&tracer->pace) <= MOST_ADVANCE_NS;
}

/* Chance must have as much say as the helper's time, or windows would keep step with a program's rounds. */
static uint64_t choose_delay_ns(const Tracer *tracer)
{
    const double range_ns = (double)CLAMP(tracer->last_gap_ns, LEAST_DELAY_NS, MOST_DELAY_NS);
    return pace_wait_ns(&tracer->pace) + LEAST_DELAY_NS + (uint64_t)g_random_double_range(0, range_ns);
}

static AttemptResult try_thread(Tracer *tracer, Tracee thread, const AttemptResult *spoilt)
{
    const ReplayConfig *config = &tracer->briefing->config;
    g_mutex_lock(&tracer->lock);
    HelperLink *helper = helpers_prepare(&tracer->helpers, thread.pid, thread.tid);
    const int cause = errno;
    g_mutex_unlock(&tracer->lock);
    if (!helper)
        return (AttemptResult){.thread_ran = cause != ESRCH && cause != ENOENT,
                               .stopped_at_ns = clock_now_ns(),
                               .window =
                                   attempt_failure(cause == ENOSYS ? WINDOW_UNSUPPORTED : WINDOW_REFUSED)};
    const AttemptPlan plan = {
        .thread = thread,
        .helper = helper,
        .trips = tracer->trips,
        .briefing = tracer->briefing,
        .launched = config->launched,
        .has_perf = !tracer->stopwatch,
        .runs_alone = runs_alone(tracer->briefing, thread),
        .may_be_brief = !spoilt && !config->logs_heap,
        .sample_cost = tracer->sample_cost,
        .looks_for_loops = looks_for_loops(tracer),
        .delay_ns = spoilt ? LEAST_DELAY_NS : choose_delay_ns(tracer),
        .gap_ns = tracer->last_gap_ns,
        .most_pause_ns = !config->launched ? ATTACHED_PAUSE_NS
                         : habits_favour_long_pause(&helper->habits) || (spoilt && spoilt->wants_long_pause)
                             ? LONG_PAUSE_NS
                             : LAUNCHED_PAUSE_NS,
        .most_picks = MAX(FIRST_PICKS * WINDOWS_TO_HALVE_PICKS / (WINDOWS_TO_HALVE_PICKS + tracer->windows),
                          WINDOW_LEAST_PICKS),
    };
    return attempt_window(&plan);
}

/* Both count as one attempt. */
static AttemptResult try_again(Tracer *tracer, Tracee thread, AttemptResult spoilt)
{
    g_autoptr(GByteArray) bytes = spoilt.window;
    AttemptResult result = try_thread(tracer, thread, &spoilt);
    result.cost_ns += spoilt.cost_ns;
    ((WindowRecord *)result.window->data)->pause_ns += ((const WindowRecord *)bytes->data)->pause_ns;
    return result;
}

static void take_window(Tracer *tracer, Tracee thread)
{
    AttemptResult result = try_thread(tracer, thread, NULL);
    if (result.spoilt)
        result = try_again(tracer, thread, result);
    g_autoptr(GByteArray) bytes = result.window;
    const WindowRecord *window = (const WindowRecord *)bytes->data;
    if (!result.thread_ran)
        return;
    const bool refused = window->outcome == WINDOW_REFUSED || window->outcome == WINDOW_TRACED;
    const uint64_t cost_ns = result.cost_ns + trips_take_slowdown_ns(tracer->trips);
    pace_spend(&tracer->pace, refused ? REFUSAL_COST_NS : cost_ns);
    tracer->last_gap_ns = pace_gap_ns(&tracer->pace, cost_ns);
    tracer->paused_since_ns += window->pause_ns;
    tracer->windows++;
    trips_report(tracer->trips, thread, result.stopped_at_ns, g_steal_pointer(&bytes));
}

/* Returns when there may be more to do. */
static uint64_t work(Tracer *tracer)
{
    if (!tracer->briefing->config.windows)
        return CHANNEL_NO_DEADLINE;
    count_running_time(tracer);
    Tracee thread;
    if ((pace_wait_ns(&tracer->pace) == 0 || looks_for_loops(tracer)) && pick_thread(tracer, &thread)) {
        take_window(tracer, thread);
        return 0;
    }
    return clock_now_ns() + CLAMP(pace_wait_ns(&tracer->pace), IDLE_POLL_NS, MOST_POLL_NS);
}

int tracer_run(void)
{
    Briefing *briefing =
        mmap(NULL, sizeof(Briefing), PROT_READ | PROT_WRITE, MAP_SHARED, TRACER_BRIEFING_FD, 0);
    if (briefing == MAP_FAILED || madvise(briefing, sizeof(Briefing), MADV_DONTFORK) != 0)
        return ERROR_FAILED;
    prctl(PR_SET_NAME, TRACER_NAME);
    /* Only the end of hotmiss ends the tracer, and never in the middle of a stop. */
    sigset_t unwanted;
    sigemptyset(&unwanted);
    const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGPIPE};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        sigaddset(&unwanted, endings[i]);
    sigprocmask(SIG_SETMASK, &unwanted, NULL);
    signal(SIGCHLD, SIG_DFL);
    placement_init();

    const ReplayConfig *config = &briefing->config;
    const SampleCost cost =
        config->time_event ? (SampleCost){STOP_COST_NS, STOP_COST_NS} : sample_cost_measure();
    const double frequency = config->time_event ? stopwatch_frequency(config) : config->frequency;
    Tracer tracer = {
        .briefing = briefing,
        .helpers.geometry = config->geometry,
        .pace = pace_new(config->budget, config->launched, frequency * (double)cost.quiet_ns / NS_PER_SECOND),
        .sample_cost = cost,
        .counted_at_ns = clock_now_ns(),
    };
    tracer.trips = trips_start(briefing, &tracer.lock);
    if (config->time_event)
        tracer.stopwatch = stopwatch_start(briefing, &tracer.lock);
    while (!channel_wait(TRACER_SOCKET_FD, work(&tracer)))
        ;
    g_clear_pointer(&tracer.stopwatch, stopwatch_stop);
    trips_stop(tracer.trips);
    close(TRACER_SOCKET_FD);
    helpers_end_all(&tracer.helpers);
    hold_wait_for_repairs();
    return 0;
}
