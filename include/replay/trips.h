/* Windows on their way to hotmiss. One with odometers waits until they have been read for a while, which a
 * thread of its own does while the tracer goes on to the next. */
#pragma once

#include "replay/odometer.h"
#include "replay/tracer.h"

typedef struct Trips Trips;

typedef struct {
    Tracee thread;
    int cpu;            /* the thread's */
    uint64_t length_ns; /* about from one window to the next */
    /* For a stretch: */
    uint64_t words; /* that were counted */
    const Odometers *odometers;
    bool reads_memory; /* false if other threads may advance the words there */
    /* For a chain, whose odometer is the kernel's count of reads and writes: */
    uint64_t transfers;
} TripPlan;

/* The thread holds `lock` while it works. */
Trips *trips_start(const Briefing *briefing, GMutex *lock);
/* Sends those that are left. */
void trips_stop(Trips *trips);

/* Starts the readings for the window that is reported next. */
void trips_begin(Trips *trips, const TripPlan *plan);
/* Takes over a WindowRecord. */
void trips_report(Trips *trips, Tracee thread, uint64_t stopped_at_ns, GByteArray *window);

/* What the threads have lost, since the last call, by running slowly after their pauses. */
uint64_t trips_take_slowdown_ns(Trips *trips);
