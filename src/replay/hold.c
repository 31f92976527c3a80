#include "replay/hold.h"

#include <elf.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/proc.h"
#include "replay/channel.h"
#include "replay/repair.h"
#include "replay/shunned.h"
#include "replay/threads.h"
#include "replay/tracees.h"

#define SIBLING_POLL_NS (100 * NS_PER_US)
#define MOST_CALL_NS (500 * NS_PER_US)
#define REAPING_INTERVAL_NS (15 * NS_PER_MS)

struct Hold {
    Tracees tracees;
    int64_t call; /* the system call that the thread was resumed into, or -1 */
    void (*work)(Hold *hold, void *data);
    void *data;
    sem_t *work_done;
};

static pthread_rwlock_t holds_at_work = PTHREAD_RWLOCK_INITIALIZER;

static bool seize(pid_t tid)
{
    return ptrace(PTRACE_SEIZE, tid, 0, TRACE_OPTIONS) == 0;
}

static void release(Hold *hold);

static void await_end_of_call(Hold *hold)
{
    const uint64_t deadline_ns = clock_now_ns() + MOST_PENDING_NS;
    while (hold->tracees.state == THREAD_RUNNING && clock_now_ns() < deadline_ns)
        if (!tracees_handle_event(&hold->tracees, false))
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
    if (hold->tracees.guarded)
        hold_wait(hold, -1, clock_now_ns() + MOST_CALL_NS);
    while (tracees_handle_event(&hold->tracees, g_hash_table_size(hold->tracees.transfers) > 0))
        ;
    g_hash_table_unref(hold->tracees.transfers);
    pthread_rwlock_unlock(&holds_at_work);
    return NULL;
}

void hold_run(Tracee thread, bool may_finish_transfers, void (*work)(Hold *hold, void *data), void *data)
{
    sem_t work_done;
    sem_init(&work_done, 0, 0);
    Hold *hold = g_new(Hold, 1);
    *hold = (Hold){.tracees.held = thread,
                   .tracees.may_finish_transfers = may_finish_transfers,
                   .tracees.transfers = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                   .call = -1,
                   .work = work,
                   .data = data,
                   .work_done = &work_done};
    pthread_t id;
    if (pthread_create(&id, NULL, run_hold, hold) != 0) {
        g_hash_table_unref(hold->tracees.transfers);
        g_free(hold);
        return;
    }
    pthread_detach(id);
    for (struct timespec until; until = clock_timespec(clock_now_ns() + REAPING_INTERVAL_NS),
                                sem_clockwait(&work_done, CLOCK_MONOTONIC, &until) != 0;)
        tracees_reap_dead(thread.pid);
}

void hold_wait_for_repairs(void)
{
    pthread_rwlock_wrlock(&holds_at_work);
    pthread_rwlock_unlock(&holds_at_work);
}

bool hold_guard_siblings(Hold *hold)
{
    /* The kernel decides by the main thread whether a signal is ignored. */
    if (hold->tracees.held.tid != hold->tracees.held.pid)
        return true;
    if (is_shunned(hold->tracees.held.pid))
        return false;
    g_autoptr(GArray) tids = proc_threads(hold->tracees.held.pid);
    for (guint i = 0; i < tids->len; i++) {
        const pid_t tid = g_array_index(tids, pid_t, i);
        if (tid == hold->tracees.held.tid)
            continue;
        /* Another hold may have just let go of it, hence the second try. */
        if (seize(tid))
            hold->tracees.guarded = true;
        else if (thread_is_own(thread_tracer(tid)))
            return false;
        else
            hold->tracees.guarded |= seize(tid);
    }
    return true;
}

/* A thread that was told to stop is waited for however long it takes, since the stop may need repair. But a
 * main thread that ends instead reports nothing while its siblings live. */
static bool await_stop(Hold *hold, uint64_t deadline_ns)
{
    const uint64_t started_ns = clock_now_ns();
    while (hold->tracees.state == THREAD_RUNNING && !hold->tracees.released) {
        if (tracees_handle_event(&hold->tracees, false))
            continue;
        const uint64_t now = clock_now_ns(), waited_ns = now - started_ns;
        if (now >= deadline_ns || (waited_ns > NS_PER_MS && !thread_is_alive(hold->tracees.held.tid)))
            return false;
        if (waited_ns < STOP_POLL_NS)
            sched_yield();
        else
            channel_wait(-1, now + MAX(STOP_POLL_NS, waited_ns / 8));
    }
    return hold->tracees.state == THREAD_STOPPED;
}

static bool interrupt(Hold *hold)
{
    ptrace(PTRACE_INTERRUPT, hold->tracees.held.tid, 0, 0);
    return await_stop(hold, CHANNEL_NO_DEADLINE);
}

