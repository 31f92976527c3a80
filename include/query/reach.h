/* Which nodes of the frame tree a selection has anything at or under. */
#pragma once

#include "query/partition.h"

typedef struct {
    uint32_t node : 31;
    bool own : 1; /* something was seen there, and not only under it */
} ReachedNode;

/* An array of ReachedNode, rising. From now on the selection's series are known by node. */
const GArray *reach_of_selection(Query *query, Selection *selection);
/* Of Ranked: each node with each selection that reaches it, whose number is doubled, plus 1 for `own`. */
const GArray *reach_of_partition(Query *query, Partition *partition);
/* Gives back the memory that reach_of_selection() took, unless the whole partition needs it. */
void reach_forget(Selection *selection);
