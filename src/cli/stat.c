#include "cli/stat.h"

#include "base/output_file.h"
#include "cli/commands.h"
#include "cli/output_name.h"
#include "cli/table.h"
#include "cli/unattended.h"
#include "session/store.h"

enum {
    ROWS_WITHOUT_SCREEN = 20
};

/* A table for people stays out of the command's own output, as that of time(1) does. One in CSV or JSON was
 * asked for by a script. */
static bool choose_stream(const Options *options, Job *job, ReportStyle *style, GError **error)
{
    FILE *stream =
        options->record.command && style->format == REPORT_TEXT && !options->output ? stderr : stdout;
    if (options->output && !g_str_equal(options->output, "-")) {
        g_autofree char *path = output_name_expand(options->output, job_pid(job), error);
        if (!path)
            return false;
        const int fd = output_file_create(path, error);
        stream = fd >= 0 ? fdopen(fd, "w") : NULL;
    }
    return stream &&
           report_style_choose(style, stream, options->table.format, options->table.delimiter, error);
}

static bool print(const Profile *profile, const TableOptions *table, const ReportStyle *style, GError **error)
{
    g_autoptr(Query) query = query_new(profile, NULL, (const char *const *)table->metrics, error);
    g_autoptr(Comparison) comparison = query ? comparison_new(NULL, query) : NULL;
    return comparison && table_print(comparison, table, style, NULL, NULL, NULL, error);
}

static Saver *keep(Profile *profile, const Job *job)
{
    g_autofree char *path = NULL;
    g_autoptr(GError) error = NULL;
    const int fd = store_create(job_target(job), &path, &error);
    if (fd < 0)
        command_say("this run will not be kept: %s", error->message);
    return fd >= 0 ? saver_start(profile, fd, path) : NULL;
}

int stat_print(const Options *options, Purpose purpose, GError **error)
{
    TableOptions table = options->table;
    table.summary = purpose == PURPOSE_COUNT;
    table.top = table.summary ? 0 : ROWS_WITHOUT_SCREEN;
    ReportStyle style;
    if (!table_check(&table, &style, error))
        return ERROR_USAGE;
    unattended_hold_signals();
    g_autoptr(Profile) profile = profile_new();
    g_autoptr(Job) job = job_prepare(&(JobConfig){options, purpose, profile, {0}, NULL}, error);
    if (!job || !choose_stream(options, job, &style, error))
        return ERROR_FAILED;
    Saver *saver = table.summary ? NULL : keep(profile, job);
    int status = 0;
    const bool recorded = unattended_run(job, &options->record, saver, -1, &status, error);
    if (saver && !saver_finish(saver, recorded ? error : NULL))
        return ERROR_FAILED;
    if (recorded)
        unattended_warn(profile);
    return recorded && print(profile, &table, &style, error) ? status : ERROR_FAILED;
}

int command_stat(const Options *options, GError **error)
{
    return stat_print(options, PURPOSE_COUNT, error);
}
