#include "output/export.h"

#include <string.h>

#include "base/text.h"
#include "output/format.h"
#include "output/name_tree.h"
#include "query/ranking.h"

#define LOOK_AHEAD ((size_t)8)

/* A line's own cost, or with a callee that of the calls from it. */
typedef struct {
    FunctionId function;
    StringId file;
    uint32_t line;
    FunctionId callee;
    uint32_t is_call;
} CostLine;

typedef struct {
    ModuleId module;
    uint32_t times_entered; /* on the way to the node at hand */
    StringId file;
    bool named;
} FunctionState;

typedef struct {
    const Export *export;
    NameTree tree;
    RowSet lines, costs;
    FunctionState *functions;
    bool *files_named, *modules_named;
} Writer;

static void add_costs(const Writer *writer, double *sums, const double *costs)
{
    for (size_t i = 0; i < writer->export->column_count; i++)
        sums[i] += costs[i];
}

static void add_line(Writer *writer, const NameNode *node, const NameNode *callee, const double *costs)
{
    FunctionState *function = &writer->functions[node->function];
    const uint32_t id =
        row_set_add(&writer->lines, &(CostLine){node->function, node->file, node->line,
                                                callee ? callee->function : 0, callee != NULL});
    if (id == writer->costs.count) {
        memset(row_set_extend(&writer->costs, 1), 0, writer->costs.row_size);
        function->module = profile_function(writer->export->profile, node->function)->module;
        function->file = function->file ? function->file : node->file;
    }
    add_costs(writer, row_set_at(&writer->costs, id), costs);
}

/* A node's figures are its own on the way in, and have those of its callees added on the way out. Only the
 * outermost call of a recursive function is written, so that readers count its cost once. */
static void gather(void *data, uint32_t id, bool entering)
{
    Writer *writer = data;
    const NameNode *node = name_tree_node(&writer->tree, id);
    const double *costs = row_set_at(&writer->tree.self, id);
    FunctionState *function = &writer->functions[node->function];
    if (entering) {
        function->times_entered++;
        add_line(writer, node, NULL, costs);
        return;
    }
    if (--function->times_entered == 0 && node->parent)
        add_line(writer, name_tree_node(&writer->tree, node->parent), node, costs);
    add_costs(writer, row_set_at(&writer->tree.self, node->parent), costs);
}

/* A name is spelled out the first time only. */
static void write_name(const Writer *writer, const char *key, uint32_t id, bool *named, const StringId *name)
{
    fprintf(writer->export->stream, *named ? "%s=(%u)\n" : "%s=(%u) ", key, id + 1);
    if (*named)
        return;
    g_autofree char *printable =
        text_printable(*name ? profile_string(writer->export->profile, *name) : "???");
    fprintf(writer->export->stream, "%s\n", printable);
    *named = true;
}

static void write_file(const Writer *writer, const char *key, StringId file)
{
    write_name(writer, key, file, &writer->files_named[file], &file);
}

static void write_function(const Writer *writer, FunctionId id, bool called)
{
    const Profile *profile = writer->export->profile;
    FunctionState *function = &writer->functions[id];
    write_name(writer, called ? "cob" : "ob", function->module, &writer->modules_named[function->module],
               &profile_module(profile, function->module)->path);
    write_file(writer, called ? "cfi" : "fl", function->file);
    write_name(writer, called ? "cfn" : "fn", id, &function->named, &profile_function(profile, id)->name);
}

static void write_costs(const Writer *writer, const double *costs)
{
    for (size_t i = 0; i < writer->export->column_count; i++)
        fprintf(writer->export->stream, " %" G_GUINT64_FORMAT, export_count(costs[i]));
    fputc('\n', writer->export->stream);
}

/* `file` is the one that the reader takes lines to be in. */
static void write_line(const Writer *writer, uint32_t id, StringId *file, double *totals)
{
    const CostLine *line = row_set_at(&writer->lines, id);
    const double *costs = row_set_at(&writer->costs, id);
    const StringId wanted = line->file ? line->file : writer->functions[line->function].file;
    if (wanted != *file)
        write_file(writer, "fi", *file = wanted);
    if (line->is_call) {
        write_function(writer, line->callee, true);
        fputs("calls=1 0\n", writer->export->stream);
    }
    for (size_t i = 0; i < writer->export->column_count && !line->is_call; i++)
        totals[i] += round(costs[i]);
    fprintf(writer->export->stream, "%u", line->line);
    write_costs(writer, costs);
}

static void write_lines(const Writer *writer, double *totals)
{
    const size_t count = writer->lines.count - 1;
    const CostLine *lines = row_set_at(&writer->lines, 0);
    g_autofree Ranked *order = g_new(Ranked, count);
    for (size_t i = 0; i < count; i++)
        order[i] = (Ranked){lines[i + 1].function, i + 1};
    ranked_sort(order, count);
    StringId file = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + 2 * LOOK_AHEAD < count) {
            __builtin_prefetch(&lines[order[i + 2 * LOOK_AHEAD].value]);
            __builtin_prefetch(row_set_at(&writer->costs, (uint32_t)order[i + LOOK_AHEAD].value));
            __builtin_prefetch(&writer->functions[lines[order[i + LOOK_AHEAD].value].callee]);
        }
        if (i == 0 || order[i].key != order[i - 1].key) {
            fputc('\n', writer->export->stream);
            write_function(writer, (FunctionId)order[i].key, false);
            file = writer->functions[order[i].key].file;
        }
        write_line(writer, (uint32_t)order[i].value, &file, totals);
    }
}

static void write_header(const Export *export)
{
    const Profile *profile = export->profile;
    g_autofree char *command = text_printable(profile_string(profile, profile_run(profile, 1)->command));
    fprintf(export->stream,
            "# callgrind format\nversion: 1\ncreator: hotmiss " HOTMISS_VERSION "\ncmd: %s\n"
            "desc: Calls: not counted, and always given as 1\n",
            command);
    g_autoptr(GString) events = g_string_new(NULL);
    for (size_t i = 0; i < export->column_count; i++) {
        const Column *column = comparison_column(export->comparison, export->columns[i]);
        g_autofree char *name = g_strdelimit(text_printable(column->name), " ", '_');
        fprintf(export->stream, "desc: %s: %s%s\n", name, format_source(column->source),
                column->kind == COLUMN_TIME ? ", in nanoseconds" : "");
        g_string_append_printf(events, " %s", name);
    }
    fprintf(export->stream, "positions: line\nevents:%s\n", events->str);
}

bool export_callgrind(const Export *export)
{
    const Profile *profile = export->profile;
    g_autofree FunctionState *functions = g_new0(FunctionState, profile_end(profile, TABLE_FUNCTIONS));
    g_autofree bool *files_named = g_new0(bool, profile->strings->len);
    g_autofree bool *modules_named = g_new0(bool, profile_end(profile, TABLE_MODULES));
    g_autofree double *totals = g_new0(double, export->column_count);
    Writer writer = {
        .export = export, .functions = functions, .files_named = files_named, .modules_named = modules_named};
    name_tree_init(&writer.tree, export, true);
    row_set_init(&writer.lines, sizeof(CostLine), sizeof(CostLine));
    row_set_init(&writer.costs, writer.tree.self.row_size, 0);
    name_tree_walk(&writer.tree, gather, &writer);

    write_header(export);
    write_lines(&writer, totals);
    fputs("\ntotals:", export->stream);
    write_costs(&writer, totals);

    row_set_deinit(&writer.lines);
    row_set_deinit(&writer.costs);
    name_tree_deinit(&writer.tree);
    return !ferror(export->stream);
}
