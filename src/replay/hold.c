#include "replay/hold.h"

#include <elf.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/proc.h"
#include "replay/channel.h"
#include "replay/repair.h"
#include "replay/shunned.h"
#include "replay/threads.h"

enum {
    SYSTEM_CALL_STOP = SIGTRAP | 0x80,
    INTERRUPT_STOP = SIGTRAP | PTRACE_EVENT_STOP << 8,
    OWN_TRACEES = WEXITED | WSTOPPED | __WALL | __WNOTHREAD,
    CODE_SEGMENT_64 = 0x33,
};
#define SIBLING_POLL_NS (100 * NS_PER_US)
#define STOP_POLL_NS (20 * NS_PER_US)
#define MOST_PENDING_NS (20 * NS_PER_MS)
#define MOST_CALL_NS (500 * NS_PER_US)

typedef enum {
    THREAD_FREE,
    THREAD_RUNNING, /* attached */
    THREAD_STOPPED,
} HeldState;

struct Hold {
    Tracee thread;
    bool may_finish_transfers;
    bool guarded;
    bool released;
    int64_t call; /* the system call that it was resumed into, or -1 */

    HeldState state;
    int stop;              /* what it is stopped at */
    GHashTable *transfers; /* under way, by thread */
    void (*work)(Hold *hold, void *data);
    void *data;
    sem_t *work_done;
};

static pthread_rwlock_t holds_at_work = PTHREAD_RWLOCK_INITIALIZER;

static bool seize(pid_t tid)
{
    return ptrace(PTRACE_SEIZE, tid, 0, PTRACE_O_TRACESYSGOOD) == 0;
}

static bool ignored_signal_is_pending(pid_t tid)
{
    struct __ptrace_peeksiginfo_args oldest = {.flags = PTRACE_PEEKSIGINFO_SHARED, .nr = 1};
    siginfo_t pending;
    return ptrace(PTRACE_PEEKSIGINFO, tid, &oldest, &pending) > 0 &&
           thread_ignores_signal(tid, pending.si_signo) && !thread_blocks_signal(tid, pending.si_signo);
}

/* A sibling that was woken for a signal must take it. If the held thread did, nothing would stop the sibling
 * on its way out of its system call. */
static long restart(const Hold *hold, enum __ptrace_request request, pid_t tid, int signal_number)
{
    const uint64_t deadline_ns = clock_now_ns() + MOST_PENDING_NS;
    while (hold->guarded && tid == hold->thread.tid && ignored_signal_is_pending(tid) &&
           clock_now_ns() < deadline_ns)
        channel_wait(-1, clock_now_ns() + STOP_POLL_NS);
    return ptrace(request, tid, 0, signal_number);
}

/* For a stop that the thread would not have noticed untraced. Whether it is now running to finish a transfer.
 */
static bool begin_transfer(Hold *hold, pid_t tid)
{
    Transfer transfer;
    if (!hold->may_finish_transfers || !transfer_begin(&transfer, tid))
        return false;
    g_hash_table_insert(hold->transfers, GINT_TO_POINTER(tid), g_memdup2(&transfer, sizeof transfer));
    restart(hold, PTRACE_SYSCALL, tid, 0);
    return true;
}

/* Whether that dealt with the stop. */
static bool continue_transfer(Hold *hold, pid_t tid, int stop, bool unnoticed)
{
    Transfer *transfer = g_hash_table_lookup(hold->transfers, GINT_TO_POINTER(tid));
    if (!transfer)
        return false;
    if (stop == SYSTEM_CALL_STOP)
        transfer_step(transfer, tid);
    else if (!unnoticed)
        transfer_abandon(transfer, tid);
    if (transfer->under_way) {
        restart(hold, PTRACE_SYSCALL, tid, 0);
        return true;
    }
    g_hash_table_remove(hold->transfers, GINT_TO_POINTER(tid));
    return false;
}

static void handle_stop(Hold *hold, pid_t tid, int stop)
{
    const bool is_signal = stop < NSIG, is_held = tid == hold->thread.tid;
    const bool unnoticed = stop == INTERRUPT_STOP || (is_signal && thread_ignores_signal(tid, stop));
    const bool was_transferring = g_hash_table_contains(hold->transfers, GINT_TO_POINTER(tid));
    if (continue_transfer(hold, tid, stop, unnoticed))
        return;
    const bool job_control = !is_signal && stop != INTERRUPT_STOP && stop != SYSTEM_CALL_STOP;
    const bool repaired = !job_control && repair_interruption(tid);
    if (repaired && unnoticed && !is_held)
        shun(hold->thread.pid);
    const bool ends_call = stop == SYSTEM_CALL_STOP && hold->released && !was_transferring;
    if ((unnoticed || ends_call) && begin_transfer(hold, tid)) {
        if (is_held)
            hold->released = true;
    } else if (is_held && !is_signal && !job_control && !was_transferring && !hold->released) {
        /* Stops are only peeked at, as a signal in a stop that was waited for is lost if the tracer dies.
         * This one carries none, and must not be reported again. */
        waitid(P_PID, (id_t)tid, &(siginfo_t){0}, WSTOPPED | WNOHANG | __WALL);
        hold->state = THREAD_STOPPED;
        hold->stop = stop;
    } else if (is_held || job_control) {
        restart(hold, PTRACE_DETACH, tid, is_signal ? stop : 0);
        hold->state = is_held ? THREAD_FREE : hold->state;
    } else {
        restart(hold, PTRACE_CONT, tid, is_signal ? stop : 0);
    }
}

