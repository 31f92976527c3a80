/* Every event over equal steps of time. */
#include "query/measure.h"
#include "query/state.h"

typedef struct Timeline {
    size_t steps;
    double step_ms;
    /* By event and then by step. Event 0 is the time that windows stand for. */
    double sums[];
} Timeline;

static void spread_window(const Query *query, Timeline *timeline, const WeightedWindow *window, EventId event,
                          double value)
{
    const double from =
        (fmax(window->from_ms, query->scope.from_ms) - query->scope.from_ms) / timeline->step_ms;
    const double to_ms = fmax(window->to_ms, window->from_ms + 1.0) - query->scope.from_ms;
    const double to = fmin(to_ms / timeline->step_ms, (double)timeline->steps);
    for (size_t step = (size_t)from; from < to && (double)step < to; step++) {
        const double overlap = fmin(to, (double)step + 1) - fmax(from, (double)step);
        timeline->sums[event * timeline->steps + step] += value * overlap / (to - from);
    }
}

static void add_windows(const Query *query, Timeline *timeline)
{
    const EventId event_end = query->table_end[TABLE_EVENTS];
    g_autofree double *counts = g_new(double, event_end);
    for (uint32_t position = 0; position < query->estimate->window_count; position++) {
        const WeightedWindow *window = &query->estimate->windows[position];
        memset(counts, 0, event_end * sizeof *counts);
        for (uint32_t id = window->first_count; id < window->end_count; id++) {
            const WindowCount *count = profile_window_count(query->profile, id);
            if (query->events[count->event].modelled && query_node_of(query, count->stack, count->context))
                counts[count->event] += (double)count->value * window->weight;
        }
        counts[0] = 1;
        for (EventId event = 0; event < event_end; event++)
            if (counts[event] > 0)
                spread_window(query, timeline, window, event, counts[event]);
    }
}

static void add_observations(const Query *query, Timeline *timeline)
{
    const Observation *end = profile_observation(query->profile, query_observation_end(query));
    for (const Observation *seen = profile_observation(query->profile, 1); seen < end; seen++) {
        if (!query_node_of(query, seen->stack, seen->context) || !query_covers_time(query, seen->time_ms))
            continue;
        double value = (double)seen->value;
        if (query->events[seen->event].multiplexed) {
            const RunId run = profile_context_run(query->profile, seen->context);
            const Scaling *scaling = trials_scaling(query, run, seen->event);
            value *= scaling ? fmax(scaling->scale, 1) : 1;
        }
        const size_t step = (size_t)((seen->time_ms - query->scope.from_ms) / timeline->step_ms);
        timeline->sums[seen->event * timeline->steps + MIN(step, timeline->steps - 1)] += value;
    }
}

static void build_timeline(Query *query, size_t steps)
{
    g_free(query->timeline);
    Timeline *timeline = query->timeline =
        g_malloc0(sizeof *timeline + query->table_end[TABLE_EVENTS] * steps * sizeof(double));
    timeline->steps = steps;
    timeline->step_ms = (double)(query->end_ms - query->scope.from_ms) / (double)steps;
    add_observations(query, timeline);
    if (query->estimate)
        add_windows(query, timeline);
}

static Measure measure_step(const Query *query, const void *step, EventId event)
{
    const double *sums = query->timeline->sums + *(const size_t *)step;
    const size_t steps = query->timeline->steps;
    const EventFacts *facts = &query->events[event];
    const bool busy = query->time_event && sums[query->time_event * steps] > 0;
    const bool not_replayed = facts->modelled && query->estimate && busy && sums[0] == 0;
    if (facts->trials->len == 0 || facts->counted_only || not_replayed)
        return MEASURE_UNKNOWN;
    return (Measure){sums[event * steps] / facts->trials->len, NAN, NAN, 1};
}

void query_series(Query *query, size_t column, double *values, size_t steps)
{
    const bool has_time = query->end_ms > query->scope.from_ms;
    if (has_time && steps > 0 && (!query->timeline || query->timeline->steps != steps))
        build_timeline(query, steps);
    for (size_t step = 0; step < steps; step++) {
        values[step] = has_time ? measure_column(query, column, measure_step, &step).value : NAN;
        if (has_time && query_column(query, column)->kind != COLUMN_RATIO)
            values[step] *= 1000 / query->timeline->step_ms;
    }
}
