/* Which rows and columns a report has. */
#include "output/report_parts.h"

enum {
    TERMINAL_ROWS = 30, /* without --top, so that the first rows stay in sight */
    TEXT_STACKS = 5,
};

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

static void add_stacks(Report *report, const Pair *pair)
{
    g_autoptr(GPtrArray) stacks =
        comparison_sorted_children(report->comparison, pair, BY_STACK, report->order);
    const guint limit = report->style->format == REPORT_TEXT ? TEXT_STACKS : stacks->len,
                before = report->rows->len;
    for (guint i = 0; i < stacks->len && report->rows->len - before < limit; i++)
        if (is_wanted(report, stacks->pdata[i], BY_STACK))
            g_array_append_vals(report->rows,
                                &(ReportRow){stacks->pdata[i], (uint32_t)report->nesting.depth, true}, 1);
}

/* A row is kept if the filter finds it, a row that it is part of, or one of its own parts. */
static void add_rows(Report *report, const Pair *parent, uint32_t depth, bool found)
{
    g_autoptr(GPtrArray) pairs =
        comparison_sorted_children(report->comparison, parent, report->nesting.levels[depth], report->order);
    const bool innermost = depth + 1 == report->nesting.depth;
    unsigned kept = 0;
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = pairs->pdata[i];
        if (!is_wanted(report, pair, report->nesting.levels[depth]))
            continue;
        const bool matches = found || row_matches(pair->key, report->request->filter);
        if (report->top && kept == report->top) {
            if (depth > 0 || report->request->top)
                break;
            report->left_out += matches;
            continue;
        }
        const guint before = report->rows->len;
        g_array_append_vals(report->rows, &(ReportRow){pair, depth, innermost && !report->request->stacks},
                            1);
        if (!innermost)
            add_rows(report, pair, depth + 1, matches);
        else if (matches && report->request->stacks)
            add_stacks(report, pair);
        if (matches || report->rows->len > before + 1)
            kept++;
        else
            g_array_set_size(report->rows, before);
    }
}

static bool has_column(const GArray *columns, size_t column)
{
    for (guint i = 0; i < columns->len; i++)
        if (g_array_index(columns, size_t, i) == column)
            return true;
    return false;
}

/* Text always shows what it is sorted by, and of a diff, where each event takes five columns, little else. */
static void settle_text_columns(Report *report)
{
    const Comparison *comparison = report->comparison;
    if (comparison_is_diff(comparison)) {
        g_array_set_size(report->columns, 0);
        g_array_append_val(report->columns, report->order.column);
        if (report->order.column != 0 && comparison_column(comparison, 0)->kind == COLUMN_TIME)
            g_array_append_vals(report->columns, &(size_t){0}, 1);
    } else if (!has_column(report->columns, report->order.column)) {
        g_array_append_val(report->columns, report->order.column);
    }
}

static bool choose(Report *report, GError **error)
{
    const ReportRequest *request = report->request;
    const bool text = report->style->format == REPORT_TEXT;
    if (comparison_column_count(report->comparison) == 0)
        return error_fail(error, "the recording holds no events");
    if (!choose_nesting(request->by, &report->nesting, error) ||
        !choose_order(report->comparison, request->sort, &report->order, error))
        return false;
    report->columns = choose_columns(report->comparison, request->columns, !text, error);
    if (!report->columns)
        return false;
    if (request->columns && !request->sort && !has_column(report->columns, report->order.column))
        report->order.column = report_column(report, 0);
    if (text && !request->columns)
        settle_text_columns(report);
    report->top = request->top || !text || !report->style->width ? request->top : TERMINAL_ROWS;
    return true;
}

bool report_table(Comparison *comparison, const ReportRequest *request, const ReportStyle *style,
                  GError **error)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(ReportRow));
    Report report = {.comparison = comparison, .request = request, .style = style, .rows = rows};
    if (!choose(&report, error))
        return false;
    add_rows(&report, comparison_root(comparison), 0, false);
    if (request->ready)
        request->ready(request->ready_data);
    if (style->format == REPORT_TEXT)
        report_write_text(&report);
    else
        report_write_sheet(&report);
    g_array_unref(report.columns);
    return report_style_finish(style, error);
}
