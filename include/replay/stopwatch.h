/* Time samples through ptrace alone, for machines that refuse perf_event_open. A thread of the tracer takes
 * them of the followed processes and all that those start. */
#pragma once

#include "replay/tracer.h"

typedef struct Stopwatch Stopwatch;

/* It holds the lock while it samples and reports. */
Stopwatch *stopwatch_start(Briefing *briefing, GMutex *lock);
/* Once hotmiss has closed the socket. */
void stopwatch_stop(Stopwatch *stopwatch);

/* The samples a second that it takes of each thread. */
unsigned stopwatch_frequency(const ReplayConfig *config);
