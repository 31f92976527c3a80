/* Which columns a report has, and which writer gets it. */
#include "output/report_parts.h"

enum {
    TERMINAL_ROWS = 30, /* without --top, so that the first rows stay in sight */
};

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

void report_say_ready(const Report *report)
{
    if (report->request->ready)
        report->request->ready(report->request->ready_data);
}

bool report_table(Comparison *comparison, const ReportRequest *request, const ReportStyle *style,
                  GError **error)
{
    Report report = {.comparison = comparison, .request = request, .style = style};
    if (!choose(&report, error))
        return false;
    if (style->format == REPORT_TEXT)
        report_write_text(&report);
    else
        report_write_sheet(&report);
    g_array_unref(report.columns);
    return report_style_finish(style, error);
}