/* Whether there was an event. */
static bool handle_event(Hold *hold, bool wait)
{
    siginfo_t event = {0};
    if (waitid(P_ALL, 0, &event, OWN_TRACEES | WNOWAIT | (wait ? 0 : WNOHANG)) != 0 || event.si_pid == 0)
        return false;
    if (event.si_code == CLD_TRAPPED) {
        handle_stop(hold, event.si_pid, event.si_status);
        return true;
    }
    const pid_t ended = event.si_pid;
    waitid(P_PID, (id_t)ended, &event, OWN_TRACEES | WNOHANG);
    g_hash_table_remove(hold->transfers, GINT_TO_POINTER(ended));
    if (ended == hold->thread.tid)
        hold->state = THREAD_FREE;
    return true;
}

static void release(Hold *hold);

static void await_end_of_call(Hold *hold)
{
    const uint64_t deadline_ns = clock_now_ns() + MOST_PENDING_NS;
    while (hold->state == THREAD_RUNNING && clock_now_ns() < deadline_ns)
        if (!handle_event(hold, false))
            channel_wait(-1, clock_now_ns() + SIBLING_POLL_NS);
}

static void *run_hold(void *untyped)
{
    g_autofree Hold *hold = untyped;
    pthread_rwlock_rdlock(&holds_at_work);
    hold->work(hold, hold->data);
    release(hold);
    sem_post(hold->work_done);
    /* A thread that is still inside a call soon comes to its end, and is then let go in good order. */
    await_end_of_call(hold);
    /* A sibling may have been woken in the last instant of the hold. */
    if (hold->guarded)
        hold_wait(hold, -1, clock_now_ns() + MOST_CALL_NS);
    while (handle_event(hold, g_hash_table_size(hold->transfers) > 0))
        ;
    g_hash_table_unref(hold->transfers);
    pthread_rwlock_unlock(&holds_at_work);
    return NULL;
}

void hold_run(Tracee thread, bool may_finish_transfers, void (*work)(Hold *hold, void *data), void *data)
{
    sem_t work_done;
    sem_init(&work_done, 0, 0);
    Hold *hold = g_new(Hold, 1);
    *hold = (Hold){.thread = thread,
                   .may_finish_transfers = may_finish_transfers,
                   .transfers = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                   .call = -1,
                   .work = work,
                   .data = data,
                   .work_done = &work_done};
    pthread_t id;
    if (pthread_create(&id, NULL, run_hold, hold) != 0) {
        g_hash_table_unref(hold->transfers);
        g_free(hold);
        return;
    }
    pthread_detach(id);
    sem_wait(&work_done);
}

void hold_wait_for_repairs(void)
{
    pthread_rwlock_wrlock(&holds_at_work);
    pthread_rwlock_unlock(&holds_at_work);
}

bool hold_guard_siblings(Hold *hold)
{
    /* The kernel decides by the main thread whether a signal is ignored. */
    if (hold->thread.tid != hold->thread.pid)
        return true;
    if (is_shunned(hold->thread.pid))
        return false;
    g_autoptr(GArray) tids = proc_threads(hold->thread.pid);
    for (guint i = 0; i < tids->len; i++) {
        const pid_t tid = g_array_index(tids, pid_t, i);
        if (tid == hold->thread.tid)
            continue;
        /* Another hold may have just let go of it, hence the second try. */
        if (seize(tid))
            hold->guarded = true;
        else if (thread_is_own(thread_tracer(tid)))
            return false;
        else
            hold->guarded |= seize(tid);
    }
    return true;
}

/* A thread that was told to stop is waited for however long it takes, since the stop may need repair. But a
 * main thread that ends instead reports nothing while its siblings live. */
static bool await_stop(Hold *hold, uint64_t deadline_ns)
{
    const uint64_t started_ns = clock_now_ns();
    while (hold->state == THREAD_RUNNING && !hold->released) {
        if (handle_event(hold, false))
            continue;
        const uint64_t now = clock_now_ns(), waited_ns = now - started_ns;
        if (now >= deadline_ns || (waited_ns > NS_PER_MS && !thread_is_alive(hold->thread.tid)))
            return false;
        if (waited_ns < STOP_POLL_NS)
            sched_yield();
        else
            channel_wait(-1, now + MAX(STOP_POLL_NS, waited_ns / 8));
    }
    return hold->state == THREAD_STOPPED;
}

static bool interrupt(Hold *hold)
{
    ptrace(PTRACE_INTERRUPT, hold->thread.tid, 0, 0);
    return await_stop(hold, CHANNEL_NO_DEADLINE);
}

