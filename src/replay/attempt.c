#include "replay/attempt.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "replay/channel.h"
#include "replay/placement.h"
#include "replay/threads.h"
#include "replay/watch.h"

enum {
    MOST_STOP_TRIES = 40,
    /* The snapshots are spaced so that about this many fall inside the window, and more are taken in case the
     * thread is slower than expected. */
    EXPECTED_SNAPSHOTS = 12,
    TAKEN_SNAPSHOTS = 40,
    TAKEN_STOPS = 6,
    /* A page that a thread touches costs it about as much time as this many words of trace. */
    WORDS_PER_PAGE = 100,
    /* A stretch of fewer words is too short to time, and is chained to the next. */
    SHORT_STRETCH_WORDS = 150000,
    LEAST_CHAINED_TRANSFERS = 4,
};
#define STOP_TRY_PERIOD_NS (250 * NS_PER_US)
#define MOST_IDLE_NS (120 * NS_PER_MS)
#define MOST_STOP_SEARCH_NS (30 * NS_PER_MS)
#define HELPER_GRACE_NS (1500 * NS_PER_US)
#define CHAIN_PERIOD_NS (200 * NS_PER_US)
#define FIRST_NS_PER_EFFORT 0.6

typedef struct {
    const AttemptPlan *plan;
    AttemptResult result;
    WindowOutcome outcome;
    Watch *finder, *timer;
    int cpu;
    bool spare_cpu;
    bool answer_due; /* from the helper, after the pause ran out */
    uint64_t pause_ns, period_ns, resumed_ns, undisturbed_ns;
    Exploration explored;
    /* Of a chain: the reads and writes between its counted links, and the thread's count at its end. */
    bool chained;
    uint64_t chained_transfers, transfers_at_release;
    HelperRequest request;
} Attempt;

static bool hotmiss_has_left(void)
{
    return channel_wait(TRACER_SOCKET_FD, 0);
}

/* Lets the thread run for its delay, which makes the moment a random one in its own time. */
static bool await_delay(Attempt *attempt)
{
    const AttemptPlan *plan = attempt->plan;
    if (!plan->has_perf) {
        const ThreadStatus status = thread_status(plan->thread.tid);
        attempt->cpu = status.cpu;
        return status.state == 'R';
    }
    if (!watch_start(attempt->finder, plan->delay_ns, 0))
        return false;
    const uint64_t deadline_ns = clock_now_ns() + plan->delay_ns + MOST_IDLE_NS;
    WatchNews news = {0};
    while (news.samples == 0 && clock_now_ns() < deadline_ns && !hotmiss_has_left()) {
        const bool woken = channel_wait(watch_fd(attempt->finder), clock_now_ns() + 10 * NS_PER_MS);
        news = watch_read(attempt->finder);
        if (woken && !thread_is_alive(plan->thread.tid))
            return false;
    }
    attempt->cpu = news.cpu;
    return news.samples > 0;
}

/* Waits on the thread's own CPU until a user-mode sample wakes this thread in its place. */
static bool await_safe_moment(Attempt *attempt, Hold *hold)
{
    const uint64_t deadline_ns = clock_now_ns() + MOST_STOP_SEARCH_NS;
    place_on(0, attempt->cpu);
    watch_start(attempt->finder, STOP_TRY_PERIOD_NS, 0);
    for (int tries = 0; tries < MOST_STOP_TRIES && hold_wait(hold, watch_fd(attempt->finder), deadline_ns);
         tries++) {
        const WatchNews news = watch_read(attempt->finder);
        if (news.preempted && news.cpu == sched_getcpu())
            return true;
        attempt->result.cost_ns += 2 * attempt->plan->sample_cost_ns;
        if (news.cpu != attempt->cpu)
            place_on(0, attempt->cpu = news.cpu);
    }
    return false;
}

