/* The Callgrind format, of which Cachegrind's is a subset. */
#include "import/callgrind.h"

#include <string.h>

#include "import/call_graph.h"
#include "import/importer.h"
#include "import/lines.h"

enum {
    MAX_POSITIONS = 4
};

/* Names are compressed to "(n)" separately for each of these. */
typedef enum {
    NAME_OBJECT,
    NAME_FILE,
    NAME_FUNCTION,
    NAME_KINDS,
} NameKind;

typedef struct {
    Profile *profile;
    RunId run;
    const CallgrindSum *sums; /* NULL to keep the file's own events */
    Lines *lines;
    GHashTable *names[NAME_KINDS]; /* number to StringId */
    Thread thread;

    /* The part at hand. */
    CallGraph *graph;
    GArray *events;  /* of EventId */
    GArray *targets; /* of int, for each column: its place among the events, or -1 */
    int *places;     /* by EventId: where it is among the events, if it is */
    uint64_t *costs, *column_totals;
    size_t position_count;
    int address_position, line_position;
    uint64_t positions[MAX_POSITIONS];
    bool totals_due; /* Valgrind wrote the file, and has not closed the part yet */

    ModuleId module, callee_module;
    StringId file, function_file;
    FunctionId function, callee;
    bool in_call;
} Parser;

static bool recognise(const ImportFile *start)
{
    g_auto(Lines) lines = lines_of(start);
    for (const char *line; (line = lines_next(&lines));)
        if (g_str_has_prefix(line, "events:") && !strchr(line, ';'))
            return true;
    return false;
}

