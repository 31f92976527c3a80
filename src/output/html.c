/* The data of the exported page. The scripts in page/ draw it, and never treat any of it as markup. */
#include "output/export.h"

#include <json.h>
#include <string.h>

#include "base/text.h"
#include "output/format.h"
#include "query/advice.h"
#include "query/annotate.h"
#include "query/summary.h"

enum {
    TREE_CELLS = 60000, /* figures in each of the two trees; the heaviest rows are opened first */
    TIMELINE_STEPS = 120,
    FUNCTIONS_WITH_SOURCE = 100,
};

extern const char page_before_data[], page_after_data[];

typedef struct {
    const Export *export;
    Comparison *comparison;
    Side first_side;
    json_object *names;
    GHashTable *name_places;
} Page;

/* A row whose children may still be added. */
typedef struct {
    const Pair *pair;
    json_object *row;
    double weight;
} Branch;

static json_object *new_text(const char *text)
{
    g_autofree char *printable = text_printable(text ? text : "");
    return json_object_new_string(printable);
}

static void append_number(GString *json, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (!isfinite(value))
        g_string_append(json, "null");
    else if (value == 0)
        g_string_append_c(json, '0');
    else if (fabs(value) < 0x1p62 && (value == round(value) || fabs(value) >= 1000))
        g_string_append_len(json, text, snprintf(text, sizeof text, "%lld", llround(value)));
    else
        g_string_append(json, g_ascii_formatd(text, sizeof text, "%.5g", value));
}

/* json-c writes a number's own text as it is, whatever that holds. */
static json_object *new_verbatim(const GString *json)
{
    return json_object_new_double_s(0, json->str);
}

static json_object *new_number(double value)
{
    g_autoptr(GString) json = g_string_new(NULL);
    append_number(json, value);
    return new_verbatim(json);
}

static json_object *add_array(json_object *object, const char *key)
{
    json_object *array = json_object_new_array();
    json_object_object_add(object, key, array);
    return array;
}

static json_object *append_object(json_object *array)
{
    json_object *object = json_object_new_object();
    json_object_array_add(array, object);
    return object;
}

static guint name_place(const Page *page, const char *name)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(page->name_places, name));
    if (!place) {
        json_object_array_add(page->names, new_text(name));
        place = g_hash_table_size(page->name_places) + 1;
        g_hash_table_insert(page->name_places, g_strdup(name), GUINT_TO_POINTER(place));
    }
    return place - 1;
}

static json_object *new_name(const Page *page, const char *name)
{
    return json_object_new_int64(name_place(page, name));
}

/* For each column [b, its error], and in a diff [b, its error, a, verdict]. As text, because an object for
 * each figure would take most of the export's time and memory. */
static json_object *new_cells(const Page *page, const Pair *pair, bool total)
{
    g_autoptr(GString) json = g_string_new("[");
    for (size_t i = 0; i < page->export->column_count; i++) {
        const Change change = comparison_change(page->comparison, pair, page->export->columns[i], total);
        append_number(g_string_append(json, i ? ",[" : "["), change.b.value);
        append_number(g_string_append_c(json, ','), change.b.error);
        if (page->first_side == SIDE_A) {
            append_number(g_string_append_c(json, ','), change.a.value);
            append_number(g_string_append_c(json, ','), name_place(page, format_verdict(&change)));
        }
        g_string_append_c(json, ']');
    }
    return new_verbatim(g_string_append_c(json, ']'));
}

/* The largest share that the row has of any event in either run. */
static double weight_of(const Page *page, const Pair *pair, bool total)
{
    Comparison *comparison = page->comparison;
    double weight = 0;
    for (size_t i = 0; i < page->export->column_count; i++) {
        const size_t column = page->export->columns[i];
        for (Side side = page->first_side; side < SIDE_COUNT; side++)
            if (comparison_column(comparison, column)->kind != COLUMN_RATIO)
                weight = fmax(
                    weight,
                    comparison_figure(comparison, pair, side, column, total).value /
                        comparison_figure(comparison, comparison_root(comparison), side, column, true).value);
    }
    return weight;
}

static int heavier_first(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
    const double first = ((const Branch *)a)->weight, second = ((const Branch *)b)->weight;
    return (first < second) - (first > second);
}

