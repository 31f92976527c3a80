/* The CSV of VTune's hw-events report: a row for each function (or module, package...) and a column for
 * each event. */
#include "import/importer.h"

#include <csv.h>
#include <math.h>
#include <string.h>

#include "import/lines.h"

#define EVENT_PATTERN "(?:Hardware|Uncore) Event Count: *(?!Self\\b|Total\\b)"

enum {
    MOST_FIELDS = 4 * PROFILE_MAX_EVENTS
};

typedef enum {
    KEY_FUNCTION,
    KEY_MODULE,
    KEY_FILE,
    KEY_LINE,
    KEY_PROCESS,
    KEY_THREAD,
    KEY_PID,
    KEY_TID,
    KEY_COUNT,
} Key;

static const struct {
    const char *heading;
    Key key;
} key_headings[] = {
    {"Function", KEY_FUNCTION},
    {"Source Function", KEY_FUNCTION},
    {"Function / Call Stack", KEY_FUNCTION},
    {"Function Stack", KEY_FUNCTION},
    {"Source Function Stack", KEY_FUNCTION},
    {"Module", KEY_MODULE},
    {"Source File", KEY_FILE},
    {"Source Line", KEY_LINE},
    {"Process", KEY_PROCESS},
    {"Thread", KEY_THREAD},
    {"PID", KEY_PID},
    {"TID", KEY_TID},
};

typedef struct {
    EventId event; /* 0 for a column that holds none */
    double scale;
    uint64_t value, sum; /* in the row at hand, and above it */
} CountColumn;

typedef struct {
    Profile *profile;
    RunId run;
    Lines *lines;
    GPtrArray *fields; /* of the row at hand */
    GArray *columns;   /* of CountColumn; empty until the header is read */
    int key_columns[KEY_COUNT];
    GRegex *heading, *grouped_number;
    GError *error;
    size_t last_row_line;
    bool has_gaps;
} Report;

/* Moves to the header, past any title or messages, and returns its delimiter; 0 if there is none. */
static char find_header(Lines *lines)
{
    g_autoptr(GRegex) regex = g_regex_new("^.*?([^\\w\" )\\]]| (?= )) *\"? *" EVENT_PATTERN,
                                          G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    for (const char *line; (line = lines_next(lines));) {
        g_autoptr(GMatchInfo) match = NULL;
        int at;
        if (strcasestr(line, " Event Count:") && g_regex_match(regex, line, 0, &match) &&
            g_match_info_fetch_pos(match, 1, &at, NULL))
            return line[at];
    }
    return 0;
}

static bool recognise(const ImportFile *start)
{
    g_auto(Lines) lines = lines_of(start);
    return find_header(&lines) != 0;
}

static const char *field_at(const Report *report, int column)
{
    return column >= 0 && (guint)column < report->fields->len ? report->fields->pdata[column] : "";
}

static bool read_count_heading(Report *report, const char *heading, CountColumn *column, GError **error)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(report->heading, heading, 0, &match))
        return true;
    g_autofree char *name = g_match_info_fetch(match, 1), *part = g_match_info_fetch(match, 2);
    g_autofree char *unit = g_match_info_fetch(match, 3);
    const Reading known = {.run = report->run,
                           .event = profile_event_named(report->profile, name, SOURCE_IMPORTED)};
    if ((part && g_ascii_strcasecmp(part, "Total") == 0) || profile_find_reading(report->profile, &known))
        return true;
    column->scale = !unit || !*unit ? 1 : g_ascii_toupper(*unit) == 'K' ? 1e3 : 1e6;
    column->event = import_add_event(report->profile, report->run, name,
                                     (Event){.source = SOURCE_IMPORTED, .sampled_blindly = true}, error);
    return column->event != 0;
}

