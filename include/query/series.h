/* What one event added up to at each node of the frame tree. Once it is finished, the sum over any range of
 * nodes takes constant time, whatever the depth of the stacks. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "query/estimate.h"

typedef struct {
    double value;
    double variance; /* that comes of taking only some samples or picks */
} Sum;

typedef struct {
    double value;
    uint32_t node;
    union {
        float variance;
        uint32_t window; /* in a series of replayed counts: a position in the estimate */
    };
} Cell;

/* Starts as zeros, but for the first four fields. */
typedef struct {
    uint32_t node_count;
    uint32_t dense_from;      /* this many cells; later where there may be many series */
    const Estimate *estimate; /* only for replayed counts, which keep a cell for each window */
    const float *grains;      /* likewise; see EventFacts */

    Cell *cells; /* by node, once finished */
    uint32_t count, capacity;
    Sum *dense; /* by node; takes over from the cells */

    Sum *before;     /* once finished: the sum of the cells before each */
    uint32_t *index; /* the first cell at or after each node whose low bits are 0; NULL if it was dense */
    unsigned shift;
} Series;

/* Frees its memory, and leaves it as it started. */
void series_clear(Series *series);
/* Room for so many cells, in one that is empty. */
void series_reserve(Series *series, uint32_t count);
void series_make_room(Series *series);
/* Nothing may be added afterwards. Finishing again does nothing. */
void series_finish(Series *series);
/* Sets the mark of each node that has a sum. */
void series_mark_nodes(const Series *series, uint8_t *marks);

static inline Sum series_weigh(const Series *series, Cell cell)
{
    if (!series->estimate)
        return (Sum){cell.value, cell.variance};
    const double weight = series->estimate->windows[cell.window].weight;
    return (Sum){cell.value * weight, cell.value * (series->grains[cell.window] - 1) * weight * weight};
}

static inline void sum_add(Sum *sum, Sum more)
{
    sum->value += more.value;
    sum->variance += more.variance;
}

static inline void series_add(Series *series, Cell cell)
{
    if (!series->dense && series->count == series->capacity)
        series_make_room(series);
    if (series->dense) {
        series->dense[cell.node].value += cell.value;
        series->dense[cell.node].variance += cell.variance;
    } else {
        series->cells[series->count++] = cell;
    }
}

/* The first cell at or after the node, which may be one past the last. */
static inline uint32_t series_find(const Series *series, uint32_t node)
{
    if (!series->index)
        return node;
    uint32_t low = series->index[node >> series->shift], high = series->index[(node >> series->shift) + 1];
    while (series->shift > 0 && low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (series->cells[middle].node < node)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Adds the cells from `first` to below `end` to a Sum. */
static inline void series_sum_cells(void *data, const Series *series, uint32_t first, uint32_t end)
{
    Sum *sum = data;
    sum->value += series->before[end].value - series->before[first].value;
    sum->variance += series->before[end].variance - series->before[first].variance;
}
