#include "query/measure.h"

#include "base/statistics.h"
#include "query/row_sums.h"

/* Seeing no sample allows for three periods at 95%. Every sampled figure gets that much variance on top of
 * its own, which also widens the intervals of small counts as the Poisson distribution does. */
#define UNSEEN_PERIODS 3.0
/* That of fewer than five samples. Dividing by so few gives figures that are many times too large. */
#define TOO_GRAINY 0.47

/* A thread or task may run only functions that windows know, and yet never have been in one. */
static bool was_never_met(const Row *row, uint32_t trial)
{
    return row && row->selection && !selection_entry(row->selection, trial, 0, SERIES_REACHED);
}

static Figure replayed_figure(const Query *query, const Subject *subject, uint32_t trial, EventId event,
                              double value)
{
    const Row *row = subject->row;
    const double coverage =
        value == 0 ? sum_row(query, row, subject->total, trial, 0, SERIES_COVERAGE).value : 0;
    if (coverage < 0 ? sum_row(query, row, subject->total, trial, 0, SERIES_REACHED).value == 0
                     : coverage > 0 && was_never_met(row, trial))
        return FIGURE_UNKNOWN;
    return (Figure){value,
                    subject->with_error ? replay_error(query, subject, trial, event, value != 0) : NAN};
}

static bool is_partial(const Query *query, const Subject *subject, uint32_t trial, EventId event)
{
    if (!query->leaves_out || !query->events[event].modelled || !query->trials[trial].has_windows)
        return false;
    const Row *row = subject->row;
    const double left_out = sum_row(query, row, subject->total, trial, 0, SERIES_LEFT_OUT).value;
    return left_out > 0 &&
           left_out >
               (1 - WELL_COVERED) *
                   (sum_row(query, row, subject->total, trial, query->time_event, SERIES_OBSERVED).value -
                    sum_row(query, row, subject->total, trial, 0, SERIES_KERNEL).value);
}

static double sampling_error(const EventFacts *facts, Sum sum)
{
    const double unseen =
        facts->samples ? UNSEEN_PERIODS * (double)facts->sampled / (double)facts->samples : 0;
    return sqrt(NORMAL_95 * NORMAL_95 * MAX(sum.variance, 0) + unseen * unseen);
}

/* Adds what the figure rests on to `seen`. */
static Figure trial_figure(const Query *query, const Subject *subject, uint32_t trial, EventId event,
                           Sum *seen)
{
    const EventFacts *facts = &query->events[event];
    const Sum sum = facts->observed
                        ? sum_row(query, subject->row, subject->total, trial, event, SERIES_OBSERVED)
                        : (Sum){0};
    const Figure observed = {sum.value, subject->with_error ? sampling_error(facts, sum) : NAN};
    sum_add(seen, sum);
    if (!facts->modelled || !query->trials[trial].has_windows)
        return observed;
    const Sum picked = sum_row(query, subject->row, subject->total, trial, event, SERIES_REPLAYED);
    sum_add(seen, picked);
    const Figure replayed = replayed_figure(query, subject, trial, event, picked.value);
    if (sum.value > 0 && !figure_known(replayed))
        return observed;
    return (Figure){observed.value + replayed.value, hypot(observed.error, replayed.error)};
}

typedef struct {
    uint32_t count, unknown;
    double mean, squares, errors_squared;
} TrialMean;

static void add_trial(TrialMean *trials, Figure figure)
{
    trials->unknown += !figure_known(figure);
    if (!figure_known(figure))
        return;
    const double step = figure.value - trials->mean;
    trials->mean += step / ++trials->count;
    trials->squares += step * (figure.value - trials->mean);
    trials->errors_squared += figure.error * figure.error;
}

static Measure mean_of_trials(TrialMean trials)
{
    /* The zeros are then of trials that never met the row. */
    if (trials.count == 0 || (trials.unknown > 0 && trials.mean == 0))
        return MEASURE_UNKNOWN;
    return (Measure){trials.mean,
                     sqrt(trials.errors_squared) / trials.count,
                     trials.count > 1 ? sqrt(trials.squares / (trials.count - 1)) : NAN,
                     trials.count,
                     0,
                     false};
}

/* Whether the event can say anything about the row. */
static bool bears_on(const Query *query, const Row *row, EventId event)
{
    const EventFacts *facts = &query->events[event];
    if (facts->counted_only)
        return false;
    if (!row || !row->selection)
        return true;
    const Selection *selection = row->selection;
    if (selection->has_object && !facts->has_objects && (facts->lacks_objects || !facts->modelled))
        return false;
    return selection_recorded(selection, event);
}

