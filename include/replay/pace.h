/* When the next window is due, so that the target loses no more than its budget. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double share;    /* of the time that the target runs */
    double extra_ns; /* to be spent early on */
    uint64_t run_ns, spent_ns;
} Pace;

/* A budget of 0 is the default. Time samples take `sampling_share` of the target's time already. */
Pace pace_new(double budget, bool launched, double sampling_share);

/* How much longer the target has to run before a window is due. */
uint64_t pace_wait_ns(const Pace *pace);
/* How long the target has to run to pay for this. */
uint64_t pace_gap_ns(const Pace *pace, uint64_t cost_ns);
/* Whether the extra is still the larger part of the budget. */
bool pace_is_early(const Pace *pace);
void pace_spend(Pace *pace, uint64_t cost_ns);
