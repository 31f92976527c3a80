/* --engine exact: the command runs under Valgrind's Callgrind, whose output becomes the run.
 * Callgrind models two levels, so a run of its own puts the last-level cache in the place of L2. */
#pragma once

#include "cli/plan.h"

#define FACT_ROUNDING "rounded"

/* Steps of making a plan. */
bool exact_choose_events(Plan *plan, GError **error);
bool exact_fit_geometry(Plan *plan, GError **error);

typedef struct Exact Exact;

Exact *exact_new(const Plan *plan, int group, GError **error);
/* Removes Callgrind's files too. */
void exact_free(Exact *exact);

/* What to launch. */
char *const *exact_arguments(const Exact *exact);

/* When that has ended. The caller holds the profile's lock. */
bool exact_collect(const Exact *exact, Profile *profile, RunId run, GError **error);
