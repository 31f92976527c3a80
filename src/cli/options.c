#include "cli/options.h"

#include <getopt.h>
#include <inttypes.h>
#include <string.h>

typedef enum {
    VALUE_NONE,
    VALUE_TEXT,
    VALUE_TEXTS, /* the option may be repeated */
    VALUE_EVENTS,
    VALUE_PIDS,
    VALUE_ENGINES,
    VALUE_UNSIGNED,
    VALUE_COUNT,
    VALUE_REAL,
} ValueKind;

typedef struct {
    const char *name;
    char letter;
    OptionSets set;
    ValueKind kind;
    size_t offset;
    const char *placeholder;
    const char *help;
    double most;
} OptionInfo;

#define AT(field) offsetof(Options, field)
#define MOST_SECONDS 4e6 /* an observation's time is 32 bits of milliseconds */

static const OptionInfo table[] = {
    {"pid", 'p', TAKES_TARGET, VALUE_PIDS, AT(record.pids), "PID[,PID]", "attach to running processes", 0},
    {"all-cpus", 'a', TAKES_TARGET, VALUE_NONE, AT(record.all_cpus), NULL, "sample the whole machine", 0},
    {"cpus", 'C', TAKES_TARGET, VALUE_TEXT, AT(record.cpus), "CPUS", "sample these CPUs, as in 0,2-3", 0},
    {"events", 'e', TAKES_TARGET, VALUE_EVENTS, AT(record.events), "EVENT[,EVENT]",
     "what to record; see hotmiss events", 0},
    {"frequency", 'F', TAKES_TARGET, VALUE_UNSIGNED, AT(record.frequency), "HZ", "samples a second (999)",
     1e5},
    {"sample-after", 'c', TAKES_TARGET, VALUE_COUNT, AT(record.sample_after), "N",
     "sample after every N events instead", 1e15},
    {"duration", 'd', TAKES_TARGET, VALUE_REAL, AT(record.duration_seconds), "SECONDS",
     "stop after this long, and end a launched command", MOST_SECONDS},
    {"delay", 0, TAKES_TARGET, VALUE_REAL, AT(record.delay_seconds), "SECONDS", "start this much later",
     MOST_SECONDS},
    {"engine", 0, TAKES_TARGET, VALUE_ENGINES, AT(record.engines), "ENGINE",
     "auto, pmu, replay, pmu,replay, timer or exact", 0},
    {"budget", 0, TAKES_TARGET, VALUE_REAL, AT(record.budget_percent), "PERCENT",
     "share of the target's time that replay may take", 100},
    {"cache", 0, TAKES_TARGET, VALUE_TEXT, AT(record.cache), "GEOMETRY",
     "caches to model, as in l1d=32K:8,l2=512K:8", 0},
    {"no-stacks", 0, TAKES_TARGET, VALUE_NONE, AT(record.no_stacks), NULL, "record no callers", 0},
    {"objects", 0, TAKES_TARGET, VALUE_NONE, AT(record.objects), NULL,
     "name heap blocks by where they were allocated", 0},
    {"repeat", 0, TAKES_TARGET, VALUE_UNSIGNED, AT(record.repeat), "N", "run the command N times", 1e4},
    {"no-multiplex", 0, TAKES_TARGET, VALUE_NONE, AT(record.no_multiplex), NULL,
     "run the command once for each group of events", 0},
    {"cold", 0, TAKES_TARGET, VALUE_NONE, AT(record.cold), NULL, "evict the CPU caches before each run", 0},
    {"ssh", 0, TAKES_REMOTE, VALUE_TEXTS, AT(record.ssh_hosts), "HOST", "record there; may be repeated", 0},
    {"deploy", 0, TAKES_REMOTE, VALUE_NONE, AT(record.deploy), NULL, "copy hotmiss to a host that lacks it",
     0},
    {"baseline", 0, TAKES_BASELINE, VALUE_TEXT, AT(record.baseline), "FILE", "compare with a saved session",
     0},
    {"output", 'o', TAKES_OUTPUT, VALUE_TEXT, AT(output), "FILE", "where to write; - is standard output", 0},
    {"by", 0, TAKES_VIEW, VALUE_TEXT, AT(table.by), "KEY[,KEY]",
     "function, module, process, thread, task, loop, line, object or host", 0},
    {"sort", 0, TAKES_VIEW, VALUE_TEXT, AT(table.sort), "COLUMN", "the column to sort by", 0},
    {"columns", 0, TAKES_VIEW, VALUE_TEXT, AT(table.columns), "A,B", "the columns to show", 0},
    {"filter", 0, TAKES_VIEW, VALUE_TEXT, AT(table.filter), "TEXT", "only rows whose name holds the text", 0},
    {"source-path", 0, TAKES_SOURCE, VALUE_TEXT, AT(table.source_path), "DIR",
     "where to look for source files", 0},
    {"metric", 0, TAKES_METRICS, VALUE_TEXTS, AT(table.metrics), "NAME=FORMULA",
     "add a column; may be repeated", 0},
    {"top", 0, TAKES_TABLE, VALUE_UNSIGNED, AT(table.top), "N", "only the first N rows", 1e9},
    {"stacks", 0, TAKES_TABLE, VALUE_NONE, AT(table.stacks), NULL, "show each row's callers", 0},
    {"summary", 0, TAKES_SUMMARY, VALUE_NONE, AT(table.summary), NULL, "whole-run totals and metrics", 0},
    {"conflicts", 0, TAKES_CONFLICTS, VALUE_NONE, AT(table.conflicts), NULL, "cache conflicts, and remedies",
     0},
    {"fail-on", 0, TAKES_FAIL_ON, VALUE_TEXTS, AT(table.fail_on), "EVENT:PERCENT",
     "exit with 1 on a rise beyond this", 0},
    {"format", 0, TAKES_FORMAT, VALUE_TEXT, AT(table.format), "FORMAT", "one of the formats above", 0},
    {"delimiter", 0, TAKES_DELIMITER, VALUE_TEXT, AT(table.delimiter), "NAME",
     "for CSV: comma, tab, semicolon or another sign", 0},
    {"event", 0, TAKES_EXPORT, VALUE_TEXT, AT(export_event), "EVENT", "the event to export", 0},
    {"with-source", 0, TAKES_EXPORT, VALUE_NONE, AT(with_source), NULL,
     "include source and the arguments of the command", 0},
    {"cpu", 0, TAKES_CPU, VALUE_TEXT, AT(cpu), "CPU", "another CPU, by name or as in GenuineIntel-6-97", 0},
};

