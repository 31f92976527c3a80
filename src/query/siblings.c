#include "query/siblings.h"

#include "base/memory.h"

enum {
    ASKED_BEFORE_SWEEP = 1024,
    LOOK_AHEAD = 24,
};

Siblings *siblings_new(uint32_t row_count, size_t node_count)
{
    Siblings *siblings = g_new(Siblings, 1);
    *siblings = (Siblings){row_count, memory_to_fill(g_new(SiblingNode, node_count)), node_count, {0}, {0}};
    row_set_init(&siblings->sweeps, sizeof(Sweep), offsetof(Sweep, asked));
    return siblings;
}

void siblings_free(Siblings *siblings)
{
    for (uint32_t position = 1; position < siblings->sweeps.count; position++)
        g_free(((Sweep *)row_set_at(&siblings->sweeps, position))->sums);
    row_set_deinit(&siblings->sweeps);
    g_free(siblings->nodes);
    g_free(siblings);
}

static Sum *sum_rows(const Siblings *siblings, const FrameTree *tree, const Series *series, bool total)
{
    Sum *sums = memory_with_huge_pages(g_new0(Sum, siblings->row_count));
    const SiblingNode *end = siblings->nodes + siblings->node_count;
    for (const SiblingNode *at = siblings->nodes; series && at < end; at++) {
        if (end - at > LOOK_AHEAD)
            __builtin_prefetch(&sums[at[LOOK_AHEAD].row], 1);
        if (total ? at->outermost : at->own)
            series_sum_cells(&sums[at->row], series, series_find(series, at->node),
                             series_find(series, total ? tree->end[at->node] : at->node + 1));
    }
    return sums;
}

void siblings_ask(const Siblings *siblings, Sweep *sweep, const FrameTree *tree, const Series *series)
{
    if (++sweep->asked > ASKED_BEFORE_SWEEP)
        sweep->sums = sum_rows(siblings, tree, series, sweep->key.total);
}

void siblings_forget_asking(const Siblings *siblings)
{
    for (uint32_t position = 1; position < siblings->sweeps.count; position++)
        ((Sweep *)row_set_at(&siblings->sweeps, position))->asked = 0;
}
