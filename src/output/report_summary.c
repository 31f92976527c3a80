/* The summary: whole-run totals and metrics. */
#include "output/format.h"
#include "output/report_parts.h"
#include "output/text_table.h"
#include "query/advice.h"

enum {
    LABEL_WIDTH = 16
};

static void write_totals_sheet(const Report *report, const Summary *summary)
{
    const bool diff = comparison_is_diff(report->comparison), repeated = summary->trials > 1;
    const char *const of_run[] = {"event", "total", "error", "source", "samples", repeated ? "spread" : NULL,
                                  NULL};
    const char *const of_diff[] = {"event", "a", "b", "delta", "ratio", "verdict", NULL};
    report_open_json(report, "totals");
    Sheet *sheet = sheet_new(report->style, diff ? of_diff : of_run);
    for (size_t i = 0; i < report->columns->len; i++) {
        const size_t number = report_column(report, i);
        const Column *column = comparison_column(report->comparison, number);
        /* Another tool's recording is summed up as that tool would: by its events. */
        if (column->builtin && column->source == SOURCE_IMPORTED && !report->request->columns)
            continue;
        sheet_text(sheet, column->name);
        if (diff) {
            report_write_change(report, sheet, NULL, number);
            continue;
        }
        const SummaryTotal *total = &summary->totals[number];
        report_write_figure(report, sheet, column, total->figure.value);
        report_write_figure(report, sheet, column, total->figure.error);
        sheet_text(sheet, format_source(column->source));
        sheet_number(sheet, column->samples || (!column->metric && column->source != SOURCE_MODELLED)
                                ? (double)column->samples
                                : NAN);
        if (repeated)
            report_write_figure(report, sheet, column, total->spread);
    }
    sheet_close(sheet);
    report_close_json(report);
}

static void add_total_columns(TextTable *table, bool diff, bool repeated)
{
    text_table_column(table, "Event", TEXT_NAME, 0, NULL);
    const char *const of_run[] = {repeated ? "Mean" : "Total", "+/-", "Spread", "Samples"};
    const char *const of_diff[] = {"A", "B", "Change", "Ratio"};
    for (unsigned i = 0; i < G_N_ELEMENTS(of_run); i++)
        text_table_column(table, diff ? of_diff[i] : of_run[i], TEXT_RIGHT, diff ? 0 : i, NULL);
    text_table_column(table, diff ? "Verdict" : "Source", TEXT_LEFT, 0, NULL);
}

static void add_total(TextTable *table, const SummaryTotal *total)
{
    const Column *column = total->column;
    const bool exact =
        column->kind == COLUMN_COUNT && column->source != SOURCE_MODELLED && total->figure.error == 0;
    g_autofree char *digits = exact ? g_strdup_printf("%'.0f", total->figure.value) : NULL;
    g_autofree char *source =
        g_strconcat(format_source(column->source), total->flagged ? ", worth a look" : "", NULL);
    text_table_cell(table, digits ? digits : format_marked(column, total->figure.value).text);
    text_table_cell(table, format_error(total->figure).text);
    text_table_cell(table, isnan(total->spread) ? "" : format_value(column, total->spread).text);
    text_table_cell(table, column->samples ? format_count((double)column->samples).text : "");
    text_table_cell(table, source);
}

static void add_total_change(const Report *report, TextTable *table, size_t number)
{
    const Column *column = comparison_column(report->comparison, number);
    const Column *of_a = comparison_side_column(report->comparison, SIDE_A, number);
    const Change change = comparison_change(report->comparison, NULL, number, true);
    text_table_cell(table, format_marked(of_a ? of_a : column, change.a.value).text);
    text_table_cell(table, format_marked(column, change.b.value).text);
    text_table_cell(table, format_delta(column, change.delta.value).text);
    text_table_cell(table, format_ratio(change.ratio).text);
    text_table_cell(table, verdict_name(change.verdict));
}

static const char *or_none(const char *text)
{
    return *text ? text : "none";
}

static void write_both_lines(const Report *report, const Summary *a, const Summary *b)
{
    g_autoptr(GArray) pairs = summary_compare(a, b);
    for (guint i = 0; i < pairs->len; i++) {
        const SummaryPair *pair = &g_array_index(pairs, SummaryPair, i);
        if (strcmp(pair->a, pair->b) == 0) {
            text_print_formatted(report->style, pair->label, LABEL_WIDTH, "%s", pair->a);
        } else {
            text_print_formatted(report->style, pair->label, LABEL_WIDTH, "A: %s", or_none(pair->a));
            text_print_formatted(report->style, pair->differs ? "  differs" : "", LABEL_WIDTH, "B: %s",
                                 or_none(pair->b));
        }
    }
    report_write_rates_note(report);
}

static void write_totals_text(const Report *report, const Summary *b)
{
    g_autoptr(Summary) a = report_summarise(report, SIDE_A);
    if (a)
        write_both_lines(report, a, b);
    for (size_t i = 0; !a && i < b->line_count; i++)
        text_print_formatted(report->style, b->lines[i].label, LABEL_WIDTH, "%s", b->lines[i].text);
    fputc('\n', report->style->stream);

    g_autoptr(TextTable) table = text_table_new(report->style);
    add_total_columns(table, a, b->trials > 1);
    for (size_t i = 0; i < report->columns->len; i++) {
        const size_t number = report_column(report, i);
        const Column *column = comparison_column(report->comparison, number);
        g_autofree char *name = g_strconcat(column->name, column->multiplexed ? "*" : "", NULL);
        text_table_cell(table, name);
        if (a)
            add_total_change(report, table, number);
        else
            add_total(table, &b->totals[number]);
    }
    text_table_print(table);
    report_write_legend(report);
    g_autofree char *advice = advice_on_levels(comparison_query(report->comparison, SIDE_B));
    if (advice) {
        fputc('\n', report->style->stream);
        text_print_wrapped(report->style, a ? "B:" : "", a ? SIDE_LABEL_WIDTH : 0, advice);
    }
}

bool report_summary(Comparison *comparison, const ReportRequest *request, const ReportStyle *style,
                    GError **error)
{
    g_autoptr(GArray) columns = choose_columns(comparison, request->columns, true, error);
    if (!columns)
        return false;
    const Report report = {.comparison = comparison, .request = request, .style = style, .columns = columns};
    g_autoptr(Summary) summary = report_summarise(&report, SIDE_B);
    if (style->format == REPORT_TEXT)
        write_totals_text(&report, summary);
    else
        write_totals_sheet(&report, summary);
    return report_style_finish(style, error);
}
