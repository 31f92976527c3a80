#include "query/siblings.h"

enum {
    ASKED_BEFORE_SWEEP = 256
};

typedef struct {
    const Series *series;
    uint32_t total;

    uint32_t asked;
    Sum *sums;
} Sweep;

Siblings *siblings_new(uint32_t row_count, size_t node_count)
{
    Siblings *siblings = g_new(Siblings, 1);
    *siblings = (Siblings){row_count, g_new(SiblingNode, node_count), node_count, {0}, 0};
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

static Sum *sweep(const Siblings *siblings, const FrameTree *tree, const Series *series, bool total)
{
    Sum *sums = g_new0(Sum, siblings->row_count);
    for (const SiblingNode *at = siblings->nodes; at < siblings->nodes + siblings->node_count; at++)
        if (total ? at->outermost : at->own)
            series_sum_cells(&sums[at->row], series, series_find(series, at->node),
                             series_find(series, total ? tree->end[at->node] : at->node + 1));
    return sums;
}

const Sum *siblings_sums(Siblings *siblings, const FrameTree *tree, const Series *series, bool total)
{
    Sweep *known = row_set_at(&siblings->sweeps, siblings->latest);
    if (known->series != series || known->total != total) {
        siblings->latest = row_set_add(&siblings->sweeps, &(Sweep){.series = series, .total = total});
        known = row_set_at(&siblings->sweeps, siblings->latest);
    }
    if (!known->sums && ++known->asked > ASKED_BEFORE_SWEEP)
        known->sums = sweep(siblings, tree, series, total);
    return known->sums;
}