static bool explore(Attempt *attempt, Hold *hold, uint64_t deadline_ns)
{
    HelperLink *helper = attempt->plan->helper;
    attempt->request.kind = HELPER_EXPLORE;
    attempt->request.explore.deadline_ns = deadline_ns;
    attempt->outcome = WINDOW_UNSUPPORTED;
    if (!hold_read_state(hold, &attempt->request.explore.state) || !helper_send(helper, &attempt->request))
        return false;
    attempt->answer_due = !hold_wait(hold, helper->socket, deadline_ns + HELPER_GRACE_NS);
    if (attempt->answer_due)
        attempt->outcome = WINDOW_TOO_SHORT;
    else if (helper_receive_exactly(helper, &attempt->explored, sizeof attempt->explored))
        attempt->outcome = WINDOW_CONFIRMED;
    return attempt->outcome == WINDOW_CONFIRMED;
}

static bool is_transfer(uint64_t call)
{
    return call == SYS_read || call == SYS_write || call == SYS_readv || call == SYS_writev ||
           call == SYS_pread64 || call == SYS_pwrite64 || call == SYS_preadv || call == SYS_pwritev;
}

/* Others change what the thread is, or would behave differently under a tracer. */
static bool may_be_chained(uint64_t call)
{
    return call != SYS_execve && call != SYS_execveat && call != SYS_ptrace && call != SYS_exit &&
           call != SYS_exit_group && call != SYS_clone && call != SYS_clone3 && call != SYS_fork &&
           call != SYS_vfork && call != SYS_rt_sigreturn;
}

/* Has the real thread run the explored stretch, and make the system call that ends it. */
static bool follow_link(Attempt *attempt, Hold *hold, uint64_t deadline_ns)
{
    const uint64_t *expected = attempt->explored.registers.value;
    struct user_regs_struct reached;
    return may_be_chained(expected[REGISTER_AX]) && hold_step_to_system_call(hold, deadline_ns) &&
           hold_read_registers(hold, &reached) && reached.orig_rax == expected[REGISTER_AX] &&
           reached.rsp == expected[REGISTER_SP] && may_be_chained(reached.orig_rax);
}

/* System calls that come thick and fast leave no stretch long enough to time. So the real thread makes each
 * call, and the helper goes on from its result. The kernel counts a thread's reads and writes, and that count
 * later says how long those of the chain take when nobody interferes. */
static void explore_chain(Attempt *attempt, Hold *hold, uint64_t deadline_ns)
{
    const uint64_t warm_until_ns = clock_now_ns() + attempt->plan->most_pause_ns / 4;
    bool counting = false;
    while (explore(attempt, hold, deadline_ns) && attempt->explored.end == END_SYSTEM_CALL &&
           attempt->explored.words < SHORT_STRETCH_WORDS) {
        attempt->outcome = WINDOW_SYSTEM_CALL;
        if (!follow_link(attempt, hold, deadline_ns))
            break;
        const bool transfers = is_transfer(attempt->explored.registers.value[REGISTER_AX]);
        attempt->request.kind = HELPER_LINK;
        attempt->request.link.only_warms = !counting;
        attempt->chained_transfers += counting && transfers;
        counting = counting || (transfers && clock_now_ns() >= warm_until_ns);
        if (!helper_send(attempt->plan->helper, &attempt->request) ||
            !hold_step_to_system_call(hold, deadline_ns))
            break;
    }
    attempt->chained = attempt->plan->has_perf && attempt->chained_transfers >= LEAST_CHAINED_TRANSFERS;
    if (attempt->chained)
        attempt->outcome = WINDOW_CONFIRMED;
}

static double effort(const Exploration *explored)
{
    return (double)explored->words + (double)explored->pages * WORDS_PER_PAGE;
}

static uint64_t expected_ns(const Attempt *attempt)
{
    const double ns =
        effort(&attempt->explored) * (attempt->plan->helper->ns_per_effort ?: FIRST_NS_PER_EFFORT);
    return (uint64_t)MIN(ns, (double)(4 * attempt->plan->most_pause_ns));
}

