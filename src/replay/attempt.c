#include "replay/attempt.h"

#include "base/clock.h"
#include "replay/approach.h"
#include "replay/channel.h"
#include "replay/pause.h"
#include "replay/placement.h"
#include "replay/stops.h"
#include "replay/threads.h"

enum {
    /* The snapshots are spaced so that about this many fall inside the window, and more are taken in case the
     * thread is slower than expected. */
    EXPECTED_SNAPSHOTS = 12,
    LEAST_SNAPSHOTS = 3,
    /* The helper shares caches and memory with the target, so after a brief pause its time is what counts. */
    HELP_PER_COST = 3,
};
#define LEAST_PERIOD_NS (20 * NS_PER_US)
#define CHAIN_PERIOD_NS (200 * NS_PER_US)

typedef struct {
    const AttemptPlan *plan;
    AttemptResult result;
    WindowOutcome outcome;
    Approach approach;
    Pause pause;
    Watch *timer;
    uint64_t period_ns;
    bool spare_cpu, chained;
    uint64_t transfers_at_release;
    struct {
        uint64_t pause_ns, resumed_ns, undisturbed_ns, helped_ns;
    } times;
    HelperRequest finish;
} Attempt;

static Lookout *lookout_of(const AttemptPlan *plan)
{
    return plan->looks_for_loops ? &plan->helper->lookout : NULL;
}

static uint64_t least_period_ns(const AttemptPlan *plan)
{
    return MAX(3 * plan->sample_cost.quiet_ns, LEAST_PERIOD_NS);
}

static bool start_timer(Attempt *attempt)
{
    const uint64_t period_ns =
        attempt->chained ? CHAIN_PERIOD_NS : pause_expected_ns(&attempt->pause) / EXPECTED_SNAPSHOTS;
    attempt->period_ns = MAX(period_ns, least_period_ns(attempt->plan));
    if (attempt->chained)
        attempt->transfers_at_release = thread_transfer_calls(attempt->plan->thread.tid);
    return watch_start(attempt->timer, attempt->period_ns, MOST_SNAPSHOTS);
}

static bool tries_brief_pause(const Attempt *attempt)
{
    HelperLink *helper = attempt->plan->helper;
    /* New code may be over before a second try. */
    return attempt->plan->may_be_brief && habits_favour_brief_pause(&helper->habits) &&
           (!attempt->approach.aimed || lookout_has_served(&helper->lookout, attempt->approach.ip));
}

static void begin_trip(const Attempt *attempt, TripPlan trip)
{
    trip.thread = attempt->plan->thread;
    trip.cpu = attempt->approach.cpu;
    trip.length_ns = attempt->plan->gap_ns + attempt->times.pause_ns;
    trips_begin(attempt->plan->trips, &trip);
}

static void pause_thread(Hold *hold, void *data)
{
    Attempt *attempt = data;
    const AttemptPlan *plan = attempt->plan;
    if (!hold_guard_siblings(hold) || !approach_close_in(&attempt->approach, hold))
        return;
    attempt->result.stopped_at_ns = clock_now_ns();
    attempt->outcome = hold_stop(hold);
    if (attempt->outcome != WINDOW_CONFIRMED)
        return;
    g_clear_pointer(&attempt->approach.watch, watch_free);
    /* On the thread's own CPU, what the helper reads stays in the caches that the thread will use. */
    place_on(plan->helper->pid, attempt->approach.cpu);

    attempt->pause =
        (Pause){.helper = plan->helper,
                .tid = plan->thread.tid,
                .started_ns = attempt->result.stopped_at_ns,
                .most_ns = plan->most_pause_ns,
                .shortest_timed_ns = plan->has_perf ? LEAST_SNAPSHOTS * least_period_ns(plan) : 0,
                .brief = tries_brief_pause(attempt)};
    attempt->outcome = pause_explore(&attempt->pause, hold);
    place_off(0, attempt->approach.cpu);
    if (attempt->spare_cpu)
        place_off(plan->helper->pid, attempt->approach.cpu);
    else
        place_anywhere(plan->helper->pid);

    attempt->chained =
        attempt->timer && attempt->pause.chain.transfers >=
                              (attempt->outcome == WINDOW_CONFIRMED ? LEAST_CHAINED_TRANSFERS : 1);
    if (attempt->timer && (attempt->outcome == WINDOW_CONFIRMED || attempt->chained))
        attempt->outcome = start_timer(attempt) ? WINDOW_CONFIRMED : WINDOW_NOT_STOPPED;
    attempt->times.pause_ns = clock_now_ns() - attempt->result.stopped_at_ns;
    if (!attempt->timer && attempt->outcome == WINDOW_CONFIRMED)
        attempt->finish.finish.snapshot_count = stops_take_snapshots(
            hold, plan->thread.tid, pause_expected_ns(&attempt->pause), attempt->finish.finish.snapshots);
}

