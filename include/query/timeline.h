/* Every event over time, in steps fine enough to make any chart from. */
#pragma once

#include "query/query.h"

typedef struct Timeline {
    uint32_t from_ms, step_ms;
    size_t steps;
    /* By event and then by step. Event 0 is the time for which modelled events are known. */
    double sums[];
} Timeline;

static inline size_t timeline_step(const Timeline *timeline, uint32_t time_ms)
{
    return MIN((time_ms - MIN(time_ms, timeline->from_ms)) / timeline->step_ms, timeline->steps - 1);
}
