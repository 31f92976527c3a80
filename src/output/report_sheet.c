/* A report as CSV or JSON. */
#include <inttypes.h>

#include "output/format.h"
#include "output/report_parts.h"
#include "query/describe.h"

typedef enum {
    FIELD_NAME,
    FIELD_MODULE,
    FIELD_FILE,
    FIELD_LINE,
    FIELD_LAST_LINE,
    FIELD_DEPTH,
    FIELD_DETAIL,
    FIELD_PID,
    FIELD_TID,
    FIELD_BYTES,
    FIELD_ADDRESS,
    FIELD_PATTERN,
    FIELD_FITS,
    FIELD_STACK,
} Field;

static const struct {
    Grouping grouping;
    Field field;
    const char *heading;
} fields[] = {
    {BY_FUNCTION, FIELD_NAME, "function"},
    {BY_FUNCTION, FIELD_MODULE, "module"},
    {BY_MODULE, FIELD_NAME, "module"},
    {BY_PROCESS, FIELD_NAME, "process"},
    {BY_PROCESS, FIELD_PID, "pid"},
    {BY_THREAD, FIELD_NAME, "thread"},
    {BY_THREAD, FIELD_MODULE, "process"},
    {BY_THREAD, FIELD_PID, "pid"},
    {BY_THREAD, FIELD_TID, "tid"},
    {BY_TASK, FIELD_NAME, "task"},
    {BY_LOOP, FIELD_NAME, "loop"},
    {BY_LOOP, FIELD_MODULE, "module"},
    {BY_LOOP, FIELD_FILE, "file"},
    {BY_LOOP, FIELD_LINE, "first line"},
    {BY_LOOP, FIELD_LAST_LINE, "last line"},
    {BY_LOOP, FIELD_DETAIL, "instruction set"},
    {BY_LOOP, FIELD_DEPTH, "depth"},
    {BY_LINE, FIELD_NAME, "function"},
    {BY_LINE, FIELD_MODULE, "module"},
    {BY_LINE, FIELD_FILE, "file"},
    {BY_LINE, FIELD_LINE, "line"},
    {BY_OBJECT, FIELD_NAME, "object"},
    {BY_OBJECT, FIELD_DETAIL, "kind"},
    {BY_OBJECT, FIELD_BYTES, "bytes"},
    {BY_OBJECT, FIELD_PATTERN, "pattern"},
    {BY_OBJECT, FIELD_FITS, "fits l2"},
    {BY_HOST, FIELD_NAME, "host"},
    {BY_INSTRUCTION, FIELD_ADDRESS, "instruction"},
    {BY_INSTRUCTION, FIELD_NAME, "function"},
    {BY_INSTRUCTION, FIELD_MODULE, "module"},
    {BY_INSTRUCTION, FIELD_FILE, "file"},
    {BY_INSTRUCTION, FIELD_LINE, "line"},
    {BY_CALLER, FIELD_NAME, "caller"},
    {BY_CALLEE, FIELD_NAME, "callee"},
    {BY_STACK, FIELD_STACK, "stack"},
};

typedef struct {
    size_t depth;
    Field field;
} KeyColumn;

/* Where two levels have a key of one name, such as `module`, the inner one fills it. */
static GArray *choose_keys(const Report *report, GPtrArray *headings)
{
    GArray *keys = g_array_new(FALSE, FALSE, sizeof(KeyColumn));
    for (size_t depth = 0; depth < report->nesting.depth + report->request->stacks; depth++) {
        const Grouping grouping = depth < report->nesting.depth ? report->nesting.levels[depth] : BY_STACK;
        for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
            guint position = headings->len;
            if (fields[i].grouping != grouping)
                continue;
            if (!g_ptr_array_find_with_equal_func(headings, fields[i].heading, g_str_equal, &position))
                g_ptr_array_add(headings, g_strdup(fields[i].heading));
            g_array_set_size(keys, headings->len);
            g_array_index(keys, KeyColumn, position) = (KeyColumn){depth, fields[i].field};
        }
    }
    return keys;
}

static char *make_key_text(const Report *report, const Pair *pair, Field field)
{
    const Side side = pair_side(pair);
    const Query *query = comparison_query(report->comparison, side);
    if (field == FIELD_ADDRESS)
        return g_strdup_printf("0x%" PRIx64, pair->key->address);
    if (field != FIELD_STACK)
        return row_trait(query, pair->rows[side], field == FIELD_PATTERN ? TRAIT_PATTERN : TRAIT_FITS_L2);
    g_autoptr(GPtrArray) names = row_stack(query, pair->rows[side]);
    GString *stack = g_string_new(NULL);
    for (guint i = names->len; i-- > 0;)
        g_string_append(g_string_append(stack, names->pdata[i]), i ? ";" : "");
    return g_string_free(stack, FALSE);
}