static const struct {
    const char *name;
    Engines engines;
} engine_names[] = {
    {"auto", ENGINE_AUTO},
    {"timer", ENGINE_TIMER},
    {"pmu", ENGINE_PMU},
    {"replay", ENGINE_REPLAY},
    {"exact", ENGINE_EXACT},
    {"pmu,replay", ENGINE_PMU | ENGINE_REPLAY},
    {"replay,pmu", ENGINE_PMU | ENGINE_REPLAY},
};

enum {
    CODE_OPERAND = 1, /* as getopt returns it */
    CODE_TABLE = 256,
};

static void append_text(char ***list, const char *text, size_t length)
{
    const guint count = *list ? g_strv_length(*list) : 0;
    *list = g_renew(char *, *list, count + 2);
    (*list)[count] = g_strndup(text, length);
    (*list)[count + 1] = NULL;
}

/* A comma between slashes belongs to its event, as in cpu/event=0xd1,umask=0x10/. */
static bool add_events(char ***events, const char *text, GError **error)
{
    bool in_terms = false;
    for (const char *start = text, *at = text;; at++) {
        in_terms ^= *at == '/';
        if (*at && (*at != ',' || in_terms))
            continue;
        if (at == start)
            return error_set(error, ERROR_USAGE, "-e '%s' has an empty name; hotmiss events lists names",
                             text);
        append_text(events, start, (size_t)(at - start));
        if (!*at)
            return true;
        start = at + 1;
    }
}

static bool add_pids(GArray **pids, const char *text, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(text, ", \n", -1); /* as pidof and pgrep print them, too */
    if (!*pids)
        *pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    const guint before = (*pids)->len;
    for (char **word = words; *word; word++) {
        guint64 pid;
        if (!**word)
            continue;
        if (!g_ascii_string_to_unsigned(*word, 10, 1, INT32_MAX, &pid, NULL))
            return error_set(error, ERROR_USAGE,
                             "'%s' is no process id; give -p a number, as pgrep prints it", *word);
        g_array_append_vals(*pids, &(pid_t){(pid_t)pid}, 1);
    }
    return (*pids)->len > before || error_set(error, ERROR_USAGE, "-p is empty; give it a process id");
}