static char *skip_space(char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

/* Decimal or hexadecimal, up to a space. Moves past both. */
static bool take_number(char **text, uint64_t *number)
{
    char *at = *text;
    if (!g_ascii_isdigit(*at))
        return false;
    if (at[0] == '0' && at[1] == 'x')
        *number = g_ascii_strtoull(at, &at, 16);
    else
        for (*number = 0; g_ascii_isdigit(*at); at++)
            if (__builtin_mul_overflow(*number, 10, number) ||
                __builtin_add_overflow(*number, *at - '0', number))
                return false;
    if (*at && skip_space(at) == at)
        return false;
    *text = skip_space(at);
    return true;
}

static bool take_position(char **text, uint64_t *position)
{
    const char sign = **text;
    if (sign == '*') {
        *text = skip_space(*text + 1);
        return true;
    }
    *text += sign == '+' || sign == '-';
    uint64_t number;
    if (!take_number(text, &number))
        return false;
    *position = sign == '+' ? *position + number : sign == '-' ? *position - number : number;
    return true;
}

static FunctionId name_function(const Parser *parser, ModuleId module, StringId name)
{
    return profile_put_function(
        parser->profile, &(Function){module, name ? name : profile_intern(parser->profile, UNKNOWN_NAME)});
}

static LocationId current_location(Parser *parser)
{
    if (!parser->function)
        parser->function = name_function(parser, parser->module, 0);
    const uint64_t line = parser->line_position < 0 ? 0 : parser->positions[parser->line_position];
    const Frame frame = {parser->function, parser->file, line <= INT32_MAX ? (uint32_t)line : 0, 0};
    Location location = {.address =
                             parser->address_position < 0 ? 0 : parser->positions[parser->address_position],
                         .module = profile_function(parser->profile, parser->function)->module};
    location.variant = location.frame = profile_put_frame(parser->profile, &frame);
    return profile_put_location(parser->profile, &location);
}

/* Profilers of PHP and Python have a column for memory, which a function may give back. */
static char *leave_out_column(const Parser *parser, guint column, char *text)
{
    int *target = &g_array_index(parser->targets, int, column);
    if (*target >= 0) {
        Profile *profile = parser->profile;
        Event event = *profile_event(profile, g_array_index(parser->events, EventId, *target));
        event.internal = true;
        profile_put_event(profile, &event);
        profile_add_caveat(profile, parser->run, "%s: left out %s, which has negative costs",
                           parser->lines->file->name, profile_string(profile, event.name));
    }
    *target = -1;
    return skip_space(text + strcspn(text, " \t"));
}

static bool read_costs(Parser *parser, char *text, GError **error)
{
    if (!parser->graph)
        return lines_fail(parser->lines, error, "costs come before the line 'events:'");
    for (size_t i = 0; i < parser->position_count; i++)
        if (!take_position(&text, &parser->positions[i]))
            return lines_fail(parser->lines, error, "'%.40s' is no position", text);
    size_t filled = 0;
    for (guint column = 0; *text && column < parser->targets->len; column++) {
        uint64_t cost = 0;
        if (*text == '.' || (*text == '-' && g_ascii_isdigit(text[1]) && parser->in_call))
            text = skip_space(text + strcspn(text, " \t"));
        else if (*text == '-' && column == 0)
            return lines_fail(parser->lines, error,
                              "a cost is negative; to compare two runs, give both to "
                              "'hotmiss diff'");
        else if (*text == '-' && g_ascii_isdigit(text[1]))
            text = leave_out_column(parser, column, text);
        else if (!take_number(&text, &cost))
            return lines_fail(parser->lines, error, "'%.40s' is no cost", text);
        parser->column_totals[column] += parser->in_call ? 0 : cost;
        const int target = g_array_index(parser->targets, int, column);
        while ((int)filled <= target)
            parser->costs[filled++] = 0;
        if (target >= 0)
            parser->costs[target] += cost;
    }
    if (filled > 0)
        call_graph_add(parser->graph, current_location(parser), parser->in_call ? parser->callee : 0,
                       parser->costs, filled);
    if (parser->in_call)
        parser->callee_module = 0;
    parser->in_call = false;
    return true;
}

/* "(7) name" defines a number, and "(7)" uses it. */
static StringId read_name(Parser *parser, NameKind kind, char *text)
{
    char *end = text;
    const uint64_t number =
        text[0] == '(' && g_ascii_isdigit(text[1]) ? g_ascii_strtoull(text + 1, &end, 10) : 0;
    const bool numbered = end > text && *end == ')';
    const char *name = numbered ? skip_space(end + 1) : text;
    if (numbered && !*name)
        return GPOINTER_TO_UINT(g_hash_table_lookup(parser->names[kind], GSIZE_TO_POINTER(number)));
    const StringId id =
        kind != NAME_FUNCTION && g_str_equal(name, "???") ? 0 : profile_intern(parser->profile, name);
    if (numbered)
        g_hash_table_insert(parser->names[kind], GSIZE_TO_POINTER(number), GUINT_TO_POINTER(id));
    return id;
}

static ModuleId read_module(Parser *parser, char *text)
{
    const StringId path = read_name(parser, NAME_OBJECT, text);
    return profile_add_module(parser->profile, path ? profile_string(parser->profile, path) : "???", NULL);
}

static void read_assignment(Parser *parser, const char *key, char *value)
{
    if (g_str_equal(key, "calls")) {
        parser->in_call = true;
        if (!parser->callee)
            parser->callee = name_function(parser, parser->module, 0);
    } else if (g_str_equal(key, "cfn")) {
        parser->callee = name_function(parser, parser->callee_module ? parser->callee_module : parser->module,
                                       read_name(parser, NAME_FUNCTION, value));
    } else if (g_str_equal(key, "fn")) {
        parser->function = name_function(parser, parser->module, read_name(parser, NAME_FUNCTION, value));
        parser->file = parser->function_file;
    } else if (g_str_equal(key, "fl")) {
        parser->file = parser->function_file = read_name(parser, NAME_FILE, value);
    } else if (g_str_equal(key, "fi") || g_str_equal(key, "fe")) {
        parser->file = read_name(parser, NAME_FILE, value);
    } else if (g_str_equal(key, "ob")) {
        parser->module = read_module(parser, value);
    } else if (g_str_equal(key, "cob")) {
        parser->callee_module = read_module(parser, value);
    } else if (g_str_equal(key, "cfi") || g_str_equal(key, "cfl") || g_str_equal(key, "jfi")) {
        read_name(parser, NAME_FILE, value);
    } else if (g_str_equal(key, "jfn")) {
        read_name(parser, NAME_FUNCTION, value);
    }
}

static bool end_part(Parser *parser, GError **error)
{
    if (!parser->graph)
        return true;
    const Context context = {.thread = profile_put_thread(parser->profile, &parser->thread)};
    const bool observed = call_graph_observe(parser->graph, (const void *)parser->events->data,
                                             profile_put_context(parser->profile, &context), error);
    if (!observed)
        g_prefix_error(error, "%s: ", parser->lines->file->name);
    g_clear_pointer(&parser->graph, call_graph_free);
    return observed;
}

static const char *event_of_column(const Parser *parser, const char *column)
{
    for (const CallgrindSum *sum = parser->sums; sum && sum->name; sum++)
        for (size_t i = 0; i < G_N_ELEMENTS(sum->parts); i++)
            if (g_strcmp0(sum->parts[i], column) == 0)
                return sum->name;
    return parser->sums ? NULL : column;
}

static bool add_column(Parser *parser, const char *column, GError **error)
{
    const char *name = event_of_column(parser, column);
    int target = -1;
    if (parser->targets->len == PROFILE_MAX_EVENTS)
        return lines_fail(parser->lines, error, "there are more than %d events, which is the limit",
                          PROFILE_MAX_EVENTS);
    if (name) {
        Event details = {.source = parser->sums ? SOURCE_MODELLED : SOURCE_IMPORTED};
        const EventId known = profile_event_named(parser->profile, name, details.source);
        details.internal = profile_event(parser->profile, known)->internal; /* left out, it stays so */
        const EventId event = import_add_event(parser->profile, parser->run, name, details, error);
        if (!event)
            return false;
        target = parser->places[event];
        if (target >= (int)parser->events->len || g_array_index(parser->events, EventId, target) != event) {
            target = parser->places[event] = (int)parser->events->len;
            g_array_append_val(parser->events, event);
        }
    }
    g_array_append_val(parser->targets, target);
    return true;
}

static bool start_part(Parser *parser, char *columns, GError **error)
{
    if (!end_part(parser, error))
        return false;
    g_array_set_size(parser->events, 0);
    g_array_set_size(parser->targets, 0);
    for (const char *column; (column = strtok_r(columns, " \t", &columns));)
        if (!add_column(parser, column, error))
            return false;
    memset(parser->column_totals, 0, parser->targets->len * sizeof *parser->column_totals);
    parser->graph = call_graph_new(parser->profile);
    return true;
}

static void read_positions(Parser *parser, char *kinds)
{
    parser->position_count = 0;
    parser->address_position = parser->line_position = -1;
    for (const char *kind;
         parser->position_count < MAX_POSITIONS && (kind = strtok_r(kinds, " \t", &kinds));) {
        *(g_str_equal(kind, "line") ? &parser->line_position : &parser->address_position) =
            (int)parser->position_count++;
    }
}

static void note_damage(const Parser *parser, const char *what)
{
    g_autofree char *text = g_strdup_printf("%s %s", parser->lines->file->name, what);
    profile_set_fact(parser->profile, parser->run, FACT_DAMAGE, text);
}

static void check_totals(Parser *parser, char *text)
{
    uint64_t total;
    for (guint column = 0; column < parser->targets->len && take_number(&text, &total); column++)
        if (total != parser->column_totals[column])
            note_damage(parser, "states totals that its costs do not add up to");
    memset(parser->column_totals, 0, parser->targets->len * sizeof *parser->column_totals);
}

static void describe_run(Parser *parser, const char *key, char *value)
{
    Run run = *profile_run(parser->profile, parser->run);
    char *colon = strchr(value, ':');
    if (g_str_equal(key, "cmd")) {
        run.command = profile_intern(parser->profile, value);
    } else if (g_str_equal(key, "creator")) {
        run.engine = profile_intern(parser->profile, value);
    } else if (g_str_equal(key, "pid")) {
        run.pid = parser->thread.pid;
    } else if (g_str_equal(key, "desc") && colon && strstr(value, " cache:") && colon[1]) {
        *colon = '\0';
        profile_set_fact(parser->profile, parser->run, value, skip_space(colon + 1));
    }
    profile_put_run(parser->profile, &run);
}

static bool read_header(Parser *parser, const char *key, char *value, GError **error)
{
    if (g_str_equal(key, "events"))
        return start_part(parser, value, error);
    if (g_str_equal(key, "positions")) {
        read_positions(parser, value);
    } else if (g_str_equal(key, "totals") || g_str_equal(key, "summary")) {
        /* Callgrind's summary comes first and is loose. Cachegrind's is its last line. */
        if (parser->function && parser->totals_due && (key[0] == 't' || !parser->module)) {
            check_totals(parser, value);
            parser->totals_due = false;
        }
    } else if (g_str_equal(key, "pid")) {
        parser->thread.pid = parser->thread.tid = (uint32_t)g_ascii_strtoull(value, NULL, 10);
    } else if (g_str_equal(key, "thread")) {
        const bool in_part = parser->graph && parser->function;
        if (in_part && !end_part(parser, error))
            return false;
        if (in_part)
            parser->graph = call_graph_new(parser->profile);
        parser->thread.tid = (uint32_t)g_ascii_strtoull(value, NULL, 10);
    } else if (g_str_equal(key, "cmd")) {
        g_autofree char *program = g_strndup(value, strcspn(value, " ")),
                        *name = g_path_get_basename(program);
        parser->thread.process_name = parser->thread.thread_name = profile_intern(parser->profile, name);
    } else if (g_str_equal(key, "desc")) {
        parser->totals_due |= g_str_has_prefix(value, "I1 cache:");
    }
    if (!parser->sums)
        describe_run(parser, key, value);
    return true;
}

static bool read_line(Parser *parser, char *line, GError **error)
{
    if (g_ascii_isdigit(*line) || *line == '+' || *line == '-' || *line == '*')
        return read_costs(parser, line, error);
    char *mark = line;
    while (g_ascii_isalpha(*mark))
        mark++;
    const char kind = *mark;
    if (kind != '=' && kind != ':') /* a title may stand above the header */
        return !parser->graph || *line == '#' ||
               lines_fail(parser->lines, error, "'%.40s' is not Callgrind's format", line);
    *mark = '\0';
    if (kind == ':')
        return read_header(parser, line, skip_space(mark + 1), error);
    read_assignment(parser, line, skip_space(mark + 1));
    return true;
}

static bool read_lines(Parser *parser, GError **error)
{
    const ImportFile *file = parser->lines->file;
    for (char *line; (line = lines_next(parser->lines));) {
        const bool unfinished = parser->lines->at == file->bytes + file->length &&
                                !g_ascii_isspace(parser->lines->at[-1]) && parser->totals_due;
        if (!read_line(parser, line, unfinished ? NULL : error) && !unfinished)
            return false;
    }
    if (parser->totals_due && parser->function)
        note_damage(parser, "is cut short: it ends without its totals");
    return end_part(parser, error);
}

bool callgrind_import_into(Profile *profile, RunId run, const ImportFile *file, const CallgrindSum *sums,
                           GError **error)
{
    g_auto(Lines) lines = lines_of(file);
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(EventId));
    g_autoptr(GArray) targets = g_array_new(FALSE, FALSE, sizeof(int));
    g_autofree uint64_t *costs = g_new(uint64_t, PROFILE_MAX_EVENTS);
    g_autofree uint64_t *column_totals = g_new0(uint64_t, PROFILE_MAX_EVENTS);
    g_autofree int *places = g_new0(int, PROFILE_MAX_EVENTS + 1);
    Parser parser = {.profile = profile,
                     .run = run,
                     .sums = sums,
                     .lines = &lines,
                     .thread = {.run = run},
                     .events = events,
                     .targets = targets,
                     .places = places,
                     .costs = costs,
                     .column_totals = column_totals,
                     .position_count = 1,
                     .address_position = -1};
    for (NameKind kind = 0; kind < NAME_KINDS; kind++)
        parser.names[kind] = g_hash_table_new(NULL, NULL);
    const bool imported = read_lines(&parser, error);
    for (NameKind kind = 0; kind < NAME_KINDS; kind++)
        g_hash_table_unref(parser.names[kind]);
    g_clear_pointer(&parser.graph, call_graph_free);
    return imported;
}

static bool import(Profile *profile, const ImportFile *file, GError **error)
{
    return callgrind_import_into(profile, import_add_run(profile, "Valgrind"), file, NULL, error);
}

const Importer callgrind_importer = {recognise, import, .binary = false};
