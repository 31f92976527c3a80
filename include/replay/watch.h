/* A timer on one thread's own user-mode time. It finds a safe moment to stop the thread, and afterwards takes
 * the snapshots that time the window. */
#pragma once

#include "replay/match.h"

typedef struct Watch Watch;

typedef enum {
    WATCH_FOR_STOP,  /* its descriptor becomes ready at every sample */
    WATCH_SNAPSHOTS, /* records the thread's state, and becomes ready after MOST_SNAPSHOTS */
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
    uint64_t ip, time_ns;
    /* How long after the last sample the thread was taken off its CPU, if it has not run since; else 0. */
    uint64_t preempted_after_ns;
} WatchNews;

WatchNews watch_read(Watch *watch);

/* Those taken so far; each is a period of user-mode time after the one before, less `cost_ns`. */
unsigned watch_snapshots(Watch *watch, uint64_t cost_ns, Snapshot *snapshots, unsigned most);

/* Grows with each sample, and takes no system call. */
uint64_t watch_written(const Watch *watch);
