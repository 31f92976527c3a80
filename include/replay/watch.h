/* A timer on one thread's own user-mode time. It finds a safe moment to stop the thread, and afterwards takes
 * the snapshots that time the window. */
#pragma once

#include "replay/hold.h"
#include "replay/match.h"

typedef struct Watch Watch;

/* Samples every `period_ns` from now, at most `limit` times. With `snapshots` it records the thread's state
 * and its descriptor becomes ready at the limit; without, at every sample. NULL if refused. */
Watch *watch_new(pid_t tid, bool snapshots);
void watch_free(Watch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Watch, watch_free)

bool watch_start(Watch *watch, uint64_t period_ns, unsigned limit);
int watch_fd(const Watch *watch);

typedef struct {
    unsigned samples; /* since the start */
    int cpu;          /* of the last */
    /* The thread was taken off its CPU straight after the last sample and has not run since, so it is still
     * in user mode. */
    bool preempted;
} WatchNews;

WatchNews watch_read(Watch *watch);

/* Those taken so far; each is a period of user-mode time after the one before, less `cost_ns`. */
size_t watch_snapshots(Watch *watch, uint64_t cost_ns, Snapshot snapshots[MOST_SNAPSHOTS]);

/* How much of a thread's time one sample takes on this machine; 0 if perf_event_open is refused. */
uint64_t watch_measure_cost(void);