/* Each event of a window is picked apart from the others, so a row may have misses and no instruction. */
static bool was_passed_over(const Query *query, const Subject *subject, EventId event)
{
    const EventFacts *facts = &query->events[event];
    for (size_t i = 0; !facts->observed && i < G_N_ELEMENTS(facts->witnesses); i++) {
        const EventId witness = facts->witnesses[i];
        for (uint32_t trial = 0; witness && trial < query->trial_count; trial++)
            if (sum_row(query, subject->row, subject->total, trial, witness,
                        witness == query->time_event ? SERIES_OBSERVED : SERIES_REPLAYED)
                    .value > 0)
                return true;
    }
    return false;
}

static bool is_asked_for(const Subject *subject, uint32_t trial)
{
    return !subject->only_trial || subject->only_trial == trial + 1;
}

static float graininess_of(Sum seen)
{
    return seen.value > 0 ? sqrtf((float)(MAX(seen.variance, 0) / (seen.value * seen.value))) : 0;
}

static Measure measure_trials(const Query *query, const Subject *subject, EventId event)
{
    const GArray *trials = query->events[event].trials;
    Sum seen = {0};
    if (trials->len == 1 && !subject->only_trial) {
        const Figure figure = trial_figure(query, subject, g_array_index(trials, uint32_t, 0), event, &seen);
        const bool partial = is_partial(query, subject, g_array_index(trials, uint32_t, 0), event);
        if (!figure_known(figure) ||
            (figure.value == 0 && (partial || was_passed_over(query, subject, event))))
            return MEASURE_UNKNOWN;
        return (Measure){figure.value, figure.error, NAN, 1, graininess_of(seen), partial};
    }
    /* Partial trials would pull the mean down, so they count only where there are no others. */
    TrialMean whole = {0}, partial = {0};
    for (guint i = 0; i < trials->len; i++) {
        const uint32_t trial = g_array_index(trials, uint32_t, i);
        if (is_asked_for(subject, trial))
            add_trial(is_partial(query, subject, trial, event) ? &partial : &whole,
                      trial_figure(query, subject, trial, event, &seen));
    }
    const bool only_partial = whole.count == 0 && !subject->only_trial;
    whole.unknown += partial.count + partial.unknown;
    Measure measure = mean_of_trials(only_partial ? partial : whole);
    if (measure.value == 0 && !subject->only_trial &&
        (only_partial || was_passed_over(query, subject, event)))
        return MEASURE_UNKNOWN;
    measure.graininess = graininess_of(seen);
    measure.partial = only_partial;
    return measure;
}

static bool is_worth_keeping(const Query *query, const Subject *subject, EventId event)
{
    const Row *row = subject->row;
    return row && !subject->only_trial &&
           (row->member_count > FEW_MEMBERS || row->first_inner ||
            (query->events[event].modelled && subject->with_error && (subject->total || !row->members)));
}

static Measure measure_event(const Query *query, const void *data, EventId event)
{
    const Subject *subject = data;
    if (!bears_on(query, subject->row, event))
        return MEASURE_UNKNOWN;
    if (!is_worth_keeping(query, subject, event))
        return measure_trials(query, subject, event);
    KeptMeasure kept = {subject->row, event, subject->total, subject->with_error, MEASURE_UNKNOWN};
    const uint32_t known = row_set_find(query->measures, &kept);
    if (known)
        return ((const KeptMeasure *)row_set_at(query->measures, known))->measure;
    kept.measure = measure_trials(query, subject, event);
    row_set_add(query->measures, &kept);
    return kept.measure;
}

/* The spread goes through a formula just as an error does, as if the inputs were of different trials. */
static Measure apply_formula(const Formula *formula, const Measure *inputs)
{
    Figure errors[FORMULA_INPUT_LIMIT], spreads[FORMULA_INPUT_LIMIT];
    uint32_t trials = UINT32_MAX;
    bool partial = false;
    for (size_t i = 0; i < formula->input_count; i++) {
        errors[i] = (Figure){inputs[i].value, inputs[i].error};
        spreads[i] = (Figure){inputs[i].value, inputs[i].spread};
        trials = MIN(trials, inputs[i].trials);
        partial |= inputs[i].partial;
    }
    const Figure figure = formula_evaluate(formula, errors);
    if (!figure_known(figure))
        return MEASURE_UNKNOWN;
    if (trials < 2 || trials == UINT32_MAX)
        return (Measure){figure.value, figure.error, NAN, 1, 0, partial};
    return (Measure){figure.value, figure.error, formula_evaluate(formula, spreads).error, trials, 0,
                     partial};
}

static bool has_grainy_divisor(const Formula *formula, const Measure *inputs)
{
    Figure grains[FORMULA_INPUT_LIMIT];
    for (size_t i = 0; i < formula->input_count; i++)
        grains[i] = (Figure){inputs[i].value, inputs[i].value * inputs[i].graininess};
    for (size_t i = 0; i < formula->input_count; i++)
        if (inputs[i].graininess >= TOO_GRAINY && formula_divisor_varies_by(formula, grains, i, TOO_GRAINY))
            return true;
    return false;
}

