/* The threads that one hold is attached to, and the answer to each of their stops. */
#pragma once

#include <signal.h>
#include <sys/ptrace.h>

#include "base/clock.h"
#include "replay/tracer.h"

enum {
    SYSTEM_CALL_STOP = SIGTRAP | 0x80
};
#define STOP_POLL_NS (20 * NS_PER_US)
#define MOST_PENDING_NS (20 * NS_PER_MS)

typedef enum {
    THREAD_FREE,
    THREAD_RUNNING, /* attached */
    THREAD_STOPPED,
} HeldState;

typedef struct {
    Tracee held;
    bool may_finish_transfers;
    bool guarded;  /* its siblings are attached too */
    bool released; /* the held thread is not to be kept at a stop again */
    HeldState state;
    int stop;              /* what it is stopped at */
    GHashTable *transfers; /* under way, by thread */
} Tracees;

/* Deals with one stop or end of a thread, and says whether there was one. */
bool tracees_handle_event(Tracees *tracees, bool wait);

long tracees_restart(const Tracees *tracees, enum __ptrace_request request, pid_t tid, int signal_number);

/* For a stop that the thread would not have noticed untraced. Whether it now runs to finish a transfer. */
bool tracees_begin_transfer(Tracees *tracees, pid_t tid);

/* From any thread of the tracer. An exec waits for this if siblings are attached, and attaching to one more
 * waits for the exec. */
void tracees_reap_dead(pid_t pid);
