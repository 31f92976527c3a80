#include "replay/pause.h"

#include <math.h>
#include <sys/syscall.h>

#include "base/clock.h"

enum {
    /* A page that a thread touches costs it about as much time as this many words of trace. */
    WORDS_PER_PAGE = 100,
};
#define FIRST_NS_PER_EFFORT 0.6
#define MOST_OF_TRANSLATED 0.35
/* For the helper to notice its deadline and answer. */
#define GRACE_NS (1500 * NS_PER_US)
#define BRIEF_NS (600 * NS_PER_US)

static double effort(const Pause *pause)
{
    return (double)pause->last.words + (double)pause->last.pages * WORDS_PER_PAGE + 1;
}

static double ns_per_effort(const Pause *pause)
{
    return pause->helper->ns_per_effort > 0 ? pause->helper->ns_per_effort : FIRST_NS_PER_EFFORT;
}

/* The last windows may have been other work. But the real thread is at most about ten times as fast as its
 * translation, so a guess under half of that one's time still gets a few snapshots into the window. */
uint64_t pause_expected_ns(const Pause *pause)
{
    if (pause->brief)
        return (uint64_t)MIN(pause->helper->window_ns, MOST_OF_TRANSLATED * MOST_EXTENSION_NS);
    return (uint64_t)MIN(effort(pause) * ns_per_effort(pause),
                         MOST_OF_TRANSLATED * (double)MIN(pause->last.running_ns, pause->most_ns));
}

void pause_learn_speed(const Pause *pause, uint64_t ns, uint64_t words)
{
    HelperLink *helper = pause->helper;
    if (ns > 0)
        helper->window_ns = sqrt((double)ns * (helper->window_ns > 0 ? helper->window_ns : (double)ns));
    if (pause->brief)
        return;
    const double before = ns_per_effort(pause);
    const double now =
        ns > 0 ? (double)ns / (double)words * (double)pause->last.words / effort(pause) : before / 4;
    helper->ns_per_effort = CLAMP(sqrt(before * now), FIRST_NS_PER_EFFORT / 4, FIRST_NS_PER_EFFORT * 100);
}

static WindowOutcome explore(Pause *pause, Hold *hold, uint64_t deadline_ns, bool guesses_calls,
                             const Input *input)
{
    HelperRequest request;
    request.kind = input ? HELPER_EXPLORE_INPUT : HELPER_EXPLORE;
    request.explore.deadline_ns = deadline_ns;
    request.explore.guesses_calls = guesses_calls;
    request.explore.tid = pause->tid;
    if (!hold_read_state(hold, &request.explore.state) || !helper_send(pause->helper, &request) ||
        (input && !helper_send_input(pause->helper, input)))
        return WINDOW_UNSUPPORTED;
    pause->answer_due = !hold_wait(hold, pause->helper->socket, deadline_ns + GRACE_NS);
    if (pause->answer_due)
        return WINDOW_CONFIRMED;
    return helper_receive_exactly(pause->helper, &pause->last, sizeof pause->last) ? WINDOW_CONFIRMED
                                                                                   : WINDOW_UNSUPPORTED;
}

/* The calls that /proc/PID/io counts. */
static bool is_transfer(uint64_t call)
{
    return call == SYS_read || call == SYS_write || call == SYS_readv || call == SYS_writev ||
           call == SYS_pread64 || call == SYS_pwrite64 || call == SYS_preadv || call == SYS_pwritev;
}

/* The others change what the thread is, or would behave differently under a tracer. */
static bool may_be_chained(uint64_t call)
{
    return call != SYS_execve && call != SYS_execveat && call != SYS_ptrace && call != SYS_exit &&
           call != SYS_exit_group && call != SYS_clone && call != SYS_clone3 && call != SYS_fork &&
           call != SYS_vfork && call != SYS_rt_sigreturn;
}

