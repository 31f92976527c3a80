/* What cold code costs a thread after a pause. A large program keeps coming to code that it has not run
 * since, and must fetch it and learn its branches again. Its windows differ in how much of that they have, so
 * a fit of their durations to their counts tells that part from the rest. */
#pragma once

#include <stddef.h>

typedef enum {
    COST_INSTRUCTION,
    COST_L2_MISS,
    COST_COLD_CODE_LINE,
    COST_COUNT,
} Cost;

/* A window's counts, or the nanoseconds that one of each takes. */
typedef struct {
    double of[COST_COUNT];
} Costs;

/* The most that a line can cost, whether code or data. */
#define MEMORY_LATENCY_NS 100.0

/* `rates` are each window's counts per nanosecond. All zeros if there are too few to tell. */
Costs cold_code_fit(const Costs *rates, size_t count);

/* The part of a window's duration that went on cold code. */
double cold_code_share(const Costs *fit, const Costs *rate);
