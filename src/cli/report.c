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
                 const char *a_name, const char *b_name, GError **error)
{
    ReportRequest request = {table->by,  table->sort,   table->columns,  table->filter,
                             table->top, table->stacks, {a_name, b_name}};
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
    g_autoptr(Query) query =
        profile ? query_new(profile, NULL, (const char *const *)options->table.metrics, error) : NULL;
    g_autoptr(Comparison) comparison = query ? comparison_new(NULL, query) : NULL;
    return comparison && table_print(comparison, &options->table, &style, NULL, NULL, error) ? 0
                                                                                             : ERROR_FAILED;
}