static void start_timer(Attempt *attempt)
{
    const AttemptPlan *plan = attempt->plan;
    attempt->period_ns = attempt->chained ? CHAIN_PERIOD_NS : expected_ns(attempt) / EXPECTED_SNAPSHOTS;
    attempt->period_ns = MAX(attempt->period_ns, MAX(4 * plan->sample_cost_ns, 20 * NS_PER_US));
    if (getenv("HM_PERIOD"))
        attempt->period_ns = (uint64_t)atol(getenv("HM_PERIOD")) * 1000;
    if (attempt->chained)
        attempt->transfers_at_release = thread_transfer_calls(plan->thread.tid);
    if (!watch_start(attempt->timer, attempt->period_ns, TAKEN_SNAPSHOTS))
        attempt->outcome = WINDOW_NOT_STOPPED;
}

/* Without perf, the snapshots are further stops. What a stop costs is learnt from one that follows at once.
 */
static void take_snapshots_by_stopping(Attempt *attempt, Hold *hold)
{
    const pid_t tid = attempt->plan->thread.tid;
    uint64_t before_ns = thread_cpu_ns(tid), elapsed_ns = 0;
    uint32_t *count = &attempt->request.finish.snapshot_count;
    struct user_regs_struct general;
    for (*count = 0; *count < TAKEN_STOPS &&
                     hold_run_briefly(hold, expected_ns(attempt) / (TAKEN_STOPS - 1)) &&
                     hold_read_registers(hold, &general);) {
        const uint64_t now_ns = thread_cpu_ns(tid);
        elapsed_ns +=
            MAX(now_ns - before_ns, 2 * attempt->plan->sample_cost_ns) - attempt->plan->sample_cost_ns;
        before_ns = now_ns;
        attempt->request.finish.snapshots[(*count)++] =
            (Snapshot){.elapsed_ns = elapsed_ns, .registers = thread_state_registers(&general)};
    }
}

static void pause_thread(Hold *hold, void *data)
{
    Attempt *attempt = data;
    const AttemptPlan *plan = attempt->plan;
    hold_guard_siblings(hold);
    if (plan->has_perf ? !await_safe_moment(attempt, hold) : thread_status(plan->thread.tid).state != 'R')
        return;
    attempt->result.stopped_at_ns = clock_now_ns();
    attempt->outcome = hold_stop(hold);
    if (attempt->outcome != WINDOW_CONFIRMED)
        return;
    g_clear_pointer(&attempt->finder, watch_free);
    if (getenv("HM_SAME"))
        place_on(plan->helper->pid, attempt->cpu);
    else if (attempt->spare_cpu)
        place_off(plan->helper->pid, attempt->cpu);
    else
        place_anywhere(plan->helper->pid);
    if (!getenv("HM_SPIN") && !getenv("HM_STAY"))
        place_off(0, attempt->cpu);
    explore_chain(attempt, hold, attempt->result.stopped_at_ns + plan->most_pause_ns - HELPER_GRACE_NS);
    if (getenv("HM_SPIN") && !getenv("HM_STAY"))
        place_off(0, attempt->cpu);
    if (attempt->outcome == WINDOW_CONFIRMED && plan->has_perf)
        start_timer(attempt);
    if (getenv("HM_SAME"))
        place_off(plan->helper->pid, attempt->cpu);
    attempt->pause_ns = clock_now_ns() - attempt->result.stopped_at_ns;
    if (attempt->outcome == WINDOW_CONFIRMED && !plan->has_perf)
        take_snapshots_by_stopping(attempt, hold);
}

