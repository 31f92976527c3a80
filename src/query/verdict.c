#include "query/verdict.h"

#include "base/statistics.h"

/* What one run may differ from the next by, as a standard deviation, where no trials have measured it. */
#define TIME_VARIATION 0.05
#define SAMPLED_VARIATION 0.025
#define COUNTED_VARIATION 0.003

/* The square of a side's standard error, and that squared again over its degrees of freedom. */
typedef struct {
    double variance, doubt;
} Uncertainty;

static Uncertainty uncertainty_of(Measure measure, const Column *column)
{
    /* At best each of those counts is a sample. */
    const double sampling = column->sampled_blindly && column->kind != COLUMN_RATIO
                                ? measure.value + 1
                                : pow(measure.error / NORMAL_95, 2);
    if (measure.trials < 2) {
        const double variation = column->kind == COLUMN_TIME                      ? TIME_VARIATION
                                 : measure.error == 0 && !column->sampled_blindly ? COUNTED_VARIATION
                                                                                  : SAMPLED_VARIATION;
        return (Uncertainty){sampling + pow(variation * measure.value, 2), 0};
    }
    /* The spread holds the sampling error too, but few trials may happen to show less. */
    const double between = measure.spread * measure.spread / measure.trials;
    const double beyond_sampling = fmax(between - sampling, 0);
    return (Uncertainty){sampling + beyond_sampling,
                         beyond_sampling * beyond_sampling / (measure.trials - 1)};
}

Change verdict_judge(Measure a, Measure b, const Column *a_column, const Column *b_column)
{
    Change change = {measure_figure(a),
                     measure_figure(b),
                     {b.value - a.value, NAN},
                     a.value == 0 ? NAN : b.value / a.value,
                     VERDICT_NONE,
                     SIDE_COUNT,
                     a.partial || b.partial};
    if (!figure_known(change.delta))
        return change;
    const Uncertainty of_a = uncertainty_of(a, a_column), of_b = uncertainty_of(b, b_column);
    const double variance = of_a.variance + of_b.variance, doubt = of_a.doubt + of_b.doubt;
    const double degrees = doubt > 0 ? variance * variance / doubt : INFINITY;
    change.delta.error = student_95(degrees) * sqrt(variance);
    if (isnan(variance) || a_column->source != b_column->source)
        return change;
    const bool real = fabs(change.delta.value) > student_99(degrees) * sqrt(variance);
    if (!real)
        change.verdict = VERDICT_NOISE;
    else if (!change.partial)
        change.verdict = b.value < a.value ? VERDICT_LOWER : VERDICT_HIGHER;
    return change;
}

const char *verdict_name(Verdict verdict)
{
    static const char *const names[] = {[VERDICT_NONE] = "",
                                        [VERDICT_NOISE] = "noise",
                                        [VERDICT_LOWER] = "lower",
                                        [VERDICT_HIGHER] = "higher"};
    return names[verdict];
}
