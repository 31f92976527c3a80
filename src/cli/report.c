#include <sys/stat.h>

#include "cli/commands.h"
#include "cli/load.h"
#include "cli/table.h"
#include "query/choices.h"

bool table_check(const TableOptions *table, ReportStyle *style, GError **error)
{
    Nesting nesting;
    if (table->summary && table->conflicts)
        return error_set(error, ERROR_USAGE, "--summary and --conflicts are two reports; ask for one");
    return choose_nesting(table->by, &nesting, error) &&
           report_style_choose(style, stdout, table->format, table->delimiter, error);
}

bool table_print(Comparison *comparison, const TableOptions *table, const ReportStyle *style,
                 const char *a_name, const char *b_name, Progress *progress, GError **error)
{
    /* What goes into a pipe may well come out on the terminal. */
    struct stat status;
    const bool to_file = fstat(fileno(style->stream), &status) == 0 && S_ISREG(status.st_mode);
    ReportRequest request = {table->by,        table->sort,   table->columns,
                             table->filter,    table->top,    table->stacks,
                             {a_name, b_name}, progress_hide, to_file ? NULL : progress};
    if (table->summary || table->conflicts)
        progress_hide(progress);
    if (table->conflicts && !comparison_is_diff(comparison))
        return report_conflicts(comparison, &request, style, error);
    if (table->conflicts) {
        request.by = request.by ? request.by : "line";
        request.columns = request.columns ? request.columns : "l2-conflict,l1d-conflict,l2-stay,l1d-stay";
    }
    return (table->summary ? report_summary : report_table)(comparison, &request, style, error);
}

int command_report(const Options *options, GError **error)
{
    ReportStyle style;
    if (!table_check(&options->table, &style, error))
        return ERROR_USAGE;
    g_autoptr(Profile) profile =
        load_files((const char *const *)options->operands, load_detail_for(options->table.by), error);
    if (!profile)
        return ERROR_FAILED;
    g_autoptr(Progress) progress = progress_new("adding up", 0);
    g_autoptr(Query) query = query_new(profile, NULL, (const char *const *)options->table.metrics, error);
    g_autoptr(Comparison) comparison = query ? comparison_new(NULL, query) : NULL;
    return comparison && table_print(comparison, &options->table, &style, NULL, NULL, progress, error)
               ? 0
               : ERROR_FAILED;
}
