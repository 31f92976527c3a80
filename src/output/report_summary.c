/* What a report says of whole runs: its heading, and the summary. */
#include "output/format.h"
#include "output/report_parts.h"
#include "output/text_table.h"
#include "query/advice.h"
#include "query/summary.h"

enum {
    LABEL_WIDTH = 16,
    SHORT_LABEL_WIDTH = 3,
};

static Summary *summarise(const Report *report, Side side)
{
    Query *query = comparison_query(report->comparison, side);
    return query ? summary_new(query) : NULL;
}

static const char *line_text(const Summary *summary, const char *label)
{
    for (size_t i = 0; i < summary->line_count; i++)
        if (strcmp(summary->lines[i].label, label) == 0)
            return summary->lines[i].text;
    return NULL;
}

static void write_run(const Report *report, const Summary *summary, const char *label, const char *name)
{
    g_autofree char *trials = summary->trials > 1 ? g_strdup_printf("%u trials", summary->trials) : NULL;
    const char *const parts[] = {name, line_text(summary, "Command"), line_text(summary, "Duration"), trials,
                                 line_text(summary, "Engine")};
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i])
            g_string_append_printf(line, "%s%s", line->len ? ", " : "", parts[i]);
    const size_t margin = *label ? SHORT_LABEL_WIDTH : 0;
    if (line->len > 0)
        text_print_wrapped(report->style, label, margin, line->str);
    for (const SummaryLine *warning = summary->lines; warning < summary->lines + summary->line_count;
         warning++)
        if (warning->warning)
            text_print_formatted(report->style, "", margin, "%s: %s", warning->label, warning->text);
}

static const char *or_none(const char *text)
{
    return *text ? text : "none";
}

static void write_rates_note(const Report *report)
{
    if (comparison_of_rates(report->comparison))
        text_print_formatted(report->style, "", 0,
                             "The runs were watched for different times, so their counts are per second.");
}

void report_write_heading(const Report *report)
{
    g_autoptr(Summary) a = summarise(report, SIDE_A);
    g_autoptr(Summary) b = summarise(report, SIDE_B);
    if (a)
        write_run(report, a, "A:", report->request->names[SIDE_A]);
    write_run(report, b, a ? "B:" : "", report->request->names[SIDE_B]);
    g_autoptr(GArray) pairs = a ? summary_compare(a, b) : NULL;
    for (guint i = 0; pairs && i < pairs->len; i++) {
        const SummaryPair *pair = &g_array_index(pairs, SummaryPair, i);
        if (pair->notable)
            text_print_formatted(report->style, "", 0, "%s differs: %s in A, %s in B", pair->label, pair->a,
                                 pair->b);
    }
    if (a && !comparison_shares_events(report->comparison))
        text_print_formatted(report->style, "", 0, "The runs have no event in common.");
    write_rates_note(report);
    if (a && report->order.total)
        text_print_formatted(report->style, "", 0, "Figures are totals, with callees.");
    fputc('\n', report->style->stream);
}

void report_write_legend(const Report *report)
{
    bool modelled = false, multiplexed = false, mixed = false;
    for (size_t i = 0; i < report->columns->len; i++) {
        const Column *a = comparison_side_column(report->comparison, SIDE_A, report_column(report, i));
        const Column *b = comparison_column(report->comparison, report_column(report, i));
        modelled |= b->source == SOURCE_MODELLED || (a && a->source == SOURCE_MODELLED);
        multiplexed |= b->multiplexed || (a && a->multiplexed);
        mixed |= a && a->source != b->source;
    }
    if (modelled)
        text_print_formatted(report->style, "~", 2, "modelled, not measured");
    if (multiplexed)
        text_print_formatted(report->style, "*", 2, "multiplexed: counted part of the time, and scaled up");
    if (mixed)
        text_print_formatted(report->style, "", 0, "Figures from different sources get no verdict.");
}

static void write_json_member(FILE *stream, const char *name, const char *text, bool first)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_autofree char *quoted_name = sheet_json_string(lower);
    g_autofree char *quoted = sheet_json_string(text);
    fprintf(stream, "%s%s: %s", first ? "" : ", ", quoted_name, quoted);
}

static void write_json_run(const Report *report, Side side, const char *key)
{
    FILE *stream = report->style->stream;
    g_autoptr(Summary) summary = summarise(report, side);
    fprintf(stream, "\"%s\": {", key);
    for (size_t i = 0; i < summary->line_count; i++)
        write_json_member(stream, summary->lines[i].label, summary->lines[i].text, i == 0);
    g_autofree char *advice = advice_on_levels(comparison_query(report->comparison, side));
    if (advice)
        write_json_member(stream, "advice", advice, summary->line_count == 0);
    fputs("},\n", stream);
}

void report_open_json(const Report *report, const char *key)
{
    FILE *stream = report->style->stream;
    if (report->style->format != REPORT_JSON)
        return;
    fputc('{', stream);
    if (comparison_is_diff(report->comparison)) {
        write_json_run(report, SIDE_A, "a");
        write_json_run(report, SIDE_B, "b");
        fprintf(stream, "\"per second\": %s,\n", comparison_of_rates(report->comparison) ? "true" : "false");
    } else {
        write_json_run(report, SIDE_B, "run");
    }
    fprintf(stream, "\"%s\": ", key);
}

void report_close_json(const Report *report)
{
    if (report->style->format == REPORT_JSON)
        fputs("}\n", report->style->stream);
}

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
    write_rates_note(report);
}

static void write_totals_text(const Report *report, const Summary *b)
{
    g_autoptr(Summary) a = summarise(report, SIDE_A);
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
        text_print_wrapped(report->style, a ? "B:" : "", a ? SHORT_LABEL_WIDTH : 0, advice);
    }
}

bool report_summary(Comparison *comparison, const ReportRequest *request, const ReportStyle *style,
                    GError **error)
{
    g_autoptr(GArray) columns = choose_columns(comparison, request->columns, true, error);
    if (!columns)
        return false;
    const Report report = {.comparison = comparison, .request = request, .style = style, .columns = columns};
    g_autoptr(Summary) summary = summarise(&report, SIDE_B);
    if (style->format == REPORT_TEXT)
        write_totals_text(&report, summary);
    else
        write_totals_sheet(&report, summary);
    return report_style_finish(style, error);
}
