/* Choosing the moment of a stop: a random one in the thread's own time, or the start of a loop that no window
 * has seen; and then the next instant at which the thread is surely in user mode. */
#pragma once

#include "replay/hold.h"
#include "replay/watch.h"

/* The loops in which windows found the real thread. */
typedef struct {
    uint8_t bits[8 << 10];
} SeenCode;

/* Takes two samples in a row. */
void seen_code_add(SeenCode *seen, uint64_t ip, uint64_t previous_ip);

typedef struct {
    pid_t tid;
    Watch *watch; /* NULL without perf, where the moment is always now */
    int cpu;      /* the thread's */
    unsigned samples;
    double transfers_per_ns; /* its reads and writes, in the last of its user-mode time before the moment */
} Approach;

/* Lets the thread run for `delay_ns` of its own time, or until it is in a loop outside `seen` (may be NULL).
 * False if it slept or ended instead. */
bool approach_wait(Approach *approach, uint64_t delay_ns, SeenCode *seen);

/* On the hold's thread. True if the thread is to be stopped at once. */
bool approach_close_in(Approach *approach, Hold *hold);
