#include "replay/repair.h"

#include <errno.h>
#include <glib.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

enum {
    /* The kernel's own codes for a call to start again. The second does so only if no handler runs. */
    ERESTARTSYS = 512,
    ERESTARTNOHAND = 514,
    SYSCALL_BYTES = 2,
    MEMORY_DEVICES = 1, /* the major number of /dev/zero and /dev/urandom */
    MOST_TRANSFER_BYTES = 0x7ffff000,
};

bool repair_interruption(pid_t tid)
{
    struct user_regs_struct registers;
    /* close() has done its work even when it fails. */
    if (ptrace(PTRACE_GETREGS, tid, 0, &registers) != 0 || (int64_t)registers.orig_rax < 0 ||
        (int64_t)registers.rax != -EINTR || registers.orig_rax == SYS_close)
        return false;
    registers.rax = (uint64_t)-ERESTARTNOHAND;
    return ptrace(PTRACE_SETREGS, tid, 0, &registers) == 0;
}

static uint64_t peek(pid_t tid, uint64_t address)
{
    return (uint64_t)ptrace(PTRACE_PEEKDATA, tid, address, 0);
}

/* Aims a call that takes a buffer and a length at what is left of the first unfinished part of a vector. */
static bool aim_at_part(pid_t tid, struct user_regs_struct *call, uint64_t vector, uint64_t parts,
                        uint64_t done)
{
    for (; parts > 0; parts--, vector += sizeof(struct iovec)) {
        const uint64_t length = peek(tid, vector + offsetof(struct iovec, iov_len));
        if (done < length) {
            call->rsi = peek(tid, vector) + done;
            call->rdx = length - done;
            return true;
        }
        done -= length;
    }
    return false;
}

/* Pipes and sockets give what they have, whatever happens; these devices give all unless interrupted. */
static bool reads_in_full(pid_t tid, uint64_t fd)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", tid, (int)fd);
    struct stat status;
    return stat(path, &status) == 0 && S_ISCHR(status.st_mode) && major(status.st_rdev) == MEMORY_DEVICES;
}

/* Turns a call that has moved `done` bytes into one for more of the rest; false if there is none. */
static bool aim_at_rest(pid_t tid, struct user_regs_struct *call, uint64_t done)
{
    const uint64_t message = call->rsi;
    switch (call->orig_rax) {
    case SYS_writev:
        call->rax = SYS_write;
        return aim_at_part(tid, call, call->rsi, call->rdx, done);
    case SYS_sendmsg:
        call->rax = SYS_sendto;
        call->r10 = call->rdx;
        call->r8 = call->r9 = 0;
        return aim_at_part(tid, call, peek(tid, message + offsetof(struct msghdr, msg_iov)),
                           peek(tid, message + offsetof(struct msghdr, msg_iovlen)), done);
    case SYS_getrandom:
        call->rdi += done;
        call->rsi -= done;
        return (int64_t)call->rsi > 0;
    case SYS_sendfile:
        call->r10 -= done;
        return (int64_t)call->r10 > 0;
    case SYS_read:
    case SYS_recvfrom:
    case SYS_write:
    case SYS_sendto:
        call->rsi += done;
        call->rdx -= done;
        return (int64_t)call->rdx > 0 && (call->orig_rax != SYS_read || reads_in_full(tid, call->rdi)) &&
               (call->orig_rax != SYS_recvfrom || (call->r10 & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL);
    default:
        return false;
    }
}

static bool start_next_call(Transfer *transfer, pid_t tid)
{
    struct user_regs_struct call = transfer->original;
    const uint64_t done = call.rax;
    call.rax = call.orig_rax;
    if ((int64_t)done <= 0 || done >= MOST_TRANSFER_BYTES || !aim_at_rest(tid, &call, done))
        return false;
    call.orig_rax = UINT64_MAX;
    call.rip -= SYSCALL_BYTES;
    transfer->inside_call = false;
    /* A thread that lost its tracer now would go on with the wrong registers. */
    ptrace(PTRACE_SETOPTIONS, tid, 0, TRACE_OPTIONS | PTRACE_O_EXITKILL);
    return ptrace(PTRACE_SETREGS, tid, 0, &call) == 0;
}

bool transfer_begin(Transfer *transfer, pid_t tid)
{
    transfer->under_way =
        ptrace(PTRACE_GETREGS, tid, 0, &transfer->original) == 0 && start_next_call(transfer, tid);
    return transfer->under_way;
}

void transfer_abandon(Transfer *transfer, pid_t tid)
{
    ptrace(PTRACE_SETREGS, tid, 0, &transfer->original);
    ptrace(PTRACE_SETOPTIONS, tid, 0, TRACE_OPTIONS);
    transfer->under_way = false;
}

void transfer_step(Transfer *transfer, pid_t tid)
{
    transfer->inside_call = !transfer->inside_call;
    if (transfer->inside_call)
        return;
    const int64_t result = ptrace(PTRACE_PEEKUSER, tid, offsetof(struct user_regs_struct, rax), 0);
    if (result > 0)
        transfer->original.rax += (uint64_t)result;
    if (!(result > 0 || result == -ERESTARTSYS || result == -EINTR) || !start_next_call(transfer, tid))
        transfer_abandon(transfer, tid);
}