static void await_snapshots(Attempt *attempt)
{
    const AttemptPlan *plan = attempt->plan;
    typeof(attempt->request.finish) *finish = &attempt->request.finish;
    const uint64_t patience_ns =
        TAKEN_SNAPSHOTS * attempt->period_ns * (attempt->chained ? 20 : 4) + 10 * NS_PER_MS;
    channel_wait(watch_fd(attempt->timer), clock_now_ns() + patience_ns);
    const uint64_t transfers =
        attempt->chained ? thread_transfer_calls(plan->thread.tid) - attempt->transfers_at_release : 0;
    finish->snapshot_count =
        (uint32_t)watch_snapshots(attempt->timer, plan->sample_cost_ns, finish->snapshots);
    attempt->result.cost_ns += finish->snapshot_count * plan->sample_cost_ns;
    if (!attempt->chained)
        return;
    if (transfers < LEAST_CHAINED_TRANSFERS || finish->snapshot_count < EXPECTED_SNAPSHOTS)
        attempt->outcome = WINDOW_SYSTEM_CALL;
    else
        finish->chain_ns =
            finish->snapshots[finish->snapshot_count - 1].elapsed_ns * attempt->chained_transfers / transfers;
}

/* Learns from a window how far apart the next one's snapshots should be. */
static void learn_speed(const Attempt *attempt, const Stretch *stretch)
{
    HelperLink *helper = attempt->plan->helper;
    const double before = helper->ns_per_effort ?: FIRST_NS_PER_EFFORT;
    if (stretch->outcome == WINDOW_CONFIRMED) {
        const double ns_per_word =
            (double)attempt->request.finish.snapshots[stretch->last.snapshot].elapsed_ns /
            (double)stretch->last.position;
        const double now = ns_per_word * (double)attempt->explored.words / effort(&attempt->explored);
        helper->ns_per_effort = CLAMP(sqrt(before * now), FIRST_NS_PER_EFFORT / 20, FIRST_NS_PER_EFFORT * 20);
    } else if (stretch->outcome == WINDOW_TOO_SHORT || stretch->outcome == WINDOW_DIVERGED) {
        helper->ns_per_effort = MAX(before / 2, FIRST_NS_PER_EFFORT / 4);
    }
}

static void time_undisturbed(Attempt *attempt, const Stretch *stretch)
{
    const AttemptPlan *plan = attempt->plan;
    const Snapshot *snapshots = attempt->request.finish.snapshots;
    const double words = (double)(stretch->last.position - stretch->first.position);
    const double ns = (double)(snapshots[stretch->last.snapshot].elapsed_ns -
                               snapshots[stretch->first.snapshot].elapsed_ns);
    attempt->resumed_ns = snapshots[stretch->last.snapshot].elapsed_ns;
    if (!plan->has_perf || stretch->odometers.count == 0)
        return;
    OdometerReading readings[MOST_READINGS];
    const uint64_t period_ns = CLAMP(attempt->resumed_ns / 4, 300 * NS_PER_US, NS_PER_MS);
    const size_t count = watch_odometers(plan->thread.tid, &stretch->odometers, plan->runs_alone, period_ns,
                                         plan->sample_cost_ns, readings);
    const double speed = odometers_words_per_ns(&stretch->odometers, readings, count, words / ns);
    attempt->result.cost_ns += count * plan->sample_cost_ns;
    attempt->undisturbed_ns = speed > 0 ? (uint64_t)(words / speed) : 0;
    if (speed > 0)
        attempt->result.cost_ns +=
            (uint64_t)MAX((double)attempt->resumed_ns - (double)stretch->last.position / speed, 0);
}

static bool is_sound(const Stretch *stretch, size_t snapshot_count)
{
    return stretch->outcome == WINDOW_CONFIRMED ? stretch->first.snapshot < stretch->last.snapshot &&
                                                      stretch->last.snapshot < snapshot_count &&
                                                      stretch->first.position < stretch->last.position &&
                                                      stretch->odometers.count <= MOST_ODOMETERS
                                                : stretch->outcome < WINDOW_OUTCOME_COUNT;
}

