/* How much of a thread's time one sample takes. That differs severalfold between machines. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t quiet_ns;
    uint64_t waking_ns; /* of one that wakes the tracer */
} SampleCost;

/* Takes some milliseconds. Zeros if perf_event_open is refused. */
SampleCost sample_cost_measure(void);
