/* Which contexts and stacks a query's scope lets through. */
#pragma once

#include "query/query.h"

/* Fills in `context_in_scope` and `stacks_in_scope`. */
void focus_select(Query *query);