static void measure_inputs(const Query *query, const QueryColumn *column, EventMeasurer *measure,
                           const void *subject, Measure *inputs)
{
    for (size_t i = 0; i < column->formula->input_count; i++) {
        const size_t input = column->formula->inputs[i];
        inputs[i] = column->event ? measure(query, subject, (EventId)input)
                                  : measure_column(query, input, measure, subject);
    }
}

Measure measure_column(const Query *query, size_t number, EventMeasurer *measure, const void *subject)
{
    const QueryColumn *column = column_at(query, number);
    if (!column->formula)
        return measure(query, subject, column->event);
    Measure inputs[FORMULA_INPUT_LIMIT];
    measure_inputs(query, column, measure, subject, inputs);
    /* Both parts of a mean come from the same picks. */
    return !column->event && has_grainy_divisor(column->formula, inputs)
               ? MEASURE_UNKNOWN
               : apply_formula(column->formula, inputs);
}

/* A trial that does more work has more of every event, and much the same ratios. So the spread is that of
 * what each trial adds to the formula; NAN unless two trials have all its inputs. */
static double joint_spread(const Query *query, const QueryColumn *column, EventMeasurer *measure,
                           Subject subject)
{
    Measure inputs[FORMULA_INPUT_LIMIT];
    Figure means[FORMULA_INPUT_LIMIT];
    double slopes[FORMULA_INPUT_LIMIT];
    const size_t count = column->formula->input_count;
    subject.with_error = false;
    measure_inputs(query, column, measure, &subject, inputs);
    for (size_t i = 0; i < count; i++)
        means[i] = (Figure){inputs[i].value, 0};
    for (size_t i = 0; i < count; i++)
        slopes[i] = formula_slope(column->formula, means, i);
    TrialMean trials = {0};
    for (subject.only_trial = 1; subject.only_trial <= query->trial_count; subject.only_trial++) {
        measure_inputs(query, column, measure, &subject, inputs);
        double departure = 0;
        for (size_t i = 0; i < count; i++)
            departure += slopes[i] * (inputs[i].value - means[i].value);
        add_trial(&trials, (Figure){departure, 0});
    }
    return trials.count > 1 ? sqrt(trials.squares / (trials.count - 1)) : NAN;
}

static Measure measure_subject(const Query *query, size_t number, EventMeasurer *measure,
                               const Subject *subject)
{
    const QueryColumn *column = column_at(query, number);
    if (!column->formula || !subject->with_error)
        return measure_column(query, number, measure, subject);
    Measure result =
        with_joint_error(query, subject, number, measure_column(query, number, measure, subject));
    const double spread = result.trials > 1 ? joint_spread(query, column, measure, *subject) : NAN;
    result.spread = isnan(spread) ? result.spread : spread;
    return result;
}

Measure measure_row(const Query *query, const Row *row, size_t column, bool total, bool with_error)
{
    return measure_subject(query, column, measure_event, &(Subject){row, total, with_error, 0});
}

static bool scope_is_whole(const Scope *scope)
{
    return memcmp(scope, &(Scope){0}, sizeof *scope) == 0;
}

/* What the counters of a trial's runs read; unknown unless each had one. A multiplexed count is an
 * extrapolation whose error is not known. */
static Figure counted_in_trial(const Query *query, uint32_t trial, EventId event)
{
    Figure sum = {0, 0};
    for (RunId run = 1; run < query->table_end[TABLE_RUNS]; run++) {
        const Scaling *scaling = query->trial_of_run[run] == trial ? trials_scaling(query, run, event) : NULL;
        if (scaling)
            sum = (Figure){sum.value + scaling->count, scaling->scale == 1 ? sum.error : NAN};
    }
    return sum;
}

static Measure measure_event_of_run(const Query *query, const void *subject, EventId event)
{
    const EventFacts *facts = &query->events[event];
    /* The clock's counter runs on where its samples may not look, as in the kernel. */
    const bool by_counter =
        scope_is_whole(&query->scope) && !facts->modelled && (event != query->time_event || !facts->observed);
    if (!by_counter)
        return measure_event(query, subject, event);
    TrialMean mean = {0};
    for (guint i = 0; i < facts->trials->len; i++) {
        const uint32_t trial = g_array_index(facts->trials, uint32_t, i);
        if (!is_asked_for(subject, trial))
            continue;
        const Figure counted = counted_in_trial(query, trial, event);
        add_trial(&mean,
                  figure_known(counted) ? counted : trial_figure(query, subject, trial, event, &(Sum){0}));
    }
    return mean_of_trials(mean);
}

Measure measure_run(const Query *query, size_t column)
{
    return measure_subject(query, column, measure_event_of_run, &(Subject){&query->root, true, true, 0});
}

Figure measure_figure(Measure measure)
{
    if (measure.trials < 2)
        return (Figure){measure.value, measure.error};
    const double between_trials = student_95(measure.trials - 1) * measure.spread / sqrt(measure.trials);
    return (Figure){measure.value, fmax(measure.error, between_trials)};
}