static size_t add_rows(const Page *page, json_object *parent, const Pair *pair, Grouping grouping,
                       GSequence *branches)
{
    const Pairs children = comparison_children(page->comparison, pair, grouping);
    json_object *rows = add_array(parent, "rows");
    for (size_t i = 0; i < children.count; i++) {
        Branch branch = {children.pairs[i], append_object(rows),
                         weight_of(page, children.pairs[i], grouping == BY_CALLEE)};
        json_object_object_add(branch.row, "name", new_name(page, branch.pair->key->name));
        json_object_object_add(branch.row, "module", new_name(page, branch.pair->key->module));
        if (grouping != BY_CALLEE)
            json_object_object_add(branch.row, "self", new_cells(page, branch.pair, false));
        if (grouping != BY_CALLER)
            json_object_object_add(branch.row, "total", new_cells(page, branch.pair, true));
        if (branch.weight > 0)
            g_sequence_insert_sorted(branches, g_memdup2(&branch, sizeof branch), heavier_first, NULL);
    }
    return children.count;
}

/* Returns the weight below which rows were left closed. */
static double open_branches(const Page *page, GSequence *branches, Grouping grouping)
{
    for (size_t cells = 0; !g_sequence_is_empty(branches);) {
        const Branch branch = *(const Branch *)g_sequence_get(g_sequence_get_begin_iter(branches));
        if (cells > TREE_CELLS)
            return branch.weight;
        g_sequence_remove(g_sequence_get_begin_iter(branches));
        cells += (add_rows(page, branch.row, branch.pair, grouping, branches) + 1) *
                 (page->export->column_count + 2);
    }
    return 0;
}

static json_object *new_source_line(const SourceLine *line)
{
    if (!line)
        return NULL;
    json_object *object = json_object_new_object();
    json_object_object_add(object, "number", json_object_new_int64(line->number));
    json_object_object_add(object, "text", new_text(line->text));
    return object;
}

static void add_source(const Page *page, const Branch *function)
{
    const char *path = page->export->source_path;
    Query *query_b = comparison_query(page->comparison, SIDE_B);
    g_autoptr(Annotation) a =
        annotation_new(page->first_side == SIDE_A ? comparison_query(page->comparison, SIDE_A) : query_b,
                       function->pair->rows[SIDE_A], path);
    g_autoptr(Annotation) b = annotation_new(query_b, function->pair->rows[SIDE_B], path);
    if (!a->has_source && !b->has_source)
        return;
    json_object_object_add(function->row, "note", new_text(b->note));
    json_object *lines = add_array(function->row, "source");
    g_autoptr(GArray) aligned = annotation_align(a, b);
    for (guint i = 0; i < aligned->len; i++) {
        const AlignedLine *line = &g_array_index(aligned, AlignedLine, i);
        const Pair pair = {.rows = {line->a ? line->a->row : NULL, line->b ? line->b->row : NULL}};
        json_object *row = append_object(lines);
        json_object_object_add(row, "file",
                               new_name(page, line->b   ? line->b->file
                                              : line->a ? line->a->file
                                                        : ""));
        json_object_object_add(row, "a", new_source_line(line->a));
        json_object_object_add(row, "b", new_source_line(line->b));
        if (pair.rows[SIDE_A] || pair.rows[SIDE_B])
            json_object_object_add(row, "total", new_cells(page, &pair, true));
    }
}

static json_object *new_tree(const Page *page, Grouping top, Grouping below)
{
    g_autoptr(GSequence) branches = g_sequence_new(g_free);
    json_object *root = json_object_new_object();
    const Pair *pair = comparison_root(page->comparison);
    json_object_object_add(root, "total", new_cells(page, pair, true));
    add_rows(page, root, pair, top, branches);
    if (top == BY_FUNCTION && page->export->with_source)
        for (int i = 0; i < MIN(g_sequence_get_length(branches), FUNCTIONS_WITH_SOURCE); i++)
            add_source(page, g_sequence_get(g_sequence_get_iter_at_pos(branches, i)));
    json_object_object_add(root, "finest", new_number(open_branches(page, branches, below)));
    return root;
}

