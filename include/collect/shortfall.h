/* What a run's counters saw and its samples did not. It becomes rows of its own, [lost] and [unsampled], so
 * that totals and shares stay true. */
#pragma once

#include "collect/record.h"
#include "profile/profile.h"

typedef struct Shortfall Shortfall;

/* With one reading for each event, which are borrowed and may change. */
Shortfall *shortfall_new(Profile *profile, const Reading *readings, size_t count);
void shortfall_free(Shortfall *shortfall);

/* Shows it a record that has been collected. */
void shortfall_observe(Shortfall *shortfall, const Record *record);

typedef struct {
    uint64_t lost_samples;
    uint64_t off_ns; /* for which the timer's samples were off, between two sizes of stack */
    uint32_t time_ms;
} Gaps;

/* Call it when the records up to the readings have been collected. Needs the profile's lock. */
void shortfall_settle(Shortfall *shortfall, Gaps gaps);