static bool read_header(Report *report, GError **error)
{
    g_array_set_size(report->columns, report->fields->len);
    for (int i = (int)report->fields->len; i-- > 0;)
        for (size_t k = 0; k < G_N_ELEMENTS(key_headings); k++)
            if (g_ascii_strcasecmp(field_at(report, i), key_headings[k].heading) == 0)
                report->key_columns[key_headings[k].key] = i;
    for (guint i = 0; i < report->fields->len; i++)
        if (!read_count_heading(report, report->fields->pdata[i],
                                &g_array_index(report->columns, CountColumn, i), error))
            return false;
    /* A report by package or core has only its first column to name a row by. */
    if (report->key_columns[KEY_FUNCTION] < 0 && !g_array_index(report->columns, CountColumn, 0).event)
        report->key_columns[KEY_FUNCTION] = 0;
    return true;
}

/* Plain digits, or a whole number as a spreadsheet writes it: 1,234,567 or 1.23457E+11 or 12.0. */
static bool read_count(const Report *report, const char *text, double scale, uint64_t *count)
{
    char *end;
    *count = g_ascii_strtoull(text, &end, 10);
    if (!*text || (g_ascii_isdigit(*text) && !*end && scale == 1))
        return *count < UINT64_MAX;
    const bool grouped = g_regex_match(report->grouped_number, text, 0, NULL);
    g_autoptr(GString) plain = g_string_new(NULL);
    for (const char *at = text; *at; at++)
        if (!grouped || g_ascii_isdigit(*at))
            g_string_append_c(plain, *at == ',' ? '.' : *at);
    const double value = g_ascii_strtod(plain->str, &end) * scale;
    if (!g_ascii_isdigit(*text) || *end || !(value < 0x1p64) || fabs(value - round(value)) > value * 1e-12)
        return false;
    *count = (uint64_t)round(value);
    return true;
}

static uint32_t key_number(const Report *report, Key key)
{
    return (uint32_t)g_ascii_strtoull(field_at(report, report->key_columns[key]), NULL, 10);
}

static Observation place_row(const Report *report)
{
    Profile *profile = report->profile;
    const char *keys[KEY_COUNT];
    for (Key key = 0; key < KEY_COUNT; key++)
        keys[key] = field_at(report, report->key_columns[key]);
    const ModuleId module = *keys[KEY_MODULE] ? profile_add_module(profile, keys[KEY_MODULE], NULL) : 0;
    const LocationId location = profile_add_named_location(
        profile, module, *keys[KEY_FUNCTION] ? keys[KEY_FUNCTION] : UNKNOWN_NAME,
        g_str_equal(keys[KEY_FILE], "[Unknown]") ? NULL : keys[KEY_FILE], key_number(report, KEY_LINE));
    Thread thread = {report->run, key_number(report, KEY_PID), key_number(report, KEY_TID), 0, 0};
    thread.process_name = profile_intern(profile, keys[KEY_PROCESS]);
    thread.thread_name = profile_intern(profile, keys[KEY_THREAD]);
    const Context context = {.thread = profile_put_thread(profile, &thread)};
    return (Observation){.stack = profile_put_stack(profile, &(Stack){0, location}),
                         .context = profile_put_context(profile, &context)};
}

static bool read_counts(const Report *report, GError **error)
{
    for (guint i = 0; i < report->columns->len; i++) {
        CountColumn *column = &g_array_index(report->columns, CountColumn, i);
        const char *text = field_at(report, (int)i);
        if (column->event && i >= report->fields->len)
            return lines_fail(report->lines, error, "the row is cut short, at %u of %u fields",
                              report->fields->len, report->columns->len);
        if (column->event && !read_count(report, text, column->scale, &column->value))
            return lines_fail(
                report->lines, error, "'%.40s' under %s is no count; write it in plain digits", text,
                profile_string(report->profile, profile_event(report->profile, column->event)->name));
    }
    return true;
}

/* One that somebody added in a spreadsheet, which rounds, and perhaps under some columns only. */
static bool is_sum_row(const Report *report)
{
    const char *name = field_at(report, report->key_columns[KEY_FUNCTION]);
    bool sums = !*field_at(report, report->key_columns[KEY_MODULE]) &&
                (!*name || strcasestr(name, "total") || g_ascii_strcasecmp(name, "sum") == 0);
    for (guint i = 0; sums && i < report->columns->len; i++) {
        const CountColumn *column = &g_array_index(report->columns, CountColumn, i);
        sums = !*field_at(report, (int)i) ||
               fabs((double)column->value - (double)column->sum) <= (double)column->sum * 1e-5;
    }
    return sums;
}

