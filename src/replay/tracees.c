#include "replay/tracees.h"

#include <sys/wait.h>

#include "base/proc.h"
#include "replay/channel.h"
#include "replay/reexec.h"
#include "replay/repair.h"
#include "replay/shunned.h"
#include "replay/threads.h"

enum {
    INTERRUPT_STOP = SIGTRAP | PTRACE_EVENT_STOP << 8,
    EXEC_STOP = SIGTRAP | PTRACE_EVENT_EXEC << 8,
    OWN_TRACEES = WEXITED | WSTOPPED | __WALL | __WNOTHREAD,
};

static bool ignored_signal_is_pending(pid_t tid)
{
    struct __ptrace_peeksiginfo_args oldest = {.flags = PTRACE_PEEKSIGINFO_SHARED, .nr = 1};
    siginfo_t pending;
    return ptrace(PTRACE_PEEKSIGINFO, tid, &oldest, &pending) > 0 &&
           thread_ignores_signal(tid, pending.si_signo) && !thread_blocks_signal(tid, pending.si_signo);
}

/* A sibling that was woken for a signal must take it. If the held thread did, nothing would stop the sibling
 * on its way out of its system call. */
long tracees_restart(const Tracees *tracees, enum __ptrace_request request, pid_t tid, int signal_number)
{
    const uint64_t deadline_ns = clock_now_ns() + MOST_PENDING_NS;
    while (tracees->guarded && tid == tracees->held.tid && ignored_signal_is_pending(tid) &&
           clock_now_ns() < deadline_ns)
        channel_wait(-1, clock_now_ns() + STOP_POLL_NS);
    return ptrace(request, tid, 0, signal_number);
}

bool tracees_begin_transfer(Tracees *tracees, pid_t tid)
{
    Transfer transfer;
    if (!tracees->may_finish_transfers || !transfer_begin(&transfer, tid))
        return false;
    g_hash_table_insert(tracees->transfers, GINT_TO_POINTER(tid), g_memdup2(&transfer, sizeof transfer));
    tracees_restart(tracees, PTRACE_SYSCALL, tid, 0);
    return true;
}

/* Whether that dealt with the stop. */
static bool continue_transfer(Tracees *tracees, pid_t tid, int stop, bool unnoticed)
{
    Transfer *transfer = g_hash_table_lookup(tracees->transfers, GINT_TO_POINTER(tid));
    if (!transfer)
        return false;
    if (stop == SYSTEM_CALL_STOP)
        transfer_step(transfer, tid);
    else if (!unnoticed)
        transfer_abandon(transfer, tid);
    if (transfer->under_way) {
        tracees_restart(tracees, PTRACE_SYSCALL, tid, 0);
        return true;
    }
    g_hash_table_remove(tracees->transfers, GINT_TO_POINTER(tid));
    return false;
}

/* Stops are only peeked at, as a signal in a stop that was waited for is lost if the tracer dies. This is for
 * those that carry none. */
static void accept_stop(pid_t tid)
{
    waitid(P_PID, (id_t)tid, &(siginfo_t){0}, WSTOPPED | WNOHANG | __WALL);
}

static void handle_stop(Tracees *tracees, pid_t tid, int stop)
{
    const bool is_signal = stop < NSIG, is_held = tid == tracees->held.tid;
    const bool unnoticed = stop == INTERRUPT_STOP || (is_signal && thread_ignores_signal(tid, stop));
    const bool was_transferring = g_hash_table_contains(tracees->transfers, GINT_TO_POINTER(tid));
    if (continue_transfer(tracees, tid, stop, unnoticed))
        return;
    const bool job_control = !is_signal && stop != INTERRUPT_STOP && stop != SYSTEM_CALL_STOP;
    const bool repaired = !job_control && repair_interruption(tid);
    if (repaired && unnoticed && !is_held)
        shun(tracees->held.pid);
    const bool ends_call = stop == SYSTEM_CALL_STOP && tracees->released && !was_transferring;
    if ((unnoticed || ends_call) && tracees_begin_transfer(tracees, tid)) {
        if (is_held)
            tracees->released = true;
    } else if (is_held && !is_signal && !job_control && !was_transferring && !tracees->released) {
        accept_stop(tid);
        tracees->state = THREAD_STOPPED;
        tracees->stop = stop;
    } else if (is_held || job_control) {
        tracees_restart(tracees, PTRACE_DETACH, tid, is_signal ? stop : 0);
        tracees->state = is_held ? THREAD_FREE : tracees->state;
    } else {
        tracees_restart(tracees, PTRACE_CONT, tid, is_signal ? stop : 0);
    }
}

/* Whichever thread made the exec, it is now the only one, and has the process's id. */
static void handle_exec(Tracees *tracees, pid_t pid)
{
    accept_stop(pid); /* the kernel refuses requests for the new id until then */
    reexec_if_deprived(pid);
    ptrace(PTRACE_DETACH, pid, 0, 0);
    g_hash_table_remove_all(tracees->transfers);
    tracees->state = THREAD_FREE;
}

bool tracees_handle_event(Tracees *tracees, bool wait)
{
    siginfo_t event = {0};
    if (waitid(P_ALL, 0, &event, OWN_TRACEES | WNOWAIT | (wait ? 0 : WNOHANG)) != 0 || event.si_pid == 0)
        return false;
    if (event.si_code == CLD_TRAPPED) {
        if (event.si_status == EXEC_STOP)
            handle_exec(tracees, event.si_pid);
        else
            handle_stop(tracees, event.si_pid, event.si_status);
        return true;
    }
    const pid_t ended = event.si_pid;
    waitid(P_PID, (id_t)ended, &event, OWN_TRACEES | WNOHANG);
    g_hash_table_remove(tracees->transfers, GINT_TO_POINTER(ended));
    if (ended == tracees->held.tid)
        tracees->state = THREAD_FREE;
    return true;
}

void tracees_reap_dead(pid_t pid)
{
    g_autoptr(GArray) tids = proc_threads(pid);
    for (guint i = 0; i < tids->len; i++) {
        const pid_t tid = g_array_index(tids, pid_t, i);
        if (tid != pid && thread_status(tid).state == 'Z')
            waitid(P_PID, (id_t)tid, &(siginfo_t){0}, WEXITED | WNOHANG | __WALL);
    }
}
