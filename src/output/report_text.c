/* A report as a table for people. */
#include <inttypes.h>

#include "output/format.h"
#include "output/report_parts.h"
#include "output/text_table.h"
#include "query/describe.h"

/* The order in which columns give way on a narrow terminal, last first. */
enum {
    NEEDED,
    DROP_FIRST_EVENT,
    DROP_ERROR,
    DROP_MODULE,
    DROP_SHARE,
    DROP_EVENTS, /* plus the event's position */
    DROP_TOTAL = 1 << 20,
};

typedef struct {
    const Report *report;
    TextTable *table;
    double whole; /* of the column that is sorted by */
    size_t row_count;
} Writer;

static bool is_sorted_by(const Report *report, size_t position)
{
    return report_column(report, position) == report->order.column;
}

static bool has_extras(const Report *report, size_t position)
{
    return is_sorted_by(report, position) &&
           comparison_column(report->comparison, report->order.column)->kind != COLUMN_RATIO;
}

static void add_key_columns(const Writer *writer)
{
    const Nesting *nesting = &writer->report->nesting;
    g_autoptr(GString) title = g_string_new(NULL);
    for (size_t depth = 0; depth < nesting->depth; depth++)
        g_string_append_printf(title, "%s%s", depth ? " / " : "", grouping_name(nesting->levels[depth]));
    *title->str = g_ascii_toupper(*title->str);
    const Grouping innermost = nesting->levels[nesting->depth - 1];
    const bool has_place = innermost == BY_LINE || innermost == BY_INSTRUCTION;
    if (has_place && nesting->depth == 1)
        g_string_assign(title, "Function");
    text_table_column(writer->table, title->str, TEXT_NAME, NEEDED, NULL);
    text_table_column(writer->table, has_place ? "Line" : "Details", TEXT_LEFT, NEEDED, NULL);
    text_table_column(writer->table, innermost == BY_THREAD ? "Process" : "Module", TEXT_LEFT,
                      innermost == BY_FUNCTION ? DROP_MODULE : DROP_TOTAL, NULL);
}

static void add_change_columns(const Writer *writer, size_t number, unsigned dispensable)
{
    const Comparison *comparison = writer->report->comparison;
    for (Side side = SIDE_A; side < SIDE_COUNT; side++) {
        const Column *column = comparison_side_column(comparison, side, number);
        column = column ? column : comparison_column(comparison, number);
        g_autofree char *title = format_title(column);
        const bool rate = comparison_of_rates(comparison) && column->kind != COLUMN_RATIO;
        g_autofree char *sided = side == SIDE_A ? g_strconcat(title, rate ? "/s A" : " A", NULL)
                                                : g_strdup(column->source == SOURCE_MODELLED ? "~B" : "B");
        text_table_column(writer->table, sided, TEXT_RIGHT, dispensable,
                          side == SIDE_A ? column->name : NULL);
    }
    text_table_column(writer->table, "Change", TEXT_RIGHT, dispensable, NULL);
    text_table_column(writer->table, "Ratio", TEXT_RIGHT, dispensable, NULL);
    text_table_column(writer->table, "Verdict", TEXT_LEFT, dispensable, NULL);
}

static void add_figure_columns(const Writer *writer, size_t position)
{
    const Report *report = writer->report;
    const Column *column = comparison_column(report->comparison, report_column(report, position));
    const unsigned dispensable = is_sorted_by(report, position) ? NEEDED
                                 : position == 0                ? DROP_FIRST_EVENT
                                                                : DROP_EVENTS + (unsigned)position;
    if (comparison_is_diff(report->comparison)) {
        add_change_columns(writer, report_column(report, position), dispensable);
        return;
    }
    g_autofree char *title = format_title(column);
    text_table_column(writer->table, title, TEXT_RIGHT, dispensable, column->name);
    if (is_sorted_by(report, position))
        text_table_column(writer->table, "+/-", TEXT_RIGHT, DROP_ERROR, NULL);
    if (has_extras(report, position)) {
        text_table_column(writer->table, "Share", TEXT_RIGHT,
                          report->request->columns ? DROP_TOTAL : DROP_SHARE, NULL);
        text_table_column(writer->table, "Total", TEXT_RIGHT, report->order.total ? NEEDED : DROP_TOTAL,
                          NULL);
    }
}

static char *describe_place(const Report *report, const Pair *pair)
{
    const RowKey *key = pair->key;
    const Side side = pair_side(pair);
    if (key->grouping != BY_LINE && key->grouping != BY_INSTRUCTION)
        return row_describe(comparison_query(report->comparison, side), pair->rows[side]);
    g_autofree char *line = format_place(key->file, key->line);
    return key->grouping == BY_LINE ? g_steal_pointer(&line)
                                    : g_strdup_printf("0x%" PRIx64 " %s", key->address, line);
}