/* Has the real thread run the explored stretch, and says whether it came to the same system call. */
static bool confirm_link(const Pause *pause, Hold *hold, uint64_t deadline_ns)
{
    const uint64_t *expected = pause->last.registers.value;
    struct user_regs_struct reached;
    return may_be_chained(expected[REGISTER_AX]) && hold_step_to_system_call(hold, deadline_ns) &&
           hold_read_registers(hold, &reached) && reached.orig_rax == expected[REGISTER_AX] &&
           reached.rsp == expected[REGISTER_SP];
}

static bool is_short(const Pause *pause)
{
    return pause_expected_ns(pause) < pause->shortest_timed_ns;
}

/* System calls that come thick and fast leave no stretch long enough to time. So the real thread makes each
 * call, and the helper goes on from its result. The first links only warm the caches. */
static WindowOutcome make_chain(Pause *pause, Hold *hold, uint64_t deadline_ns)
{
    for (bool counting = false; is_short(pause);) {
        if (pause->last.end != END_SYSTEM_CALL || !pause->last.can_link ||
            !confirm_link(pause, hold, deadline_ns))
            return WINDOW_SYSTEM_CALL;
        const bool transfers = is_transfer(pause->last.registers.value[REGISTER_AX]);
        HelperRequest request;
        request.kind = HELPER_LINK;
        request.link.only_warms = !counting;
        pause->chain.transfers += counting && transfers;
        pause->chain.words += counting ? pause->last.words : 0;
        counting = counting || (transfers && clock_now_ns() >= pause->started_ns + pause->most_ns / 4);
        if (!helper_send(pause->helper, &request) || !hold_step_to_system_call(hold, deadline_ns))
            return WINDOW_SYSTEM_CALL;
        const WindowOutcome outcome = explore(pause, hold, deadline_ns, false, NULL);
        if (outcome != WINDOW_CONFIRMED || pause->answer_due)
            return pause->answer_due ? WINDOW_TOO_SHORT : outcome;
    }
    return WINDOW_CONFIRMED;
}

/* A helper that was kept waiting for a CPU answers late. What it copies then is checked like all else. */
static bool is_at_call(const Pause *pause, WindowOutcome outcome)
{
    return outcome == WINDOW_CONFIRMED && !pause->answer_due && pause->last.end == END_SYSTEM_CALL;
}

static bool needs_chain(const Pause *pause, WindowOutcome outcome)
{
    return is_at_call(pause, outcome) && pause->last.can_link && is_short(pause);
}

/* The stretch has to be run again from its start, which needs time to spare. */
static WindowOutcome pass_reads(Pause *pause, Hold *hold, uint64_t deadline_ns)
{
    const uint64_t *call = pause->last.registers.value;
    if (call[REGISTER_AX] != SYS_read || clock_now_ns() + 2 * pause->last.running_ns + GRACE_NS > deadline_ns)
        return WINDOW_CONFIRMED;
    g_autofree Input *input = input_peek(pause->helper->target, (int)call[REGISTER_DI], call[REGISTER_DX]);
    return input ? explore(pause, hold, deadline_ns, true, input) : WINDOW_CONFIRMED;
}

WindowOutcome pause_explore(Pause *pause, Hold *hold)
{
    const uint64_t deadline_ns = pause->started_ns + pause->most_ns - GRACE_NS;
    /* Only perf's snapshots leave the time in system calls out. */
    const bool guesses_calls = pause->shortest_timed_ns > 0;
    WindowOutcome outcome =
        explore(pause, hold, pause->brief ? clock_now_ns() + BRIEF_NS : deadline_ns, guesses_calls, NULL);
    if (pause->brief && outcome == WINDOW_CONFIRMED && !pause->answer_due) {
        pause->brief = pause->last.end == END_ASKED && !pause->last.unrepeatable;
        if (!pause->brief && pause->last.end == END_ASKED)
            outcome = explore(pause, hold, deadline_ns, guesses_calls, NULL);
    }
    if (guesses_calls && is_at_call(pause, outcome))
        outcome = pass_reads(pause, hold, deadline_ns);
    if (needs_chain(pause, outcome) && pause->last.guessed_calls > 0)
        outcome = explore(pause, hold, deadline_ns, false, NULL);
    return needs_chain(pause, outcome) ? make_chain(pause, hold, deadline_ns) : outcome;
}
