#include "query/siblings.h"

enum {
    ASKED_BEFORE_SWEEP = 256
};

typedef struct {
    const Series *series;
    bool total;
    uint32_t asked;
    Sum *sums;
} Sweep;

Siblings *siblings_new(uint32_t row_count, size_t node_count)
{
    Siblings *siblings = g_new(Siblings, 1);
    *siblings = (Siblings){row_count, g_new(SiblingNode, node_count), node_count,
                           g_array_new(FALSE, FALSE, sizeof(Sweep))};
    return siblings;
}

void siblings_free(Siblings *siblings)
{
    for (guint i = 0; i < siblings->sweeps->len; i++)
        g_free(g_array_index(siblings->sweeps, Sweep, i).sums);
    g_array_unref(siblings->sweeps);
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
    for (guint i = siblings->sweeps->len; i-- > 0;) {
        Sweep *known = &g_array_index(siblings->sweeps, Sweep, i);
        if (known->series != series || known->total != total)
            continue;
        if (!known->sums && ++known->asked > ASKED_BEFORE_SWEEP)
            known->sums = sweep(siblings, tree, series, total);
        return known->sums;
    }
    g_array_append_vals(siblings->sweeps, &(Sweep){series, total, 1, NULL}, 1);
    return NULL;
}