static bool time_chain(Attempt *attempt, uint64_t transfers)
{
    typeof(attempt->finish.finish) *finish = &attempt->finish.finish;
    const Chain *chain = &attempt->pause.chain;
    if (finish->snapshot_count >= EXPECTED_SNAPSHOTS)
        attempt->times.undisturbed_ns =
            chain_timed_ns(chain, transfers, finish->snapshots[finish->snapshot_count - 1].elapsed_ns,
                           attempt->approach.transfers_per_ns);
    finish->chain_ns =
        attempt->times.undisturbed_ns ?: chain_guessed_ns(chain, &attempt->plan->helper->habits);
    return finish->chain_ns > 0;
}

static WindowOutcome await_snapshots(Attempt *attempt)
{
    const AttemptPlan *plan = attempt->plan;
    typeof(attempt->finish.finish) *finish = &attempt->finish.finish;
    if (attempt->chained)
        begin_trip(attempt, (TripPlan){.transfers = attempt->pause.chain.transfers});
    /* The thread may spend much of that time in the kernel, or waiting for a CPU. */
    channel_wait(watch_fd(attempt->timer),
                 clock_now_ns() + 4 * MOST_SNAPSHOTS * attempt->period_ns + 40 * NS_PER_MS);
    const uint64_t transfers =
        attempt->chained ? thread_transfer_calls(plan->thread.tid) - attempt->transfers_at_release : 0;
    finish->snapshot_count =
        watch_snapshots(attempt->timer, plan->sample_cost.quiet_ns, finish->snapshots, MOST_SNAPSHOTS);
    return !attempt->chained || time_chain(attempt, transfers) ? WINDOW_CONFIRMED : WINDOW_SYSTEM_CALL;
}

static bool is_sound(const Stretch *stretch)
{
    if (stretch->outcome != WINDOW_CONFIRMED)
        return stretch->outcome < WINDOW_OUTCOME_COUNT;
    return stretch->from < stretch->to && stretch->from_ns < stretch->to_ns &&
           stretch->odometers.count <= MOST_ODOMETERS;
}

static WindowOutcome receive_counts(const Attempt *attempt, GByteArray *answer)
{
    HelperLink *helper = attempt->plan->helper;
    helper->broken = !helper_receive(helper, answer) || !window_record_valid(answer->data, answer->len);
    if (helper->broken)
        return WINDOW_UNSUPPORTED;
    lookout_served(&helper->lookout, (const WindowRecord *)answer->data, attempt->approach.aimed);
    return WINDOW_CONFIRMED;
}

static WindowOutcome receive_stretch(Attempt *attempt, Stretch *stretch)
{
    HelperLink *helper = attempt->plan->helper;
    helper->broken = !helper_receive_exactly(helper, stretch, sizeof *stretch) || !is_sound(stretch);
    if (helper->broken)
        return WINDOW_UNSUPPORTED;
    if (stretch->outcome != WINDOW_CONFIRMED) {
        pause_learn_speed(&attempt->pause, 0, 0);
        return stretch->outcome;
    }
    attempt->times.resumed_ns = stretch->to_ns;
    pause_learn_speed(&attempt->pause, attempt->times.resumed_ns, stretch->to);
    return WINDOW_CONFIRMED;
}

static WindowOutcome count_stretch(Attempt *attempt, GByteArray *answer)
{
    const AttemptPlan *plan = attempt->plan;
    Stretch stretch;
    const WindowOutcome outcome = receive_stretch(attempt, &stretch);
    if (outcome != WINDOW_CONFIRMED)
        return outcome;
    const uint64_t words = stretch.to - stretch.from, ns = stretch.to_ns - stretch.from_ns;
    if (stretch.odometers.count > 0)
        begin_trip(
            attempt,
            (TripPlan){.words = words, .odometers = &stretch.odometers, .reads_memory = plan->runs_alone});
    if (attempt->pause.brief)
        attempt->times.undisturbed_ns = ns;
    habits_learn_speed(&plan->helper->habits, (double)ns / (double)words);
    return receive_counts(attempt, answer);
}

