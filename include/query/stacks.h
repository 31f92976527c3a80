/* Every distinct stack with its figures, for exports. */
#pragma once

#include "query/query.h"

/* `values` has one for each column asked for: the stack's own estimate, 0 where it has none. The stack is
 * 0 for what was recorded without one. */
typedef void StackVisitor(void *data, StackId stack, const double *values);

/* Visits each stack in the query's scope that has a value above 0, depth first. The columns
 * are not of COLUMN_RATIO, which does not add up. */
void query_visit_stacks(Query *query, const size_t *columns, size_t column_count, StackVisitor *visit,
                        void *data);