static void write_key(const Report *report, Sheet *sheet, const Pair *pair, Field field)
{
    const RowKey *key = pair->key;
    const char *const texts[FIELD_STACK + 1] = {[FIELD_NAME] = key->name,
                                                [FIELD_MODULE] = key->module,
                                                [FIELD_FILE] = key->file,
                                                [FIELD_DETAIL] = key->detail};
    const uint64_t numbers[] = {[FIELD_LINE] = key->line,   [FIELD_LAST_LINE] = key->last_line,
                                [FIELD_DEPTH] = key->depth, [FIELD_PID] = key->pid,
                                [FIELD_TID] = key->tid,     [FIELD_BYTES] = key->bytes};
    if (texts[field]) {
        sheet_text(sheet, texts[field]);
    } else if (field < G_N_ELEMENTS(numbers)) {
        sheet_number(sheet, numbers[field] ? (double)numbers[field] : NAN);
    } else {
        g_autofree char *text = make_key_text(report, pair, field);
        sheet_text(sheet, text);
    }
}

void report_write_figure(const Report *report, Sheet *sheet, const Column *column, double value)
{
    const bool whole = column->kind != COLUMN_RATIO && !comparison_of_rates(report->comparison);
    sheet_number(sheet, whole && fabs(value) >= 1 ? round(value) : value);
}

void report_write_change(const Report *report, Sheet *sheet, const Pair *pair, size_t number)
{
    const Column *column = comparison_column(report->comparison, number);
    const Change change = comparison_change(report->comparison, pair, number, report->order.total);
    report_write_figure(report, sheet, column, change.a.value);
    report_write_figure(report, sheet, column, change.b.value);
    report_write_figure(report, sheet, column, change.delta.value);
    sheet_number(sheet, change.ratio);
    sheet_text(sheet, verdict_name(change.verdict));
}

static void write_figures(const Report *report, Sheet *sheet, const Pair *pair, size_t number)
{
    const Column *column = comparison_column(report->comparison, number);
    const Figure self = comparison_figure(report->comparison, pair, SIDE_B, number, false);
    report_write_figure(report, sheet, column, self.value);
    report_write_figure(report, sheet, column,
                        comparison_value(report->comparison, pair, SIDE_B, number, true));
    report_write_figure(report, sheet, column, self.error);
    sheet_text(sheet, format_source(column->source));
}

static void add_figure_headings(const Report *report, GPtrArray *headings)
{
    static const char *const of_run[] = {"", " total", " error", " source", NULL};
    static const char *const of_diff[] = {" a", " b", " delta", " ratio", " verdict", NULL};
    for (size_t i = 0; i < report->columns->len; i++) {
        const char *name = comparison_column(report->comparison, report_column(report, i))->name;
        for (const char *const *part = comparison_is_diff(report->comparison) ? of_diff : of_run; *part;
             part++)
            g_ptr_array_add(headings, g_strconcat(name, *part, NULL));
    }
}

typedef struct {
    const Report *report;
    const GArray *keys;
    bool with_status;
    Sheet *sheet;
} Writer;

static void write_row(void *data, const Pair *const *path, size_t depth)
{
    const Writer *writer = data;
    const Report *report = writer->report;
    const Pair *pair = path[depth];
    if (depth + 1 < report->nesting.depth + report->request->stacks)
        return;
    for (guint i = 0; i < writer->keys->len; i++) {
        const KeyColumn key = g_array_index(writer->keys, KeyColumn, i);
        write_key(report, writer->sheet, path[key.depth], key.field);
    }
    for (size_t i = 0; i < report->columns->len; i++)
        (comparison_is_diff(report->comparison) ? report_write_change : write_figures)(
            report, writer->sheet, pair, report_column(report, i));
    if (writer->with_status)
        sheet_text(writer->sheet,
                   format_presence(pair->rows[SIDE_A] && pair->rows[SIDE_B] ? SIDE_COUNT : pair_side(pair)));
}

void report_write_sheet(const Report *report)
{
    const bool with_status = comparison_is_diff(report->comparison) &&
                             (!report->request->columns || report->style->format == REPORT_JSON);
    g_autoptr(GPtrArray) headings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) keys = choose_keys(report, headings);
    add_figure_headings(report, headings);
    if (with_status)
        g_ptr_array_add(headings, g_strdup("status"));
    g_ptr_array_add(headings, NULL);

    /* The longest wait is for the outermost rows. */
    comparison_children(report->comparison, comparison_root(report->comparison), report->nesting.levels[0]);
    report_say_ready(report);
    report_open_json(report, "rows");
    Writer writer = {report, keys, with_status,
                     sheet_new(report->style, (const char *const *)headings->pdata)};
    report_visit_rows(report, write_row, &writer);
    sheet_close(writer.sheet);
    report_close_json(report);
}