static WindowOutcome ask_for_counts(Attempt *attempt, GByteArray *answer)
{
    const AttemptPlan *plan = attempt->plan;
    attempt->finish.kind = attempt->chained ? HELPER_FINISH_CHAIN : HELPER_FINISH;
    attempt->finish.finish.brief = attempt->pause.brief;
    attempt->finish.finish.most_picks = plan->most_picks;
    const uint64_t asked_ns = clock_now_ns();
    helper_send(plan->helper, &attempt->finish);
    const WindowOutcome outcome =
        attempt->chained ? receive_counts(attempt, answer) : count_stretch(attempt, answer);
    attempt->times.helped_ns = clock_now_ns() - asked_ns;
    return outcome;
}

static uint64_t find_cost_ns(const Attempt *attempt)
{
    const SampleCost *sample = &attempt->plan->sample_cost;
    const uint64_t lost_ns = attempt->times.pause_ns + attempt->approach.samples * sample->waking_ns +
                             attempt->finish.finish.snapshot_count * sample->quiet_ns;
    return attempt->pause.brief ? MAX(lost_ns, attempt->times.helped_ns / HELP_PER_COST) : lost_ns;
}

GByteArray *attempt_failure(WindowOutcome outcome)
{
    const WindowRecord record = {.bytes = sizeof record, .outcome = outcome};
    return g_byte_array_append(g_byte_array_new(), (const guint8 *)&record, sizeof record);
}

static bool approach_thread(Attempt *attempt)
{
    const AttemptPlan *plan = attempt->plan;
    attempt->approach.tid = plan->thread.tid;
    attempt->approach.briefing = plan->briefing;
    attempt->approach.sample_cost_ns = plan->sample_cost.quiet_ns;
    if (plan->has_perf && (!(attempt->approach.watch = watch_new(plan->thread.tid, WATCH_FOR_STOP)) ||
                           !(attempt->timer = watch_new(plan->thread.tid, WATCH_SNAPSHOTS))))
        return false;
    return approach_wait(&attempt->approach, plan->delay_ns, lookout_of(plan));
}

AttemptResult attempt_window(const AttemptPlan *plan)
{
    g_autofree Attempt *attempt = g_new0(Attempt, 1);
    attempt->plan = plan;
    attempt->outcome = WINDOW_NOT_STOPPED;
    attempt->result.thread_ran = approach_thread(attempt);
    attempt->result.stopped_at_ns = clock_now_ns();
    attempt->spare_cpu = placement_has_spare_cpu();
    if (attempt->result.thread_ran) {
        place_off(0, attempt->approach.cpu);
        hold_run(plan->thread, plan->launched, pause_thread, attempt);
    }
    g_clear_pointer(&attempt->approach.watch, watch_free);
    if (attempt->outcome == WINDOW_CONFIRMED && attempt->timer)
        attempt->outcome = await_snapshots(attempt);
    g_clear_pointer(&attempt->timer, watch_free);
    if (attempt->pause.answer_due)
        helper_receive_exactly(plan->helper, &attempt->pause.last, sizeof attempt->pause.last);

    g_autoptr(GByteArray) answer = g_byte_array_new();
    if (attempt->outcome == WINDOW_CONFIRMED)
        attempt->outcome = ask_for_counts(attempt, answer);
    attempt->result.window =
        attempt->outcome == WINDOW_CONFIRMED ? g_steal_pointer(&answer) : attempt_failure(attempt->outcome);
    WindowRecord *window = (WindowRecord *)attempt->result.window->data;
    window->pause_ns = attempt->times.pause_ns;
    window->resumed_ns = attempt->times.resumed_ns;
    window->undisturbed_ns = attempt->times.undisturbed_ns;
    if (window->pause_ns > 0)
        habits_learn(&plan->helper->habits, window, attempt->chained, attempt->pause.brief);
    attempt->result.cost_ns = find_cost_ns(attempt);
    attempt->result.spoilt = !plan->helper->broken &&
                             (attempt->pause.brief ? attempt->outcome != WINDOW_CONFIRMED
                                                   : attempt->outcome == WINDOW_TOO_SHORT && plan->launched);
    attempt->result.wants_long_pause = !attempt->pause.brief;
    return attempt->result;
}