static void add_columns(const Page *page, json_object *data)
{
    static const char *const kinds[] = {
        [COLUMN_COUNT] = "count", [COLUMN_TIME] = "time", [COLUMN_RATIO] = "ratio"};
    json_object *columns = add_array(data, "columns");
    for (size_t i = 0; i < page->export->column_count; i++) {
        const size_t index = page->export->columns[i];
        const Column *column = comparison_column(page->comparison, index);
        json_object *object = append_object(columns), *sources = add_array(object, "sources");
        json_object_object_add(object, "name", new_text(column->name));
        json_object_object_add(object, "title", new_text(column->title));
        json_object_object_add(object, "description", new_text(column->description));
        json_object_object_add(object, "kind", new_text(kinds[column->kind]));
        json_object_object_add(object, "main",
                               json_object_new_boolean(index == comparison_default_column(page->comparison)));
        for (Side side = page->first_side; side < SIDE_COUNT; side++) {
            const Column *own = comparison_side_column(page->comparison, side, index);
            json_object_array_add(sources, new_text(own ? format_source(own->source) : NULL));
        }
    }
}

static void add_run(const Page *page, json_object *run, Side side, const Summary *summary)
{
    Query *query = comparison_query(page->comparison, side);
    json_object_object_add(run, "duration", new_number((double)summary->duration_ns));
    g_autofree char *advice = advice_on_levels(query);
    json_object_object_add(run, "advice", new_text(advice));
    json_object *all = add_array(run, "series");
    for (size_t i = 0; i < page->export->column_count && summary->duration_ns > 0; i++) {
        const Column *column = comparison_side_column(page->comparison, side, page->export->columns[i]);
        json_object *series = json_object_new_array();
        json_object_array_add(all, series);
        size_t own;
        if (!column || !query_find_column(query, column->name, &own, NULL))
            continue;
        double values[TIMELINE_STEPS];
        query_series(query, own, values, TIMELINE_STEPS);
        for (size_t step = 0; step < TIMELINE_STEPS; step++)
            json_object_array_add(series, new_number(values[step]));
    }
}

static void add_runs(const Page *page, json_object *data)
{
    g_autoptr(Summary) a =
        page->first_side == SIDE_A ? summary_new(comparison_query(page->comparison, SIDE_A)) : NULL;
    g_autoptr(Summary) b = summary_new(comparison_query(page->comparison, SIDE_B));
    json_object *runs = add_array(data, "runs"), *facts = add_array(data, "facts");
    for (Side side = page->first_side; side < SIDE_COUNT; side++)
        add_run(page, append_object(runs), side, side == SIDE_A ? a : b);
    g_autoptr(GArray) pairs = summary_compare(a ? a : b, b);
    for (guint i = 0; i < pairs->len; i++) {
        const SummaryPair *pair = &g_array_index(pairs, SummaryPair, i);
        json_object *fact = append_object(facts);
        json_object_object_add(fact, "label", new_text(pair->label));
        json_object_object_add(fact, "a", new_text(a ? pair->a : NULL));
        json_object_object_add(fact, "b", new_text(pair->b));
        json_object_object_add(fact, "differs", json_object_new_boolean(pair->differs));
    }
}

/* With no "<" in it, nothing in the data can end its element. */
static void write_as_script_data(const char *json, FILE *stream)
{
    for (size_t length; *json; json += length) {
        length = strcspn(json, "<");
        fwrite(json, 1, length, stream);
        if (json[length] == '<' && ++length)
            fputs("\\u003c", stream);
    }
}

bool export_html(const Export *export)
{
    g_autoptr(GHashTable) name_places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    json_object *data = json_object_new_object();
    const Page page = {export, export->comparison, comparison_is_diff(export->comparison) ? SIDE_A : SIDE_B,
                       add_array(data, "names"), name_places};
    const Profile *profile = export->profile;
    const Run *run = profile_run(profile, 1);
    json_object_object_add(data, "title",
                           new_text(profile_string(profile, run->command ? run->command : run->engine)));
    json_object_object_add(data, "rates", json_object_new_boolean(comparison_of_rates(export->comparison)));
    add_columns(&page, data);
    json_object_object_add(data, "functions", new_tree(&page, BY_FUNCTION, BY_CALLER));
    json_object_object_add(data, "flame", new_tree(&page, BY_CALLEE, BY_CALLEE));
    add_runs(&page, data);
    fputs(page_before_data, export->stream);
    write_as_script_data(json_object_to_json_string_ext(data, JSON_C_TO_STRING_PLAIN), export->stream);
    fputs(page_after_data, export->stream);
    json_object_put(data);
    return !ferror(export->stream);
}
