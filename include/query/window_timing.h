/* How long a window's work takes a thread that nobody has paused. */
#pragma once

#include "query/estimate.h"

/* Sets the weight and the timing doubt of the windows of one stratum, which are in order of time. */
void window_timing_weigh(const Profile *profile, WeightedWindow *windows, uint32_t count);
