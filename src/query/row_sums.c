#include "query/row_sums.h"

#include "query/ranking.h"

enum {
    FEW_WINDOWS = 3 /* fewer say nothing of how a ratio varies */
};

typedef void CellVisitor(void *data, const Series *series, uint32_t first, uint32_t end);

/* Visits the ranges of cells that the row counts. A node under another of the row's is counted already. */
static inline void visit_cells(const Query *query, const Row *row, bool total, Series *series,
                               CellVisitor *visit, void *data)
{
    series_finish(series);
    uint32_t counted_end = 0;
    for (const Member *member = row->members; member < row->members + row->member_count; member++) {
        if (total ? member->node < counted_end : !member->own)
            continue;
        counted_end = total ? query->tree.end[member->node] : member->node + 1;
        const uint32_t first = series_find(series, member->node), end = series_find(series, counted_end);
        if (first < end)
            visit(data, series, first, end);
    }
}

Sum sum_row(const Query *query, const Row *row, bool total, uint32_t trial, EventId event, SeriesKind kind)
{
    Sweep *sweep =
        row && row->siblings ? siblings_sweep(row->siblings, (SweepKey){trial, event, kind, total}) : NULL;
    if (sweep && sweep->sums)
        return sweep->sums[row->position];
    SeriesEntry *entry = row && row->selection ? selection_entry(row->selection, trial, event, kind) : NULL;
    Sum sum = entry && !row->members ? entry->total : (Sum){0};
    if (entry && row->members)
        visit_cells(query, row, total, &entry->series, series_sum_cells, &sum);
    if (sweep)
        siblings_ask(row->siblings, sweep, &query->tree, entry ? &entry->series : NULL);
    for (const Row *inner = row && total ? row->first_inner : NULL; inner; inner = inner->next_inner)
        sum_add(&sum, sum_row(query, inner, true, trial, event, kind));
    return sum;
}

typedef struct {
    double *counts;
    double factor;   /* for what is added next */
    GArray *windows; /* of Ranked: those with a count */
} WindowSums;

static void add_to_windows(void *data, const Series *series, uint32_t first, uint32_t end)
{
    WindowSums *sums = data;
    for (const Cell *cell = &series->cells[first]; cell < &series->cells[end]; cell++) {
        if (sums->counts[cell->window] == 0)
            g_array_append_vals(sums->windows, &(Ranked){.key = cell->window}, 1);
        sums->counts[cell->window] += sums->factor * cell->value;
    }
}

static void sum_windows(const Query *query, const Row *row, bool total, uint32_t trial, EventId event,
                        WindowSums *sums)
{
    SeriesEntry *entry =
        row->selection ? selection_entry(row->selection, trial, event, SERIES_REPLAYED) : NULL;
    if (entry && row->members)
        visit_cells(query, row, total, &entry->series, add_to_windows, sums);
    else if (entry)
        add_to_windows(sums, &entry->series, 0, entry->series.count);
    for (const Row *inner = total ? row->first_inner : NULL; inner; inner = inner->next_inner)
        sum_windows(query, inner, true, trial, event, sums);
}

/* Takes the sums away. */
static double tally_windows(const Query *query, GArray *windows, EventId event)
{
    Tally tally = {0};
    ranked_sort((Ranked *)windows->data, windows->len);
    for (guint i = 0; i < windows->len; i++) {
        const uint32_t window = (uint32_t)g_array_index(windows, Ranked, i).key;
        tally_add(&tally, query->estimate, window, query->window_counts[window]);
        query->window_counts[window] = 0;
    }
    return tally_figure(&tally, query->estimate, event).error;
}

/* Counts of one window rise and fall together, so this error cannot be summed from those of the nodes. */
double replay_error(const Query *query, const Subject *subject, uint32_t trial, EventId event, bool any)
{
    if (!any)
        return tally_figure(&(Tally){0}, query->estimate, event).error;
    g_autoptr(GArray) windows = g_array_new(FALSE, FALSE, sizeof(Ranked));
    sum_windows(query, subject->row, subject->total, trial, event,
                &(WindowSums){query->window_counts, 1, windows});
    return tally_windows(query, windows, event);
}

/* The events that a formula is of; false unless all are plain and replayed in the only trial. */
static bool find_replayed_inputs(const Query *query, const QueryColumn *column, EventId *events)
{
    for (size_t i = 0; i < column->formula->input_count; i++) {
        const QueryColumn *input = column->event ? NULL : column_at(query, column->formula->inputs[i]);
        events[i] = input ? input->event : (EventId)column->formula->inputs[i];
        if ((input && input->formula) || !query->events[events[i]].modelled ||
            query->events[events[i]].observed)
            return false;
    }
    return column->formula->input_count > 1 && query->trial_count == 1;
}

/* Events of the same windows are far from independent: a window that weighs too much raises misses and
 * instructions alike, and leaves their ratio be. So the noise is judged from what each window adds to the
 * formula itself. The model's own doubt about the leading input comes on top. */
static double joint_error(const Query *query, const Subject *subject, const QueryColumn *column)
{
    EventId events[FORMULA_INPUT_LIMIT] = {0};
    if (!find_replayed_inputs(query, column, events))
        return NAN;
    Figure inputs[FORMULA_INPUT_LIMIT] = {0};
    for (size_t i = 0; i < column->formula->input_count; i++)
        inputs[i].value = sum_row(query, subject->row, subject->total, 0, events[i], SERIES_REPLAYED).value;
    double slopes[FORMULA_INPUT_LIMIT] = {0};
    size_t leading = 0;
    for (size_t i = 0; i < column->formula->input_count; i++) {
        slopes[i] = formula_slope(column->formula, inputs, i);
        leading = fabs(slopes[i]) > fabs(slopes[leading]) ? i : leading;
    }
    if (!isnormal(slopes[leading]) || inputs[leading].value == 0)
        return NAN;

    g_autoptr(GArray) windows = g_array_new(FALSE, FALSE, sizeof(Ranked));
    sum_windows(query, subject->row, subject->total, 0, events[leading],
                &(WindowSums){query->window_counts, 1, windows});
    const bool enough = windows->len >= FEW_WINDOWS;
    for (size_t i = 0; i < column->formula->input_count; i++)
        if (i != leading)
            sum_windows(query, subject->row, subject->total, 0, events[i],
                        &(WindowSums){query->window_counts, slopes[i] / slopes[leading], windows});
    const double noise = tally_windows(query, windows, events[leading]);
    const double doubt =
        tally_figure(&(Tally){.sum = inputs[leading].value}, query->estimate, events[leading]).error;
    return enough ? fabs(slopes[leading]) * hypot(noise, doubt) : NAN;
}

Measure with_joint_error(const Query *query, const Subject *subject, size_t column, Measure measure)
{
    if (!subject->row || !query->estimate || isnan(measure.value))
        return measure;
    KeptMeasure kept = {subject->row, ~(uint32_t)column, subject->total, true, measure};
    const uint32_t known = row_set_find(query->measures, &kept);
    if (known)
        return ((const KeptMeasure *)row_set_at(query->measures, known))->measure;
    const double error = joint_error(query, subject, column_at(query, column));
    kept.measure.error = isnan(error) ? measure.error : error;
    if (!subject->row->members || subject->total || subject->row->member_count > FEW_MEMBERS)
        row_set_add(query->measures, &kept);
    return kept.measure;
}