static bool set_engines(Engines *engines, const char *text, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(engine_names); i++) {
        if (g_ascii_strcasecmp(text, engine_names[i].name) == 0) {
            *engines = engine_names[i].engines;
            return true;
        }
    }
    return error_set(error, ERROR_USAGE,
                     "no engine is named '%s'; choose auto, pmu, replay, pmu,replay, timer or exact", text);
}

static bool set_number(const OptionInfo *info, void *field, const char *text, GError **error)
{
    char *end;
    const double number = g_ascii_strtod(text, &end);
    const bool whole = info->kind != VALUE_REAL, may_be_zero = info->offset == AT(record.delay_seconds);
    const bool ended =
        end != text && (!*end || (info->offset == AT(record.budget_percent) && !strcmp(end, "%")));
    if (!ended || !(number <= info->most) || number < 0 || (number == 0 && !may_be_zero) ||
        (whole && number != (double)(uint64_t)number))
        return error_set(error, ERROR_USAGE, "--%s cannot be '%s'; give a %snumber above 0 and up to %.0f",
                         info->name, text, whole ? "whole " : "", info->most);
    if (info->kind == VALUE_UNSIGNED)
        *(unsigned *)field = (unsigned)number;
    else if (info->kind == VALUE_COUNT)
        *(uint64_t *)field = (uint64_t)number;
    else
        *(double *)field = number;
    return true;
}

static bool set_option(Options *options, const OptionInfo *info, const char *text, GError **error)
{
    void *field = (char *)options + info->offset;
    switch (info->kind) {
    case VALUE_NONE:
        *(bool *)field = true;
        return true;
    case VALUE_TEXT:
        g_free(*(char **)field);
        *(char **)field = g_strdup(text);
        return true;
    case VALUE_TEXTS:
        append_text(field, text, strlen(text));
        return true;
    case VALUE_EVENTS:
        return add_events(field, text, error);
    case VALUE_PIDS:
        return add_pids(field, text, error);
    case VALUE_ENGINES:
        return set_engines(field, text, error);
    default:
        return set_number(info, field, text, error);
    }
}

static const OptionInfo *find_option(int code)
{
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        if (code == CODE_TABLE + (int)i || (code && code == table[i].letter))
            return &table[i];
    return NULL;
}

static bool take_option(Options *options, const OptionRules *rules, int code, const char *word,
                        GError **error)
{
    const char *value = optarg ? optarg : "";
    const OptionInfo *info = find_option(code == ':' || code == '?' ? optopt : code);
    if (!info)
        return error_set(error, ERROR_USAGE, "unknown option '%s'; see %s --help", word, rules->command);
    if (!(info->set & rules->takes))
        return error_set(error, ERROR_USAGE, "--%s does not apply to %s; see %s --help", info->name,
                         rules->command, rules->command);
    if (code == '?')
        return error_set(error, ERROR_USAGE, "--%s takes no value; write it alone", info->name);
    if (code == ':' || strcmp(value, "--") == 0)
        return error_set(error, ERROR_USAGE, "%s needs a value; write --%s %s", word, info->name,
                         info->placeholder);
    return set_option(options, info, value, error);
}

static void describe_to_getopt(struct option *words, GString *letters)
{
    *words++ = (struct option){"help", no_argument, NULL, 'h'};
    *words++ = (struct option){"version", no_argument, NULL, 'V'};
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        const bool valued = table[i].kind != VALUE_NONE;
        *words++ = (struct option){table[i].name, valued, NULL, CODE_TABLE + (int)i};
        if (table[i].letter)
            g_string_append_printf(letters, "%c%s", table[i].letter, valued ? ":" : "");
    }
}

