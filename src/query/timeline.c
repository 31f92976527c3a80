#include "query/timeline.h"

#include "query/measure.h"
#include "query/spread.h"
#include "query/state.h"

enum {
    MOST_STEPS = 4096
};

static void add_observations(const Query *query, Timeline *timeline)
{
    const Observation *end = profile_observation(query->profile, query_observation_end(query));
    for (const Observation *seen = profile_observation(query->profile, 1); seen < end; seen++) {
        if (!query_counts(query, seen))
            continue;
        double value = (double)seen->value;
        if (query->events[seen->event].multiplexed) {
            const RunId run = profile_context_run(query->profile, seen->context);
            const Scaling *scaling = trials_scaling(query, run, seen->event);
            value *= scaling ? fmax(scaling->scale, 1) : 1;
        }
        timeline->sums[seen->event * timeline->steps + timeline_step(timeline, seen->time_ms)] += value;
    }
}

static Timeline *build_timeline(const Query *query)
{
    const uint32_t length_ms = query->end_ms - query->scope.from_ms,
                   step_ms = (length_ms - 1) / MOST_STEPS + 1;
    const size_t steps = (length_ms - 1) / step_ms + 1;
    Timeline *timeline =
        g_malloc0(sizeof *timeline + query->table_end[TABLE_EVENTS] * steps * sizeof(double));
    *timeline = (Timeline){query->scope.from_ms, step_ms, steps};
    add_observations(query, timeline);
    if (query->estimate)
        spread_replayed_counts(query, timeline);
    return timeline;
}

/* In steps of the timeline, of which it may hold parts. */
typedef struct {
    double from, to;
} Stretch;

static double sum_over(const Timeline *timeline, EventId event, const Stretch *stretch)
{
    double sum = 0;
    for (size_t step = (size_t)stretch->from; (double)step < stretch->to && step < timeline->steps; step++)
        sum += timeline->sums[event * timeline->steps + step] *
               (fmin(stretch->to, (double)step + 1) - fmax(stretch->from, (double)step));
    return sum;
}

static Measure measure_stretch(const Query *query, const void *stretch, EventId event)
{
    const Timeline *timeline = query->timeline;
    const EventFacts *facts = &query->events[event];
    const bool not_replayed = facts->modelled && query->estimate && query->time_event &&
                              sum_over(timeline, 0, stretch) == 0 &&
                              sum_over(timeline, query->time_event, stretch) > 0;
    if (facts->trials->len == 0 || facts->counted_only || not_replayed)
        return MEASURE_UNKNOWN;
    return (Measure){sum_over(timeline, event, stretch) / facts->trials->len, NAN, NAN, 1, 0, false};
}

void query_series(Query *query, size_t column, double *values, size_t steps)
{
    if (!query->timeline && query->end_ms > query->scope.from_ms)
        query->timeline = build_timeline(query);
    const double whole = query->timeline ? (double)query->timeline->steps : 0;
    for (size_t step = 0; step < steps; step++) {
        const Stretch stretch = {whole * (double)step / (double)steps,
                                 whole * (double)(step + 1) / (double)steps};
        values[step] = query->timeline ? measure_column(query, column, measure_stretch, &stretch).value : NAN;
        if (query_column(query, column)->kind != COLUMN_RATIO)
            values[step] *= 1000 * (double)steps / (query->end_ms - query->scope.from_ms);
    }
}
