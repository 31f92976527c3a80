/* Keeps the tables of a long run from growing without end. Once they are large, only one in every few of the
 * samples that bring a new stack or thread is kept, and it takes the others' weight. Those of known ones all
 * count as before, so totals stay exact and no row is favoured; the errors of rare ones grow. */
#pragma once

#include "collect/record.h"
#include "profile/profile.h"

typedef struct Rationing Rationing;

/* It starts when the profile is as large as so many stacks; 0 is never. The rest need the profile's lock. */
Rationing *rationing_new(Profile *profile, RunId run, uint32_t from_stacks);
void rationing_free(Rationing *rationing);

/* Whether the event's next sample may bring something new. */
bool rationing_has_room(Rationing *rationing, EventId event);
/* For one that would have, but may not. */
void rationing_leave_out(Rationing *rationing, const SampleRecord *sample);
/* For one that does: adds the weight of those that were left out. */
void rationing_admit(Rationing *rationing, Observation *observation);

/* The window, or a copy with fewer picks that lasts until the next call. */
const struct WindowRecord *rationing_window(Rationing *rationing, const struct WindowRecord *window);

/* Adds the weight that no later sample has taken. */
void rationing_finish(Rationing *rationing);
