/* The pieces of code whose time is weighed apart: functions, and those loops that were most of some
 * window. One function may fill an array in one loop and search it in the next. */
#pragma once

#include "profile/modelled.h"

/* Windows that one unit has this much of are alike enough to be compared with each other. */
#define PURE_SHARE 0.6

typedef struct {
    uint32_t *of_stack; /* by its innermost location; the caller frees it */
    uint32_t end;
} CodeUnits;

CodeUnits code_units_find(const Profile *profile, const ModelledEvents *events);

/* In rough cycles, which only tell where a window spent its time, and not how much. */
static inline double window_count_cost(const ModelledEvents *events, const WindowCount *count)
{
    const double instruction = 0.4, l1d_miss = 3, l2_miss = 25;
    return (double)count->value * (count->event == events->instructions             ? instruction
                                   : count->event == events->levels[LEVEL_L1D].miss ? l1d_miss
                                   : count->event == events->levels[LEVEL_L2].miss  ? l2_miss
                                                                                    : 0);
}
