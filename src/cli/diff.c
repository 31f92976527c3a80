#include <unistd.h>

#include "cli/commands.h"
#include "cli/load.h"
#include "cli/table.h"
#include "cli/viewing.h"
#include "output/format.h"
#include "query/regression.h"
#include "session/store.h"
#include "ui/ui.h"

enum {
    STATUS_REGRESSED = 1
};

/* The paths of A and B. */
static GStrv choose_paths(char **operands, GError **error)
{
    if (g_strv_length(operands) == SIDE_COUNT)
        return g_strdupv(operands);
    if (*operands) {
        g_set_error(error, HOTMISS_ERROR, ERROR_USAGE,
                    "nothing to compare %s with; name two files, or none for the last two live runs",
                    *operands);
        return NULL;
    }
    g_autoptr(GPtrArray) kept = store_list();
    if (kept->len < SIDE_COUNT) {
        g_set_error(error, HOTMISS_ERROR, ERROR_FAILED,
                    "%s live run is kept; watch a program twice, or name two files",
                    kept->len ? "only one" : "no");
        return NULL;
    }
    const StoredSession *newest = kept->pdata[0], *before = kept->pdata[1];
    return g_strdupv((char *[]){before->path, newest->path, NULL});
}

static bool wants_screen(const TableOptions *table)
{
    const bool printed = table->format || table->delimiter || table->fail_on || table->summary ||
                         table->conflicts || table->top || table->stacks;
    return !printed && isatty(STDOUT_FILENO) && ui_available();
}

static bool tell_regressions(const Comparison *comparison, const GArray *regressions)
{
    static const char *const excuses[] = {
        [LIMIT_PASSED] = "",
        [LIMIT_PASSED_IN_NOISE] = " but within the noise; record with --repeat to tell",
        [LIMIT_PASSED_IN_PART] = " but replay covered too little of a run to tell; record for longer",
    };
    bool any = false;
    for (guint i = 0; i < regressions->len; i++) {
        const Regression *found = &g_array_index(regressions, Regression, i);
        const Column *column = comparison_column(comparison, found->column);
        if (found->outcome != LIMIT_KEPT)
            command_say("%s went from %s to %s, past the limit of %+g%%%s", column->name,
                        format_marked(column, found->change.a.value).text,
                        format_marked(column, found->change.b.value).text, 100 * found->limit,
                        excuses[found->outcome]);
        any |= found->outcome == LIMIT_PASSED;
    }
    return any;
}

/* CSV has no place for what the other formats say above their tables. */
static void tell_differences(const Comparison *comparison)
{
    g_autoptr(Summary) a = summary_new(comparison_query(comparison, SIDE_A));
    g_autoptr(Summary) b = summary_new(comparison_query(comparison, SIDE_B));
    g_autoptr(GArray) pairs = summary_compare(a, b);
    for (guint i = 0; i < pairs->len; i++) {
        g_autofree char *difference = format_difference(&g_array_index(pairs, SummaryPair, i));
        if (difference)
            command_say("%s", difference);
    }
    if (comparison_of_rates(comparison))
        command_say("%s", FORMAT_RATES_NOTE);
}

static int print_diff(const UiConfig *runs, const TableOptions *table, const ReportStyle *style,
                      Progress *progress, GError **error)
{
    Query *queries[SIDE_COUNT];
    if (!comparison_make_queries((Profile *[]){runs->baseline, runs->profile}, NULL, runs->metrics, queries,
                                 error))
        return ERROR_FAILED;
    g_autoptr(Query) a = queries[SIDE_A];
    g_autoptr(Query) b = queries[SIDE_B];
    g_autoptr(Comparison) comparison = comparison_new(a, b);
    const guint rule_count = table->fail_on ? g_strv_length(table->fail_on) : 0;
    g_autoptr(GArray) regressions =
        g_array_set_size(g_array_new(FALSE, FALSE, sizeof(Regression)), rule_count);
    for (guint i = 0; i < rule_count; i++)
        if (!regression_check(comparison, table->fail_on[i], &g_array_index(regressions, Regression, i),
                              error))
            return ERROR_FAILED;
    if (!table_print(comparison, table, style, runs->baseline_name, runs->name, progress, error))
        return ERROR_FAILED;
    progress_hide(progress);
    if (style->format == REPORT_CSV)
        tell_differences(comparison);
    return tell_regressions(comparison, regressions) ? STATUS_REGRESSED : 0;
}

int command_diff(const Options *options, GError **error)
{
    const TableOptions *table = &options->table;
    ReportStyle style;
    g_auto(GStrv) paths = table_check(table, &style, error) ? choose_paths(options->operands, error) : NULL;
    const LoadDetail detail = wants_screen(table) ? LOAD_ALL : load_detail_for(table->by);
    g_autoptr(Profile) a = paths ? load_files((const char *[]){paths[SIDE_A], NULL}, detail, error) : NULL;
    g_autoptr(Profile) b = a ? load_files((const char *[]){paths[SIDE_B], NULL}, detail, error) : NULL;
    if (!b)
        return ERROR_FAILED;
    const bool kept = !*options->operands;
    g_autofree char *a_name = kept ? g_path_get_basename(paths[SIDE_A]) : g_strdup(paths[SIDE_A]);
    g_autofree char *b_name = kept ? g_path_get_basename(paths[SIDE_B]) : g_strdup(paths[SIDE_B]);
    UiConfig runs = viewing_config(table, b, b_name);
    runs.baseline = a;
    runs.baseline_name = a_name;
    g_autoptr(Progress) progress = progress_new("adding up", 0);
    runs.ready = progress_hide;
    runs.ready_data = progress;
    if (wants_screen(table))
        return ui_run(&runs, error) ? 0 : ERROR_FAILED;
    return print_diff(&runs, table, &style, progress, error);
}
