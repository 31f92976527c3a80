/* Following a thread for a while after its window, to learn how fast it runs when it is not disturbed. */
#pragma once

#include "replay/lookout.h"
#include "replay/watch.h"

typedef struct {
    pid_t tid;
    uint64_t cost_ns;  /* of a sample */
    Lookout *lookout;  /* may be NULL */
    uint64_t until_ns; /* a thread can take long to recover, so reading goes on while there is nothing else to
                          do */

    Watch *watch;
    uint64_t period_ns, deadline_ns;
    unsigned taken;
    bool called_away; /* by the lookout */
    Snapshot snapshots[MOST_READINGS];
} Follow;

/* Samples are taken from now until the watch is freed. */
void follow_start(Follow *follow);

/* Reads the odometers until they tell the thread's speed in words per nanosecond; 0 if they do not. */
double follow_odometers(Follow *follow, const OdometerWatch *plan);

/* Waits for the first few snapshots, and says whether there are that many. */
bool follow_await(Follow *follow, unsigned count);
