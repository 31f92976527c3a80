#include "query/series.h"

#include "base/memory.h"
#include "query/ranking.h"

void series_clear(Series *series)
{
    g_free(series->cells);
    g_free(series->dense);
    g_free(series->before);
    g_free(series->index);
    *series = (Series){.node_count = series->node_count,
                       .dense_from = series->dense_from,
                       .estimate = series->estimate,
                       .grains = series->grains};
}

void series_reserve(Series *series, uint32_t count)
{
    if (series->estimate || count <= series->dense_from) {
        series->capacity = count;
        series->cells = memory_with_huge_pages(g_renew(Cell, series->cells, count));
    } else {
        series->dense = memory_to_fill(g_new0(Sum, series->node_count + (size_t)1));
    }
}

void series_make_room(Series *series)
{
    series_reserve(series, series->capacity * 2 + 4);
    if (!series->dense)
        return;
    for (uint32_t i = 0; i < series->count; i++) {
        const Cell *cell = &series->cells[i];
        series->dense[cell->node].value += cell->value;
        series->dense[cell->node].variance += cell->variance;
    }
    g_clear_pointer(&series->cells, g_free);
    series->count = 0;
}

/* In place, and with every node for a cell, so that it needs no index. */
static void finish_dense(Series *series)
{
    series->count = series->node_count;
    series->before = g_steal_pointer(&series->dense);
    Sum sum = {0};
    for (uint32_t node = 0; node <= series->node_count; node++) {
        const Sum own = series->before[node];
        series->before[node] = sum;
        sum_add(&sum, own);
    }
}

static void sort_cells(Series *series)
{
    g_autofree Ranked *order = g_new(Ranked, series->count);
    for (uint32_t i = 0; i < series->count; i++)
        order[i] = (Ranked){series->cells[i].node, i};
    ranked_sort(order, series->count);

    Cell *sorted = g_new(Cell, series->count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < series->count; i++) {
        const Cell *cell = &series->cells[order[i].value];
        if (series->estimate || count == 0 || sorted[count - 1].node != cell->node) {
            sorted[count++] = *cell;
        } else {
            sorted[count - 1].value += cell->value;
            sorted[count - 1].variance += cell->variance;
        }
    }
    g_free(series->cells);
    series->cells = g_renew(Cell, sorted, count);
    series->capacity = series->count = count;
}

static void build_index(Series *series)
{
    while (series->node_count >> series->shift > series->count * UINT64_C(4))
        series->shift++;
    const uint32_t entries = (series->node_count >> series->shift) + 2;
    series->index = g_new0(uint32_t, entries);
    for (uint32_t i = 0; i < series->count; i++)
        series->index[(series->cells[i].node >> series->shift) + 1]++;
    for (uint32_t entry = 1; entry < entries; entry++)
        series->index[entry] += series->index[entry - 1];
}

void series_finish(Series *series)
{
    if (series->before)
        return;
    if (series->dense) {
        finish_dense(series);
        return;
    }
    sort_cells(series);
    build_index(series);

    series->before = g_new(Sum, series->count + (size_t)1);
    Sum sum = series->before[0] = (Sum){0};
    for (uint32_t i = 0; i < series->count; i++) {
        sum_add(&sum, series_weigh(series, series->cells[i]));
        series->before[i + 1] = sum;
    }
}

void series_mark_nodes(const Series *series, uint8_t *marks)
{
    if (series->cells) {
        for (uint32_t i = 0; i < series->count; i++)
            marks[series->cells[i].node] = true;
        return;
    }
    for (uint32_t node = 0; node < series->node_count; node++)
        marks[node] |= series->dense ? series->dense[node].value != 0
                                     : series->before[node + 1].value != series->before[node].value;
}
