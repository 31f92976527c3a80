/* Time samples through ptrace alone, for machines that refuse perf_event_open. It follows the tracer's
 * descendants, which are the launched command and all that it starts. */
#pragma once

#include "replay/tracer.h"

typedef struct Stopwatch Stopwatch;

Stopwatch *stopwatch_new(Briefing *briefing);
void stopwatch_free(Stopwatch *stopwatch);

/* Samples the running threads if that is due, and returns when it next will be. */
uint64_t stopwatch_tick(Stopwatch *stopwatch);

/* How much of a thread's time one stop takes. */
uint64_t stopwatch_cost_ns(const Stopwatch *stopwatch);
