/* The sums of many rows at once. One row's nodes lie scattered over the tree, so sorting 100,000 rows one by
 * one would miss the cache at every node; a single sweep in the order of the nodes does not. */
#pragma once

#include "query/frame_tree.h"
#include "query/series.h"

typedef struct {
    uint32_t node;
    uint32_t row : 30;
    bool own : 1;       /* counts in the row's self */
    bool outermost : 1; /* under no other node of the row, so it counts in its total */
} SiblingNode;

typedef struct {
    uint32_t row_count;
    SiblingNode *nodes; /* by node */
    size_t node_count;
    RowSet sweeps;
    uint32_t latest; /* of the sweeps */
} Siblings;

/* The caller fills in the nodes. */
Siblings *siblings_new(uint32_t row_count, size_t node_count);
void siblings_free(Siblings *siblings);

/* The sum of each row; NULL until more rows have asked than a screen holds. */
const Sum *siblings_sums(Siblings *siblings, const FrameTree *tree, const Series *series, bool total);
