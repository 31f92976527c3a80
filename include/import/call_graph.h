/* Stacks from a call graph. Callgrind knows what each line cost and what each call cost in all, but not
 * the whole path to a cost. Each function's cost is therefore shared among the paths that lead to it, in
 * such a way that self costs stay exact and, recursion aside, so do totals and direct callers. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

typedef struct CallGraph CallGraph;

CallGraph *call_graph_new(Profile *profile);
void call_graph_free(CallGraph *graph);

/* Adds costs of the first `count` events: those of the call from here to `callee` or, if that is 0, of the
 * code itself. */
void call_graph_add(CallGraph *graph, LocationId location, FunctionId callee, const uint64_t *costs,
                    size_t count);

/* Adds the costs to the profile, as observations of these events. */
bool call_graph_observe(CallGraph *graph, const EventId *events, ContextId context, GError **error);