WindowOutcome hold_stop(Hold *hold)
{
    if (!seize(hold->thread.tid)) {
        if (errno != EPERM || !thread_is_alive(hold->thread.tid))
            return WINDOW_NOT_STOPPED;
        const pid_t tracer = thread_tracer(hold->thread.tid);
        return !tracer ? WINDOW_REFUSED : thread_is_own(tracer) ? WINDOW_NOT_STOPPED : WINDOW_TRACED;
    }
    hold->state = THREAD_RUNNING;
    return interrupt(hold) ? WINDOW_CONFIRMED : WINDOW_NOT_STOPPED;
}

bool hold_wait(Hold *hold, int fd, uint64_t deadline_ns)
{
    for (;;) {
        while (hold->guarded && handle_event(hold, false))
            ;
        const uint64_t now = clock_now_ns();
        if (channel_wait(fd, hold->guarded ? MIN(deadline_ns, now + SIBLING_POLL_NS) : deadline_ns))
            return true;
        if (now >= deadline_ns)
            return false;
    }
}

bool hold_read_registers(const Hold *hold, struct user_regs_struct *general)
{
    return hold->state == THREAD_STOPPED && ptrace(PTRACE_GETREGS, hold->thread.tid, 0, general) == 0 &&
           general->cs == CODE_SEGMENT_64;
}

bool hold_read_state(const Hold *hold, ThreadState *state)
{
    struct iovec vector = {memset(state->vector, 0, sizeof state->vector), sizeof state->vector};
    return hold_read_registers(hold, &state->general) &&
           ptrace(PTRACE_GETREGSET, hold->thread.tid, NT_X86_XSTATE, &vector) == 0;
}

/* The system call that the thread is stopped at the start of, or -1. */
static int64_t starting_call(const Hold *hold)
{
    struct user_regs_struct general;
    const bool starts = hold->stop == SYSTEM_CALL_STOP && hold_read_registers(hold, &general) &&
                        (int64_t)general.rax == -ENOSYS;
    return starts ? (int64_t)general.orig_rax : -1;
}

static bool resume(Hold *hold)
{
    hold->call = starting_call(hold);
    if (hold->state != THREAD_STOPPED || restart(hold, PTRACE_SYSCALL, hold->thread.tid, 0) != 0)
        return false;
    hold->state = THREAD_RUNNING;
    return true;
}

static bool step_to_system_call(Hold *hold, uint64_t deadline_ns)
{
    return resume(hold) && await_stop(hold, deadline_ns) && hold->stop == SYSTEM_CALL_STOP;
}

static bool may_go_on(const Hold *hold)
{
    return !hold->guarded || !is_shunned(hold->thread.pid);
}

bool hold_step_to_system_call(Hold *hold, uint64_t deadline_ns)
{
    return may_go_on(hold) && step_to_system_call(hold, deadline_ns);
}

/* Untraced meanwhile, so that it ignores signals as usual. */
bool hold_run_briefly(Hold *hold, uint64_t ns)
{
    const pid_t tid = hold->thread.tid;
    if (hold->state != THREAD_STOPPED || !may_go_on(hold) || restart(hold, PTRACE_DETACH, tid, 0) != 0)
        return false;
    hold->state = THREAD_FREE;
    hold_wait(hold, -1, clock_now_ns() + ns);
    struct user_regs_struct general;
    return (ns == 0 || thread_status(tid).state == 'R') && hold_stop(hold) == WINDOW_CONFIRMED &&
           hold_read_registers(hold, &general) && (int64_t)general.orig_rax < 0;
}

/* Unlike most calls that wait, these fail when the thread is woken for nothing. */
static bool fails_when_woken(int64_t call)
{
    return call == SYS_epoll_wait || call == SYS_epoll_pwait || call == SYS_epoll_pwait2 ||
           call == SYS_rt_sigtimedwait || call == SYS_semop || call == SYS_semtimedop ||
           call == SYS_io_getevents;
}

/* Detaching wakes a thread as a signal would, which a system call that is about to start would notice. So the
 * call is made first. One that goes on waiting is left to the end of this thread, unless an ignored signal
 * could still make it fail. An exec is not made, since it would lose setuid rights. */
static void leave_system_calls(Hold *hold)
{
    if (hold->state == THREAD_RUNNING && !hold->released && (hold->call < 0 || fails_when_woken(hold->call)))
        interrupt(hold);
    const int64_t call = starting_call(hold);
    if (call >= 0 && call != SYS_execve && call != SYS_execveat &&
        !step_to_system_call(hold, clock_now_ns() + MOST_CALL_NS) && fails_when_woken(call) &&
        hold->state == THREAD_RUNNING)
        interrupt(hold);
    if (hold->state == THREAD_STOPPED && hold->stop == SYSTEM_CALL_STOP &&
        begin_transfer(hold, hold->thread.tid))
        hold->state = THREAD_RUNNING;
}

static void release(Hold *hold)
{
    leave_system_calls(hold);
    hold->released = true;
    if (hold->state != THREAD_STOPPED)
        return;
    restart(hold, PTRACE_DETACH, hold->thread.tid, 0);
    hold->state = THREAD_FREE;
}
