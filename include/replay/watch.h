/* A timer on one thread's own user-mode time. It finds a safe moment to stop the thread, and afterwards takes
 * the snapshots that time the window. */
#pragma once

#include "replay/match.h"

typedef struct Watch Watch;

typedef enum {
    WATCH_FOR_STOP,  /* its descriptor becomes ready at every sample */
    WATCH_SNAPSHOTS, /* records the thread's state, and becomes ready after MOST_SNAPSHOTS */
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

typedef struct {
    const Odometers *odometers;
    bool in_memory; /* false: only those in registers count */
    uint64_t period_ns, cost_ns;
    double disturbed_words_per_ns;
    unsigned readings; /* that were taken */
} OdometerWatch;

/* Reads the odometers until they tell the thread's speed in words per nanosecond; 0 if they do not. */
double watch_odometers(pid_t tid, OdometerWatch *plan);

/* How much of a thread's time one sample takes on this machine; 0 if perf_event_open is refused. */
uint64_t watch_measure_cost(void);
