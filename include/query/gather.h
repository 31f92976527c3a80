/* The passes over observations and windows that fill a partition's series. A row of contexts needs only their
 * totals, so a selection's samples are put at their nodes when its code is first asked for. */
#pragma once

#include "query/partition.h"

/* The totals, and all that windows counted. Of a partition that splits nothing, the rest too. */
void gather_partition(Query *query, Partition *partition);
/* The rest. */
void gather_by_node(Query *query, const Selection *selection);
/* Undoes that. */
void gather_forget(const Selection *selection);
