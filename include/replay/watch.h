/* A timer on one thread's own user-mode time. It finds a safe moment to stop the thread, and afterwards takes
 * the snapshots that time the window. */
#pragma once

#include "replay/match.h"

typedef struct Watch Watch;

typedef enum {
    WATCH_FOR_STOP,  /* its descriptor becomes ready at every sample */
    WATCH_SNAPSHOTS, /* records the thread's state, and becomes ready at the limit */
    WATCH_READINGS,  /* records the state, and becomes ready at every sample */
} WatchPurpose;

/* NULL if refused. */
Watch *watch_new(pid_t tid, WatchPurpose purpose);
void watch_free(Watch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Watch, watch_free)

/* Samples every `period_ns` from now, at most `limit` times unless that is 0. */
bool watch_start(Watch *watch, uint64_t period_ns, unsigned limit);
int watch_fd(const Watch *watch);

typedef struct {
    unsigned samples; /* since the start */
    int cpu;          /* of the last */
    /* The thread was taken off its CPU straight after the last sample and has not run since, so it is still
     * in user mode. */
    bool preempted;
    uint64_t ip; /* of the last sample */
} WatchNews;

WatchNews watch_read(Watch *watch);

/* Those taken so far; each is a period of user-mode time after the one before, less `cost_ns`. */
size_t watch_snapshots(Watch *watch, uint64_t cost_ns, Snapshot snapshots[MOST_SNAPSHOTS]);

/* Reads the odometers every `period_ns` of the thread's time, up to MOST_READINGS times. Memory is read only
 * if `in_memory`. Returns how many readings there are. */
size_t watch_odometers(pid_t tid, const Odometers *odometers, bool in_memory, uint64_t period_ns,
                       uint64_t cost_ns, OdometerReading *readings);

/* How much of a thread's time one sample takes on this machine; 0 if perf_event_open is refused. */
uint64_t watch_measure_cost(void);
