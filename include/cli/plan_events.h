/* The part of a plan that depends on what this CPU can count. */
#pragma once

#include "cli/plan.h"

/* Sets the plan's engines, events and groups from its options, machine, access, target and frequency.
 * It tries hardware events out with `open_event`. */
bool plan_choose_events(Plan *plan, EventOpener open_event, GError **error);