WindowOutcome hold_stop(Hold *hold)
{
    if (!seize(hold->tracees.held.tid)) {
        if (errno != EPERM || !thread_is_alive(hold->tracees.held.tid))
            return WINDOW_NOT_STOPPED;
        const pid_t tracer = thread_tracer(hold->tracees.held.tid);
        return !tracer ? WINDOW_REFUSED : thread_is_own(tracer) ? WINDOW_NOT_STOPPED : WINDOW_TRACED;
    }
    hold->tracees.state = THREAD_RUNNING;
    return interrupt(hold) ? WINDOW_CONFIRMED : WINDOW_NOT_STOPPED;
}

bool hold_wait(Hold *hold, int fd, uint64_t deadline_ns)
{
    for (;;) {
        while (hold->tracees.guarded && tracees_handle_event(&hold->tracees, false))
            ;
        const uint64_t now = clock_now_ns();
        if (channel_wait(fd, hold->tracees.guarded ? MIN(deadline_ns, now + SIBLING_POLL_NS) : deadline_ns))
            return true;
        if (now >= deadline_ns)
            return false;
    }
}

bool hold_read_registers(const Hold *hold, struct user_regs_struct *general)
{
    return hold->tracees.state == THREAD_STOPPED &&
           ptrace(PTRACE_GETREGS, hold->tracees.held.tid, 0, general) == 0 && general->cs == CODE_SEGMENT_64;
}

bool hold_read_state(const Hold *hold, ThreadState *state)
{
    struct iovec vector = {memset(state->vector, 0, sizeof state->vector), sizeof state->vector};
    return hold_read_registers(hold, &state->general) &&
           ptrace(PTRACE_GETREGSET, hold->tracees.held.tid, NT_X86_XSTATE, &vector) == 0;
}

/* The system call that the thread is stopped at the start of, or -1. */
static int64_t starting_call(const Hold *hold)
{
    struct user_regs_struct general;
    const bool starts = hold->tracees.stop == SYSTEM_CALL_STOP && hold_read_registers(hold, &general) &&
                        (int64_t)general.rax == -ENOSYS;
    return starts ? (int64_t)general.orig_rax : -1;
}

static bool resume(Hold *hold)
{
    hold->call = starting_call(hold);
    if (hold->tracees.state != THREAD_STOPPED ||
        tracees_restart(&hold->tracees, PTRACE_SYSCALL, hold->tracees.held.tid, 0) != 0)
        return false;
    hold->tracees.state = THREAD_RUNNING;
    return true;
}

static bool step_to_system_call(Hold *hold, uint64_t deadline_ns)
{
    return resume(hold) && await_stop(hold, deadline_ns) && hold->tracees.stop == SYSTEM_CALL_STOP;
}

static bool may_go_on(const Hold *hold)
{
    return !hold->tracees.guarded || !is_shunned(hold->tracees.held.pid);
}

bool hold_step_to_system_call(Hold *hold, uint64_t deadline_ns)
{
    return may_go_on(hold) && step_to_system_call(hold, deadline_ns);
}

/* Untraced meanwhile, so that it ignores signals as usual. */
bool hold_run_briefly(Hold *hold, uint64_t ns)
{
    const pid_t tid = hold->tracees.held.tid;
    if (hold->tracees.state != THREAD_STOPPED || !may_go_on(hold) ||
        tracees_restart(&hold->tracees, PTRACE_DETACH, tid, 0) != 0)
        return false;
    hold->tracees.state = THREAD_FREE;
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
    if (hold->tracees.state == THREAD_RUNNING && !hold->tracees.released &&
        (hold->call < 0 || fails_when_woken(hold->call)))
        interrupt(hold);
    const int64_t call = starting_call(hold);
    if (call >= 0 && call != SYS_execve && call != SYS_execveat &&
        !step_to_system_call(hold, clock_now_ns() + MOST_CALL_NS) && fails_when_woken(call) &&
        hold->tracees.state == THREAD_RUNNING)
        interrupt(hold);
    if (hold->tracees.state == THREAD_STOPPED && hold->tracees.stop == SYSTEM_CALL_STOP &&
        tracees_begin_transfer(&hold->tracees, hold->tracees.held.tid))
        hold->tracees.state = THREAD_RUNNING;
}

static void release(Hold *hold)
{
    leave_system_calls(hold);
    hold->tracees.released = true;
    if (hold->tracees.state != THREAD_STOPPED)
        return;
    tracees_restart(&hold->tracees, PTRACE_DETACH, hold->tracees.held.tid, 0);
    hold->tracees.state = THREAD_FREE;
}
