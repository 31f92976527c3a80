/* Which rows a report has. Those under a row are forgotten once they are written, so that a nested report
 * takes the memory of its largest part. */
#include "output/report_parts.h"

enum {
    TEXT_STACKS = 5
};

typedef struct {
    const Report *report;
    ReportVisitor *visit;
    void *data;
    const Pair *path[NESTING_LIMIT + 1];
    size_t visited_depth; /* so many of the path have been visited */
    size_t left_out;
} Walk;

static bool has_own_figure(const Report *report, const Pair *pair, size_t column)
{
    for (Side side = SIDE_A; side < SIDE_COUNT; side++)
        if (pair->rows[side] && comparison_value(report->comparison, pair, side, column, false) > 0)
            return true;
    return false;
}

/* Mere callers would fill a text with rows of zeros, so it has them only when asked. */
static bool is_wanted(const Report *report, const Pair *pair, Grouping grouping)
{
    const bool text = report->style->format == REPORT_TEXT;
    if (grouping == BY_STACK && text)
        return has_own_figure(report, pair, report->order.column);
    if (grouping != BY_STACK &&
        (!text || report->order.total || report->request->filter || grouping == BY_TASK ||
         grouping == BY_LOOP || grouping == BY_CALLER || grouping == BY_CALLEE))
        return true;
    for (size_t i = 0; !pair->only_calls && i < report->columns->len; i++)
        if (has_own_figure(report, pair, report_column(report, i)))
            return true;
    return false;
}

/* The row at this depth of the path, after those around it that were not yet known to be kept. */
static void keep_row(Walk *walk, size_t depth)
{
    for (; walk->visited_depth <= depth; walk->visited_depth++)
        walk->visit(walk->data, walk->path, walk->visited_depth);
}

static void enter_row(Walk *walk, const Pair *pair, size_t depth)
{
    walk->path[depth] = pair;
    walk->visited_depth = MIN(walk->visited_depth, depth);
}

static void walk_stacks(Walk *walk, const Pair *parent)
{
    const Report *report = walk->report;
    g_autoptr(GPtrArray) stacks =
        comparison_sorted_children(report->comparison, parent, BY_STACK, report->order);
    guint room = report->style->format == REPORT_TEXT ? TEXT_STACKS : stacks->len;
    for (guint i = 0; i < stacks->len && room > 0; i++) {
        if (!is_wanted(report, stacks->pdata[i], BY_STACK))
            continue;
        enter_row(walk, stacks->pdata[i], report->nesting.depth);
        keep_row(walk, report->nesting.depth);
        room--;
    }
}

/* A row is kept if the filter finds it, a row that it is part of, or one of its own parts. */
static void walk_rows(Walk *walk, const Pair *parent, size_t depth, bool found)
{
    const Report *report = walk->report;
    const Grouping grouping = report->nesting.levels[depth];
    g_autoptr(GPtrArray) pairs =
        comparison_sorted_children(report->comparison, parent, grouping, report->order);
    unsigned kept = 0;
    for (guint i = 0; i < pairs->len && !ferror(report->style->stream); i++) {
        const Pair *pair = pairs->pdata[i];
        if (!is_wanted(report, pair, grouping))
            continue;
        const bool matches = found || row_matches(pair->key, report->request->filter);
        if (report->top && kept == report->top) {
            if (depth > 0 || report->request->top)
                break;
            walk->left_out += matches;
            continue;
        }
        const ComparisonMark mark = comparison_mark(report->comparison);
        enter_row(walk, pair, depth);
        if (matches)
            keep_row(walk, depth);
        if (depth + 1 < report->nesting.depth)
            walk_rows(walk, pair, depth + 1, matches);
        else if (matches && report->request->stacks)
            walk_stacks(walk, pair);
        kept += walk->visited_depth > depth;
        comparison_forget_since(report->comparison, &mark, pair);
    }
}

size_t report_visit_rows(const Report *report, ReportVisitor *visit, void *data)
{
    Walk walk = {.report = report, .visit = visit, .data = data};
    walk_rows(&walk, comparison_root(report->comparison), 0, false);
    return walk.left_out;
}
