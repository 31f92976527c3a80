/* The tracer: the small process that stops threads, outside job control, so that a stop is finished
 * whatever happens to hotmiss. This is what the two say to each other. */
#pragma once

#include <stdatomic.h>

#include "replay/replay.h"

#define TRACER_NAME "hotmiss-tracer"

enum {
    TRACER_SOCKET_FD = 3, /* carries Reports up; its closing ends the tracer */
    TRACER_BRIEFING_FD = 4,
    SIGHTING_COUNT = 4096,
    MOST_FOLLOWED = 256,
};

typedef struct {
    pid_t pid, tid;
} Tracee;

/* A sample of user-mode time. */
typedef struct {
    Tracee thread;
    uint64_t time_ns, period_ns;
    Registers registers;
} Sighting;

/* Shared memory that hotmiss writes without ever waiting, and the tracer reads when it likes. */
typedef struct {
    ReplayConfig config;
    _Atomic uint32_t followed_count;
    _Atomic pid_t followed[MOST_FOLLOWED];
    _Atomic uint64_t busy_ns;        /* all time that was sampled */
    _Atomic uint64_t sighting_count; /* the newest sighting is the one before this position */
    Sighting sightings[SIGHTING_COUNT];
} Briefing;

/* Followed by a WindowRecord, or for a sample by its stack. */
typedef struct {
    uint64_t kind; /* RecordKind */
    uint64_t time_ns;
    Tracee thread;
    uint64_t period;
    bool in_kernel;
    Registers registers;
} Report;

/* Notes that a thread was seen running. One thread at a time calls it. */
static inline void briefing_sight(Briefing *briefing, const Sighting *sighting, bool in_kernel)
{
    briefing->busy_ns += sighting->period_ns;
    if (in_kernel)
        return;
    briefing->sightings[briefing->sighting_count % SIGHTING_COUNT] = *sighting;
    briefing->sighting_count++;
}

/* The tracer's main(). */
int tracer_run(void);
