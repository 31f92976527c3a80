#include "replay/attempt.h"

#include "base/clock.h"
#include "replay/approach.h"
#include "replay/channel.h"
#include "replay/pause.h"
#include "replay/placement.h"
#include "replay/speed.h"
#include "replay/stops.h"
#include "replay/threads.h"

enum {
    /* The snapshots are spaced so that about this many fall inside the window, and more are taken in case the
     * thread is slower than expected. */
    EXPECTED_SNAPSHOTS = 12,
    LEAST_SNAPSHOTS = 3,
    WINDOWS_TO_REMEMBER = 6,
    LEAST_CHAINED_TRANSFERS = 3,
    /* A window that meets new code this often is still far from what its caches would really hold. */
    CRAMPED_ACCESSES_PER_LINE = 2000,
};
#define LEAST_PERIOD_NS (20 * NS_PER_US)
#define CHAIN_PERIOD_NS (200 * NS_PER_US)
/* Reads and writes that come this many times more or less often after a chain than before belong to other
 * work. */
#define MOST_CHAIN_DRIFT 2.5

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
    Speed speed;
    struct {
        uint64_t pause_ns, resumed_ns, undisturbed_ns;
    } times;
    HelperRequest finish;
} Attempt;

static Lookout *lookout_of(const AttemptPlan *plan)
{
    return plan->looks_for_loops ? &plan->helper->lookout : NULL;
}

static void learn(double *typical, double latest)
{
    *typical = *typical > 0 ? *typical + (latest - *typical) / WINDOWS_TO_REMEMBER : latest;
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
    if (attempt->spare_cpu)
        place_off(plan->helper->pid, attempt->approach.cpu);
    else
        place_anywhere(plan->helper->pid);
    place_off(0, attempt->approach.cpu);

    attempt->pause =
        (Pause){.helper = plan->helper,
                .tid = plan->thread.tid,
                .started_ns = attempt->result.stopped_at_ns,
                .most_ns = plan->most_pause_ns,
                .shortest_timed_ns = plan->has_perf ? LEAST_SNAPSHOTS * least_period_ns(plan) : 0};
    attempt->outcome = pause_explore(&attempt->pause, hold);

    attempt->chained =
        attempt->timer && attempt->pause.chained_transfers >=
                              (attempt->outcome == WINDOW_CONFIRMED ? LEAST_CHAINED_TRANSFERS : 1);
    if (attempt->timer && (attempt->outcome == WINDOW_CONFIRMED || attempt->chained))
        attempt->outcome = start_timer(attempt) ? WINDOW_CONFIRMED : WINDOW_NOT_STOPPED;
    attempt->times.pause_ns = clock_now_ns() - attempt->result.stopped_at_ns;
    if (!attempt->timer && attempt->outcome == WINDOW_CONFIRMED)
        attempt->finish.finish.snapshot_count =
            stops_take_snapshots(hold, pause_expected_ns(&attempt->pause), attempt->finish.finish.snapshots,
                                 &attempt->speed.follow);
}

/* The kernel counts a thread's reads and writes, so their rate while nobody interferes times a chain. */
static bool time_chain(Attempt *attempt, uint64_t transfers)
{
    typeof(attempt->finish.finish) *finish = &attempt->finish.finish;
    if (finish->snapshot_count < EXPECTED_SNAPSHOTS || transfers < LEAST_CHAINED_TRANSFERS)
        return false;
    const double per_ns =
        (double)transfers / (double)finish->snapshots[finish->snapshot_count - 1].elapsed_ns;
    if (per_ns > attempt->approach.transfers_per_ns * MOST_CHAIN_DRIFT ||
        per_ns < attempt->approach.transfers_per_ns / MOST_CHAIN_DRIFT)
        return false;
    finish->chain_ns = attempt->times.undisturbed_ns =
        (uint64_t)((double)attempt->pause.chained_transfers / per_ns) + 1;
    return true;
}

/* A burst of calls is over too soon to be timed that way. It is taken to run as fast as the rest of its
 * program, if that mostly has ordinary windows. */
static bool guess_chain(Attempt *attempt)
{
    const HelperLink *helper = attempt->plan->helper;
    attempt->finish.finish.chain_ns = (uint64_t)((double)attempt->pause.chained_words * helper->ns_per_word);
    return attempt->finish.finish.chain_ns > 0 && helper->chained_share < 0.5;
}

static WindowOutcome await_snapshots(Attempt *attempt)
{
    const AttemptPlan *plan = attempt->plan;
    typeof(attempt->finish.finish) *finish = &attempt->finish.finish;
    /* The thread may spend much of that time in the kernel, or waiting for a CPU. */
    channel_wait(watch_fd(attempt->timer),
                 clock_now_ns() + 4 * MOST_SNAPSHOTS * attempt->period_ns + 40 * NS_PER_MS);
    const uint64_t transfers =
        attempt->chained ? thread_transfer_calls(plan->thread.tid) - attempt->transfers_at_release : 0;
    finish->snapshot_count =
        watch_snapshots(attempt->timer, plan->sample_cost.quiet_ns, finish->snapshots, MOST_SNAPSHOTS);
    return !attempt->chained || time_chain(attempt, transfers) || guess_chain(attempt) ? WINDOW_CONFIRMED
                                                                                       : WINDOW_SYSTEM_CALL;
}

