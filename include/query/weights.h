/* How much of a run's time each replayed window stands for. */
#pragma once

#include "query/estimate.h"

typedef struct Weights Weights;

/* Fills in the estimate's windows, attempts and coverage. */
Weights *weights_assign(Estimate *estimate, const Profile *profile, uint32_t from_ms, uint32_t to_ms);
void weights_free(Weights *weights);

bool weights_cover(const Weights *weights, const Profile *profile, const Observation *observation);
bool weights_leave_out(const Weights *weights, const Profile *profile, const Observation *observation);
