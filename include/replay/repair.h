/* Undoes what a ptrace stop does to a system call that it falls into. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/ptrace.h>
#include <sys/types.h>
#include <sys/user.h>

#define TRACE_OPTIONS (PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC)

/* A read or write that was cut short, and is being finished by further calls. */
typedef struct {
    bool under_way;
    bool inside_call;
    struct user_regs_struct original; /* its result grows with each further call */
} Transfer;

/* At any stop: makes a call that failed with EINTR start again, unless a signal's handler is about to run.
 * Says whether there was one. */
bool repair_interruption(pid_t tid);

/* If the thread has just had a transfer cut short, aims it at the rest, and says so. The thread is then to be
 * resumed with PTRACE_SYSCALL. */
bool transfer_begin(Transfer *transfer, pid_t tid);
/* At each of the stops that follow. Once the transfer is no longer under way, the registers are back. */
void transfer_step(Transfer *transfer, pid_t tid);
void transfer_abandon(Transfer *transfer, pid_t tid);
