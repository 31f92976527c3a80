#include "cli/commands.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/output_file.h"
#include "cli/load.h"
#include "cli/output_name.h"
#include "cli/progress.h"
#include "output/export.h"
#include "query/choices.h"

typedef struct {
    const char *name;
    bool (*write)(const Export *export);
    bool is_page; /* it shows a diff, means and metrics */
    bool is_binary;
    bool one_event; /* and no place to say where its figures come from */
} Format;

static const Format formats[] = {
    {"folded", export_folded, .one_event = true},
    {"callgrind", export_callgrind, .is_page = false},
    {"pprof", export_pprof, .is_binary = true},
    {"html", export_html, .is_page = true},
};

typedef struct {
    Profile *profile;
    Query *query;
} Opened;

static void opened_clear(Opened *opened)
{
    g_clear_pointer(&opened->query, query_free);
    profile_free(opened->profile);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Opened, opened_clear)

/* Exports get passed around, and arguments may hold secrets. */
static void drop_arguments(Profile *profile)
{
    for (RunId id = 1; id < profile_end(profile, TABLE_RUNS); id++) {
        Run run = *profile_run(profile, id);
        const char *command = profile_string(profile, run.command);
        if (run.target == TARGET_MACHINE)
            continue;
        run.command = profile_intern_bytes(profile, command, strcspn(command, " \t"));
        profile_put_run(profile, &run);
    }
}

static bool open_run(Opened *opened, const char *path, const Options *options, GError **error)
{
    opened->profile =
        load_files((const char *const[]){path, NULL}, options->with_source ? LOAD_ALL : LOAD_NAMES, error);
    if (!opened->profile)
        return false;
    if (!options->with_source)
        drop_arguments(opened->profile);
    opened->query =
        query_new(opened->profile, &(Scope){0}, (const char *const *)options->table.metrics, error);
    return opened->query != NULL;
}

/* Those that were asked for, or else all that the format can hold, with the default one first. */
static GArray *pick_columns(Comparison *comparison, const Format *format, const char *asked, GError **error)
{
    g_autoptr(GArray) offered = choose_columns(comparison, asked, !format->is_page, error);
    g_autoptr(GArray) picked = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (guint i = 0; offered && i < offered->len; i++) {
        const size_t index = g_array_index(offered, size_t, i);
        const Column *column = comparison_column(comparison, index);
        const bool known =
            figure_known(comparison_figure(comparison, comparison_root(comparison), SIDE_B, index, true));
        if (format->is_page || (known && column->kind != COLUMN_RATIO)) {
            const bool leads = !asked && !format->is_page && index == comparison_default_column(comparison);
            g_array_insert_val(picked, leads ? 0 : picked->len, index);
        } else if (asked) {
            (void)error_set(error, ERROR_USAGE, "%s %s; choose another event", column->name,
                            column->kind == COLUMN_RATIO ? "is a ratio, which does not add up over stacks"
                                                         : "is not known for this run");
            return NULL;
        }
    }
    if (offered && picked->len == 0)
        (void)error_fail(error, "the recording has no figures to export");
    else if (offered && asked && format->one_event && picked->len > 1)
        (void)error_set(error, ERROR_USAGE, "%s stacks hold one event; give --event a single name",
                        format->name);
    else if (offered)
        return g_steal_pointer(&picked);
    return NULL;
}

static bool write_export(Export *export, const Format *format, const char *path, GError **error)
{
    const int fd = path ? output_file_create(path, error) : dup(STDOUT_FILENO);
    if (fd < 0 && path)
        return false;
    export->stream = fdopen(fd, "w");
    Progress *progress = isatty(fd) ? NULL : progress_new("exporting", 0);
    bool written = export->stream && format->write(export);
    int cause = errno;
    if (export->stream && fclose(export->stream) != 0) {
        written = false;
        cause = errno;
    }
    g_clear_pointer(&progress, progress_free);
    if (written || cause == EPIPE)
        return true;
    if (path)
        output_file_discard(path);
    errno = cause;
    return output_file_fail(path ? path : "the export", error);
}

static bool run_export(const Options *options, const Format *format, GError **error)
{
    const bool diff = options->operands[1] != NULL;
    g_autofree char *path = NULL;
    if (options->output && !g_str_equal(options->output, "-") &&
        !(path = output_name_expand(options->output, getpid(), error)))
        return false;
    if (diff && !format->is_page)
        return error_set(error, ERROR_USAGE,
                         "only --format html compares two files; to add them up, use 'hotmiss merge' first");
    if (format->is_binary && !path && isatty(STDOUT_FILENO))
        return error_set(error, ERROR_USAGE, "%s is not text for a terminal; name a file with -o",
                         format->name);
    g_auto(Opened) a = {0}, b = {0};
    if ((diff && !open_run(&a, options->operands[0], options, error)) ||
        !open_run(&b, options->operands[diff], options, error))
        return false;
    g_autoptr(Comparison) comparison = comparison_new(a.query, b.query);
    g_autoptr(GArray) columns = pick_columns(comparison, format, options->export_event, error);
    if (!columns)
        return false;
    Export export = {.comparison = comparison,
                     .profile = b.profile,
                     .columns = (const void *)columns->data,
                     .column_count = format->one_event ? 1 : columns->len,
                     .with_source = options->with_source,
                     .source_path = options->table.source_path};
    const Column *first = comparison_column(comparison, export.columns[0]);
    if (format->one_event && (first->source == SOURCE_MODELLED || columns->len > 1)) {
        command_say("the counts are of %s%s%s", first->name,
                    first->source == SOURCE_MODELLED ? ", which is modelled" : "",
                    columns->len > 1 ? "; --event chooses another" : "");
    }
    return write_export(&export, format, path, error);
}

int command_export(const Options *options, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_strcmp0(options->table.format, formats[i].name) == 0)
            return run_export(options, &formats[i], error) ? 0 : ERROR_FAILED;
    (void)error_set(error, ERROR_USAGE, "export needs --format folded, pprof, callgrind or html");
    return ERROR_USAGE;
}