static void add_change_cells(const Writer *writer, const Pair *pair, size_t number)
{
    const Column *column = comparison_column(writer->report->comparison, number);
    const Change change =
        comparison_change(writer->report->comparison, pair, number, writer->report->order.total);
    text_table_cell(writer->table, format_value(column, change.a.value).text);
    text_table_cell(writer->table, format_value(column, change.b.value).text);
    text_table_cell(writer->table, format_delta(column, change.delta.value).text);
    text_table_cell(writer->table, format_ratio(change.ratio).text);
    text_table_cell(writer->table, format_verdict(&change));
}

static void add_figure_cells(const Writer *writer, const Pair *pair, size_t position)
{
    const Report *report = writer->report;
    const size_t number = report_column(report, position);
    const Column *column = comparison_column(report->comparison, number);
    const bool sorted_by = is_sorted_by(report, position);
    const Figure self =
        sorted_by || column->threshold > 0
            ? comparison_figure(report->comparison, pair, SIDE_B, number, false)
            : (Figure){comparison_value(report->comparison, pair, SIDE_B, number, false), NAN};
    const bool flagged = column_flags(column, self);
    g_autofree char *marked = flagged ? g_strconcat("!", format_value(column, self.value).text, NULL) : NULL;
    text_table_cell(writer->table, marked ? marked : format_value(column, self.value).text);
    if (sorted_by)
        text_table_cell(writer->table, format_error(self).text);
    if (has_extras(report, position)) {
        text_table_cell(writer->table, format_share(self.value / writer->whole).text);
        text_table_cell(
            writer->table,
            format_share(comparison_value(report->comparison, pair, SIDE_B, number, true) / writer->whole)
                .text);
    }
}

static void add_row(const Writer *writer, const Pair *pair, size_t depth)
{
    const Report *report = writer->report;
    const bool whole = pair == comparison_root(report->comparison);
    g_autofree char *name =
        g_strdup_printf("%*s%s", 2 * (int)depth, "", whole ? "[whole run]" : pair->key->name);
    g_autofree char *place = describe_place(report, pair);
    text_table_cell(writer->table, name);
    text_table_cell(writer->table, place);
    text_table_cell(writer->table, pair->key->module);
    for (size_t i = 0; i < report->columns->len; i++) {
        if (comparison_is_diff(report->comparison))
            add_change_cells(writer, pair, report_column(report, i));
        else
            add_figure_cells(writer, pair, i);
    }
}

enum {
    CALLER_WIDTH = 40
};

static void add_stack(const Writer *writer, const Pair *pair, size_t depth, const Pair *above)
{
    const Report *report = writer->report;
    const Column *column = comparison_column(report->comparison, report->order.column);
    const Change change = comparison_change(report->comparison, pair, report->order.column, false);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%*s", 2 * (int)depth, "");
    if (comparison_is_diff(report->comparison))
        g_string_append_printf(line, "%6s to", format_marked(column, change.a.value).text);
    g_string_append_printf(line, " %6s ", format_marked(column, change.b.value).text);

    const Side side = pair_side(pair);
    g_autoptr(GPtrArray) names = row_stack(comparison_query(report->comparison, side), pair->rows[side]);
    g_auto(GStrv) shortened = shorten_row_names((const char *const *)names->pdata, names->len,
                                                report->style->width ? CALLER_WIDTH : 2 * CALLER_WIDTH);
    const bool named_above = strcmp(names->pdata[0], above->key->name) == 0;
    if (named_above && names->len == 1)
        g_string_append(line, " (no caller)");
    for (guint i = named_above; i < names->len; i++)
        g_string_append_printf(line, " %s%s", i ? "<- " : "", shortened[i]);
    text_table_remark(writer->table, line->str);
}

static void visit_row(void *data, const Pair *const *path, size_t depth)
{
    Writer *writer = data;
    writer->row_count++;
    if (depth == writer->report->nesting.depth)
        add_stack(writer, path[depth], depth, path[depth - 1]);
    else
        add_row(writer, path[depth], depth);
}

void report_write_text(const Report *report)
{
    g_autoptr(TextTable) table = text_table_new(report->style);
    const Pair *root = comparison_root(report->comparison);
    Writer writer = {.report = report,
                     .table = table,
                     .whole = comparison_value(report->comparison, root, SIDE_B, report->order.column, true)};
    add_key_columns(&writer);
    for (size_t i = 0; i < report->columns->len; i++)
        add_figure_columns(&writer, i);
    const size_t left_out = report_visit_rows(report, visit_row, &writer);
    add_row(&writer, root, 0);

    report_say_ready(report);
    report_write_heading(report);
    if (writer.row_count == 0) {
        text_print_wrapped(report->style, "", 0,
                           report->request->filter ? "No row matches the filter."
                                                   : "No sample of these columns was recorded.");
        return;
    }
    text_table_print(table);
    if (left_out > 0)
        text_print_formatted(report->style, "", 0, "%zu more; --top N shows N rows.", left_out);
    report_write_legend(report);
    if (text_table_showed_mark(table, '!'))
        text_print_wrapped(report->style, "!", 2, "over its threshold, and worth a look");
}
