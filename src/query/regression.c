#include "query/regression.h"

#include <string.h>

static bool parse_rule(const Comparison *comparison, const char *rule, Regression *regression, GError **error)
{
    const char *colon = strrchr(rule, ':');
    char *end = NULL;
    regression->limit = colon ? g_ascii_strtod(colon + 1, &end) / 100 : NAN;
    if (!isfinite(regression->limit) || end == colon + 1 || end[*end == '%'] != '\0')
        return error_set(error, ERROR_USAGE,
                         "cannot read --fail-on %s; write EVENT:PERCENT, such as l2-miss:10%%", rule);
    g_autofree char *name = g_strndup(rule, (size_t)(colon - rule));
    return comparison_find_column(comparison, name, &regression->column, error);
}

bool regression_check(const Comparison *comparison, const char *rule, Regression *regression, GError **error)
{
    if (!parse_rule(comparison, rule, regression, error))
        return false;
    const Change change = regression->change = comparison_change(comparison, NULL, regression->column, true);
    const char *name = comparison_column(comparison, regression->column)->name;
    if (!figure_known(change.delta))
        return error_fail(error, "--fail-on cannot judge %s, which is unknown in run %s; record it in both",
                          name, figure_known(change.a) ? "B" : "A");
    if (comparison_side_column(comparison, SIDE_A, regression->column)->source !=
        comparison_column(comparison, regression->column)->source)
        return error_fail(error,
                          "--fail-on cannot judge %s, whose figures come from different sources; record both "
                          "runs with one engine",
                          name);
    if (isnan(change.delta.error))
        return error_fail(
            error, "--fail-on cannot judge %s, whose error is not known; record with --no-multiplex", name);

    const bool of_fall = signbit(regression->limit);
    const double bound = change.a.value + fabs(change.a.value) * regression->limit;
    if (of_fall ? change.b.value >= bound : change.b.value <= bound)
        regression->outcome = LIMIT_KEPT;
    else if (change.partial)
        regression->outcome = LIMIT_PASSED_IN_PART;
    else
        regression->outcome = change.verdict == VERDICT_LOWER || change.verdict == VERDICT_HIGHER
                                  ? LIMIT_PASSED
                                  : LIMIT_PASSED_IN_NOISE;
    return true;
}
