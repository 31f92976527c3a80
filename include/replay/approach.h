/* Choosing the moment of a stop: a random one in the thread's own time, or in code that is owed a
 * window; and then the next instant at which the thread is surely in user mode. */
#pragma once

#include "replay/hold.h"
#include "replay/lookout.h"
#include "replay/watch.h"

typedef struct {
    pid_t tid;
    Watch *watch; /* NULL without perf */
    const Briefing *briefing;
    uint64_t sample_cost_ns;
    int cpu; /* the thread's */
    unsigned samples;
    uint64_t ip;             /* of the last sample */
    bool aimed;              /* the lookout chose the moment */
    double transfers_per_ns; /* its reads and writes, in the last of its user-mode time before the moment */
} Approach;

/* Lets the thread run for `delay_ns` of its own time, or until the lookout, which may be NULL, calls.
 * False if it slept or ended instead. */
bool approach_wait(Approach *approach, uint64_t delay_ns, Lookout *lookout);

/* On the hold's thread. True if the thread is to be stopped at once. */
bool approach_close_in(Approach *approach, Hold *hold);