bool options_parse(Options *options, OptionRequest *request, const OptionRules *rules, char **arguments,
                   GError **error)
{
    *options = (Options){.record.engines = ENGINE_AUTO};
    *request = REQUEST_RUN;
    struct option words[G_N_ELEMENTS(table) + 3] = {0};
    g_autoptr(GString) letters = g_string_new(rules->operands_are_command ? "+:hV" : "-:hV");
    describe_to_getopt(words, letters);
    const int count = (int)g_strv_length(arguments);
    char **operand = options->operands = g_new0(char *, (size_t)count + 1);
    optind = 0;
    for (int code, at = 1; (code = getopt_long(count, arguments, letters->str, words, NULL)) != -1;
         at = optind) {
        if (code == 'h' || code == 'V') {
            *request = code == 'h' ? REQUEST_HELP : REQUEST_VERSION;
            return true;
        }
        if (code == CODE_OPERAND)
            *operand++ = g_strdup(optarg);
        else if (!take_option(options, rules, code, arguments[at], error))
            return false;
    }
    if (rules->takes & TAKES_TARGET && optind == count && g_str_equal(arguments[count - 1], "--"))
        return error_set(error, ERROR_USAGE, "no command follows --; write %s -- COMMAND", rules->command);
    if (rules->takes & TAKES_TARGET && optind < count)
        options->record.command = g_strdupv(arguments + optind);
    for (int i = optind; i < count && !options->record.command; i++)
        *operand++ = g_strdup(arguments[i]);
    return true;
}

void options_clear(Options *options)
{
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        void *field = (char *)options + table[i].offset;
        if (table[i].kind == VALUE_TEXT)
            g_free(*(char **)field);
        else if (table[i].kind == VALUE_TEXTS || table[i].kind == VALUE_EVENTS)
            g_strfreev(*(char ***)field);
    }
    g_clear_pointer(&options->record.pids, g_array_unref);
    g_strfreev(options->record.command);
    g_strfreev(options->operands);
}

bool options_name_target(const RecordOptions *record)
{
    return record->command || record->pids || record->all_cpus || record->cpus;
}

char *options_describe(OptionSets sets)
{
    GString *text = g_string_new(NULL);
    for (const OptionInfo *info = table; info < table + G_N_ELEMENTS(table); info++) {
        g_autofree char *form = g_strjoin(" ", info->name, info->placeholder, NULL);
        const char letter[] = {'-', info->letter, ',', '\0'};
        if (info->set & sets)
            g_string_append_printf(text, "  %3s --%-22s %s\n", info->letter ? letter : "", form, info->help);
    }
    return g_string_free(text, FALSE);
}

static void spell(GStrvBuilder *words, const OptionInfo *info, char *value)
{
    g_autofree char *word = g_strconcat("--", info->name, value ? "=" : NULL, value, NULL);
    g_strv_builder_add(words, word);
    g_free(value);
}

static void spell_option(GStrvBuilder *words, const OptionInfo *info, const void *field)
{
    if (info->kind == VALUE_NONE && *(const bool *)field)
        spell(words, info, NULL);
    if (info->kind == VALUE_TEXT && *(char *const *)field)
        spell(words, info, g_strdup(*(char *const *)field));
    if (info->kind == VALUE_TEXTS || info->kind == VALUE_EVENTS)
        for (char **text = *(char **const *)field; text && *text; text++)
            spell(words, info, g_strdup(*text));
    const GArray *pids = info->kind == VALUE_PIDS ? *(GArray *const *)field : NULL;
    for (guint i = 0; pids && i < pids->len; i++)
        spell(words, info, g_strdup_printf("%d", g_array_index(pids, pid_t, i)));
    if (info->kind == VALUE_ENGINES && *(const Engines *)field != ENGINE_AUTO)
        spell(words, info, g_strdup(options_engine_name(*(const Engines *)field)));
    if (info->kind == VALUE_UNSIGNED && *(const unsigned *)field)
        spell(words, info, g_strdup_printf("%u", *(const unsigned *)field));
    if (info->kind == VALUE_COUNT && *(const uint64_t *)field)
        spell(words, info, g_strdup_printf("%" PRIu64, *(const uint64_t *)field));
    char real[G_ASCII_DTOSTR_BUF_SIZE];
    if (info->kind == VALUE_REAL && *(const double *)field > 0)
        spell(words, info, g_strdup(g_ascii_dtostr(real, sizeof real, *(const double *)field)));
}

void options_spell(const Options *options, OptionSets sets, GStrvBuilder *words)
{
    for (const OptionInfo *info = table; info < table + G_N_ELEMENTS(table); info++)
        if (info->set & sets)
            spell_option(words, info, (const char *)options + info->offset);
}

const char *options_engine_name(Engines engines)
{
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(engine_names) && engine_names[i].engines != engines)
        i++;
    return engine_names[i].name;
}
