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

/* Which sums of the rows. */
typedef struct {
    uint32_t trial, event, kind, total;
} SweepKey;

typedef struct {
    SweepKey key;

    uint32_t asked;
    Sum *sums; /* by row; NULL until more rows have asked than a screen holds */
} Sweep;

enum {
    RECENT_SWEEPS = 64
};

typedef struct {
    uint32_t row_count;
    SiblingNode *nodes; /* by node */
    size_t node_count;
    RowSet sweeps;
    uint32_t recent[RECENT_SWEEPS]; /* positions among the sweeps, by a quicker hash */
} Siblings;

/* The caller fills in the nodes. */
Siblings *siblings_new(uint32_t row_count, size_t node_count);
void siblings_free(Siblings *siblings);

/* Valid until the next call. */
static inline Sweep *siblings_sweep(Siblings *siblings, SweepKey key)
{
    uint32_t *recent =
        &siblings->recent[(((key.trial * 5 + key.event) * 7 + key.kind) * 2 + key.total) % RECENT_SWEEPS];
    const SweepKey *known = &((const Sweep *)siblings->sweeps.rows)[*recent].key;
    if (!*recent || known->trial != key.trial || known->event != key.event || known->kind != key.kind ||
        known->total != key.total)
        *recent = row_set_add(&siblings->sweeps, &(Sweep){.key = key});
    return (Sweep *)siblings->sweeps.rows + *recent;
}

/* Notes that a row has asked for sums that the sweep lacks, and works them out once many have. The series may
 * be NULL, for zeros. */
void siblings_ask(const Siblings *siblings, Sweep *sweep, const FrameTree *tree, const Series *series);
void siblings_forget_asking(const Siblings *siblings);