static WindowOutcome ask_for_counts(Attempt *attempt)
{
    HelperLink *helper = attempt->plan->helper;
    GByteArray *answer = attempt->result.window;
    attempt->request.kind = attempt->chained ? HELPER_FINISH_CHAIN : HELPER_FINISH;
    attempt->request.finish.most_picks = attempt->plan->most_picks;
    helper_send(helper, &attempt->request);
    if (!attempt->chained) {
        Stretch stretch;
        helper->broken = !helper_receive_exactly(helper, &stretch, sizeof stretch) ||
                         !is_sound(&stretch, attempt->request.finish.snapshot_count);
        if (helper->broken)
            return WINDOW_UNSUPPORTED;
        learn_speed(attempt, &stretch);
        if (stretch.outcome != WINDOW_CONFIRMED)
            return stretch.outcome;
        time_undisturbed(attempt, &stretch);
    }
    helper->broken = !helper_receive(helper, answer) || !window_record_valid(answer->data, answer->len);
    return helper->broken ? WINDOW_UNSUPPORTED : WINDOW_CONFIRMED;
}

GByteArray *attempt_failure(WindowOutcome outcome)
{
    const WindowRecord record = {.bytes = sizeof record, .outcome = outcome};
    return g_byte_array_append(g_byte_array_new(), (const guint8 *)&record, sizeof record);
}

AttemptResult attempt_window(const AttemptPlan *plan)
{
    g_autofree Attempt *attempt = g_new0(Attempt, 1);
    attempt->plan = plan;
    attempt->outcome = WINDOW_NOT_STOPPED;
    if (plan->has_perf) {
        attempt->finder = watch_new(plan->thread.tid, WATCH_FOR_STOP);
        attempt->timer = watch_new(plan->thread.tid, WATCH_SNAPSHOTS);
    }
    attempt->result.thread_ran =
        (!plan->has_perf || (attempt->finder && attempt->timer)) && await_delay(attempt);
    attempt->result.stopped_at_ns = clock_now_ns();
    attempt->spare_cpu = placement_has_spare_cpu();
    if (attempt->result.thread_ran) {
        place_off(0, attempt->cpu);
        hold_run(plan->thread, plan->launched, pause_thread, attempt);
    }
    g_clear_pointer(&attempt->finder, watch_free);
    if (attempt->outcome == WINDOW_CONFIRMED && plan->has_perf)
        await_snapshots(attempt);
    g_clear_pointer(&attempt->timer, watch_free);
    if (attempt->answer_due)
        helper_receive_exactly(plan->helper, &attempt->explored, sizeof attempt->explored);

    attempt->result.window = g_byte_array_new();
    const uint64_t finish_started_ns = clock_now_ns();
    if (attempt->outcome == WINDOW_CONFIRMED)
        attempt->outcome = ask_for_counts(attempt);
    if (attempt->outcome != WINDOW_CONFIRMED) {
        g_byte_array_unref(attempt->result.window);
        attempt->result.window = attempt_failure(attempt->outcome);
    }
    WindowRecord *window = (WindowRecord *)attempt->result.window->data;
    window->pause_ns = attempt->pause_ns;
    window->resumed_ns = attempt->resumed_ns;
    window->undisturbed_ns = attempt->chained ? window->duration_ns : attempt->undisturbed_ns;
    attempt->result.cost_ns += attempt->pause_ns;
    if (getenv("HM_LOG"))
        g_printerr("W outcome %u pause %lu period %lu dur %lu finish %lu spare %d chain %lu cost %lu unsure "
                   "%u und %lu\n",
                   window->outcome, attempt->pause_ns / 1000, attempt->period_ns / 1000,
                   window->duration_ns / 1000, (clock_now_ns() - finish_started_ns) / 1000,
                   attempt->spare_cpu, attempt->chained_transfers, plan->sample_cost_ns, window->unsure[1],
                   window->undisturbed_ns / 1000);
    return attempt->result;
}