static bool read_row(Report *report, GError **error)
{
    guint filled = report->fields->len;
    while (filled > 0 && !*field_at(report, (int)filled - 1))
        filled--;
    if (filled <= 1) /* an empty row, or one of VTune's messages */
        return true;
    if (filled > report->columns->len)
        return lines_fail(report->lines, error, "there are %u fields under %u headings; export it with tabs",
                          filled, report->columns->len);
    if (!read_counts(report, error))
        return false;
    if (is_sum_row(report))
        return true;
    Observation observation = place_row(report);
    for (guint i = 0; i < report->columns->len; i++) {
        CountColumn *column = &g_array_index(report->columns, CountColumn, i);
        observation.event = (uint16_t)column->event;
        observation.value = column->value;
        column->sum += column->value;
        report->has_gaps |= column->event && !*field_at(report, (int)i);
        if (observation.value > 0)
            profile_put_observation(report->profile, &observation);
    }
    return true;
}

static void end_field(void *text, size_t length, void *data)
{
    Report *report = data;
    if (report->fields->len < MOST_FIELDS)
        g_ptr_array_add(report->fields, g_strstrip(g_strndup(text ? text : "", length)));
    else if (!report->error)
        (void)lines_fail(report->lines, &report->error, "there are more than %d fields, which is the limit",
                         MOST_FIELDS);
}

static bool repeats_header(const Report *report)
{
    for (guint i = 0; i < report->columns->len; i++)
        if (g_array_index(report->columns, CountColumn, i).event)
            return !g_ascii_isdigit(*field_at(report, (int)i)) &&
                   g_regex_match(report->heading, field_at(report, (int)i), 0, NULL);
    return false;
}

static void end_row(G_GNUC_UNUSED int terminator, void *data)
{
    Report *report = data;
    if (!report->error && !repeats_header(report))
        (report->columns->len ? read_row : read_header)(report, &report->error);
    g_ptr_array_set_size(report->fields, 0);
    report->last_row_line = report->lines->number;
}

static void parse(Report *report, char delimiter)
{
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_blk_size(&parser, 1 << 20);
    Lines *lines = report->lines;
    do
        csv_parse(&parser, lines->start, (size_t)(lines->at - lines->start), end_field, end_row, report);
    while (!report->error && lines_next(lines));
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(&parser, end_field, end_row, report) != 0 && !report->error)
        (void)error_fail(&report->error, "%s, line %zu: a quotation mark is never closed", lines->file->name,
                         report->last_row_line + 1);
    csv_free(&parser);
}

static bool import(Profile *profile, const ImportFile *file, GError **error)
{
    g_auto(Lines) lines = lines_of(file);
    g_autoptr(GPtrArray) fields = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) columns = g_array_new(FALSE, TRUE, sizeof(CountColumn));
    g_autoptr(GRegex) heading = g_regex_new("^" EVENT_PATTERN "(.+?)(?::(Self|Total))?(?: \\(([KM])\\))?$",
                                            G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) grouped_number =
        g_regex_new("^[1-9]\\d{0,2}([,.' ]|\xc2\xa0|\xe2\x80\xaf)\\d{3}(\\1\\d{3})*$", G_REGEX_RAW, 0, NULL);
    Report report = {.profile = profile,
                     .run = import_add_run(profile, "VTune"),
                     .lines = &lines,
                     .fields = fields,
                     .columns = columns,
                     .heading = heading,
                     .grouped_number = grouped_number};
    memset(report.key_columns, -1, sizeof report.key_columns);
    const char delimiter = find_header(&lines);
    if (delimiter == ' ')
        return error_fail(error, "%s is VTune's report as text; write it with '-format csv'", file->name);
    parse(&report, delimiter);
    if (report.has_gaps)
        profile_add_caveat(profile, report.run, "%s: some counts are empty, and were taken as 0", file->name);
    if (report.error)
        g_propagate_error(error, report.error);
    return !report.error;
}

const Importer vtune_importer = {recognise, import, .binary = false};