static bool is_sound(const Stretch *stretch, size_t snapshot_count)
{
    if (stretch->outcome != WINDOW_CONFIRMED)
        return stretch->outcome < WINDOW_OUTCOME_COUNT;
    return stretch->first.snapshot < stretch->last.snapshot && stretch->last.snapshot < snapshot_count &&
           stretch->first.position < stretch->last.position && stretch->odometers.count <= MOST_ODOMETERS;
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
    const Snapshot *snapshots = attempt->finish.finish.snapshots;
    helper->broken = !helper_receive_exactly(helper, stretch, sizeof *stretch) ||
                     !is_sound(stretch, attempt->finish.finish.snapshot_count);
    if (helper->broken)
        return WINDOW_UNSUPPORTED;
    if (stretch->outcome != WINDOW_CONFIRMED) {
        pause_learn_speed(&attempt->pause, 0);
        return stretch->outcome;
    }
    attempt->times.resumed_ns = snapshots[stretch->last.snapshot].elapsed_ns;
    pause_learn_speed(&attempt->pause, (double)attempt->times.resumed_ns / (double)stretch->last.position);
    return WINDOW_CONFIRMED;
}

static WindowOutcome count_stretch(Attempt *attempt, GByteArray *answer)
{
    Speed *speed = &attempt->speed;
    speed->follow.until_ns =
        attempt->result.stopped_at_ns + attempt->times.pause_ns + attempt->plan->gap_ns * 3 / 4;
    if (speed->has_perf)
        follow_start(&speed->follow);
    Stretch stretch;
    WindowOutcome outcome = receive_stretch(attempt, &stretch);
    if (outcome != WINDOW_CONFIRMED)
        return outcome;
    const Snapshot *snapshots = attempt->finish.finish.snapshots;
    const double words = (double)(stretch.last.position - stretch.first.position);
    speed->after_pause =
        words / (double)(attempt->times.resumed_ns - snapshots[stretch.first.snapshot].elapsed_ns);
    /* Stops are few, and are kept for when the helper no longer competes for the last-level cache. */
    if (speed->has_perf)
        speed_read_odometers(speed, &stretch.odometers);
    if ((outcome = receive_counts(attempt, answer)) != WINDOW_CONFIRMED)
        return outcome;
    if (!speed->has_perf)
        speed_read_odometers(speed, &stretch.odometers);
    /* What the lookout aims at is likely to be over by then. */
    if (!attempt->approach.aimed)
        speed_match_later(speed);
    learn(&speed->helper->ns_per_word,
          1 / (speed->words_per_ns > 0 ? speed->words_per_ns : speed->after_pause));
    if (speed->words_per_ns > 0) {
        attempt->times.undisturbed_ns = (uint64_t)(words / speed->words_per_ns);
        attempt->result.cost_ns += (uint64_t)MAX(
            (double)attempt->times.resumed_ns - (double)stretch.last.position / speed->words_per_ns, 0);
    }
    return WINDOW_CONFIRMED;
}

static WindowOutcome ask_for_counts(Attempt *attempt, GByteArray *answer)
{
    const AttemptPlan *plan = attempt->plan;
    attempt->finish.kind = attempt->chained ? HELPER_FINISH_CHAIN : HELPER_FINISH;
    attempt->finish.finish.most_picks = plan->most_picks;
    helper_send(plan->helper, &attempt->finish);
    if (attempt->chained)
        return receive_counts(attempt, answer);
    const WindowOutcome outcome = count_stretch(attempt, answer);
    g_clear_pointer(&attempt->speed.follow.watch, watch_free);
    return outcome;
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
    attempt->speed = (Speed){plan->thread, plan->helper, plan->has_perf, plan->runs_alone,
                             .follow = {.tid = plan->thread.tid,
                                        .cost_ns = plan->sample_cost.waking_ns,
                                        .lookout = lookout_of(plan)}};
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
    if (window->pause_ns > 0) {
        const bool cramped =
            attempt->chained || window->cold_code_lines * CRAMPED_ACCESSES_PER_LINE > window->accesses;
        plan->helper->cramped_share += (cramped - plan->helper->cramped_share) / WINDOWS_TO_REMEMBER;
        plan->helper->chained_share += (attempt->chained - plan->helper->chained_share) / WINDOWS_TO_REMEMBER;
    }
    const uint64_t wakings = attempt->approach.samples + attempt->speed.follow.taken + attempt->speed.stops;
    attempt->result.cost_ns += window->pause_ns + wakings * plan->sample_cost.waking_ns +
                               attempt->finish.finish.snapshot_count * plan->sample_cost.quiet_ns;
    return attempt->result;
}
