/* What surrounds any report: the lines on its runs, its legend, and their likes in JSON. */
#include "output/format.h"
#include "output/report_parts.h"
#include "output/text_table.h"
#include "query/advice.h"

Summary *report_summarise(const Report *report, Side side)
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
    const size_t margin = *label ? SIDE_LABEL_WIDTH : 0;
    if (line->len > 0)
        text_print_wrapped(report->style, label, margin, line->str);
    for (const SummaryLine *warning = summary->lines; warning < summary->lines + summary->line_count;
         warning++)
        if (warning->warning)
            text_print_formatted(report->style, "", margin, "%s: %s", warning->label, warning->text);
}

void report_write_rates_note(const Report *report)
{
    if (comparison_of_rates(report->comparison))
        text_print_wrapped(report->style, "", 0, FORMAT_RATES_NOTE);
}

void report_write_heading(const Report *report)
{
    g_autoptr(Summary) a = report_summarise(report, SIDE_A);
    g_autoptr(Summary) b = report_summarise(report, SIDE_B);
    if (a)
        write_run(report, a, "A:", report->request->names[SIDE_A]);
    write_run(report, b, a ? "B:" : "", report->request->names[SIDE_B]);
    g_autoptr(GArray) pairs = a ? summary_compare(a, b) : NULL;
    for (guint i = 0; pairs && i < pairs->len; i++) {
        g_autofree char *difference = format_difference(&g_array_index(pairs, SummaryPair, i));
        if (difference)
            text_print_wrapped(report->style, "", 0, difference);
    }
    if (a && !comparison_shares_events(report->comparison))
        text_print_formatted(report->style, "", 0, "The runs have no event in common.");
    report_write_rates_note(report);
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
    g_autoptr(Summary) summary = report_summarise(report, side);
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
