#include "query/trials.h"

#include "base/clock.h"
#include "profile/modelled.h"
#include "query/ranking.h"
#include "query/state.h"

static void number_trials(Query *query)
{
    const uint32_t run_count = query->table_end[TABLE_RUNS] - 1;
    g_autofree Ranked *order = g_new(Ranked, run_count);
    for (uint32_t i = 0; i < run_count; i++)
        order[i] = (Ranked){profile_run(query->profile, i + 1)->trial, i + 1};
    ranked_sort(order, run_count);

    query->trial_of_run = query_allocate(query, run_count + 1, sizeof(uint32_t));
    query->trials = query_allocate(query, run_count, sizeof(TrialFacts));
    for (uint32_t i = 0; i < run_count; i++) {
        query->trial_count += i == 0 || order[i].key != order[i - 1].key;
        query->trial_of_run[order[i].value] = query->trial_count - 1;
        TrialFacts *trial = &query->trials[query->trial_count - 1];
        trial->duration_ns =
            MAX(trial->duration_ns, profile_run(query->profile, (RunId)order[i].value)->duration_ns);
    }
}

static void read_counters(Query *query)
{
    row_set_init(&query->scalings, sizeof(Scaling), offsetof(Scaling, scale));
    for (uint32_t id = 1; id < query->table_end[TABLE_READINGS]; id++) {
        const Reading *reading = profile_reading(query->profile, id);
        Scaling scaling = {reading->run, reading->event, 1, NAN};
        if (reading->running_ns < reading->enabled_ns) {
            query->events[reading->event].multiplexed = true;
            scaling.scale =
                reading->running_ns ? (double)reading->enabled_ns / (double)reading->running_ns : NAN;
        }
        if (reading->enabled_ns > 0)
            scaling.count = (double)reading->count * scaling.scale;
        row_set_add(&query->scalings, &scaling);
    }
}

const Scaling *trials_scaling(const Query *query, RunId run, EventId event)
{
    const uint32_t position = row_set_find(&query->scalings, &(Scaling){.run = run, .event = event});
    return position ? row_set_at(&query->scalings, position) : NULL;
}

typedef struct {
    uint32_t last_ms;
    bool counts_model;
} ContextFacts;

static void note_object(const Profile *profile, EventFacts *event, ContextId context)
{
    const bool has_object = profile_context(profile, context)->object;
    event->has_objects |= has_object;
    event->lacks_objects |= !has_object;
}

static void survey_observations(Query *query)
{
    const Profile *profile = query->profile;
    g_autofree ContextFacts *contexts = g_new0(ContextFacts, query->table_end[TABLE_CONTEXTS]);
    const Observation *end = profile_observation(profile, query_observation_end(query));
    for (const Observation *seen = profile_observation(profile, 1); seen < end; seen++) {
        EventFacts *event = &query->events[seen->event];
        ContextFacts *context = &contexts[seen->context];
        event->samples += seen->samples;
        event->sampled += seen->samples ? seen->value : 0;
        event->observed = true;
        note_object(profile, event, seen->context);
        context->counts_model |= event->modelled;
        context->last_ms = MAX(context->last_ms, seen->time_ms);
    }
    for (ContextId id = 1; id < query->table_end[TABLE_CONTEXTS]; id++) {
        TrialFacts *trial = &query->trials[query->trial_of_run[profile_context_run(profile, id)]];
        trial->counts_model |= contexts[id].counts_model;
        if (contexts[id].last_ms > 0)
            trial->duration_ns = MAX(trial->duration_ns, (contexts[id].last_ms + UINT64_C(1)) * NS_PER_MS);
    }
}

static void survey_coverage(Query *query)
{
    const uint32_t end = query_observation_end(query);
    query->coverage = query_allocate(query, end, sizeof(uint8_t));
    for (uint32_t id = 1; id < end; id++) {
        query->coverage[id] = (uint8_t)query_judge_coverage(query, profile_observation(query->profile, id));
        query->leaves_out |= query->coverage[id] == COVERAGE_LEFT_OUT;
    }
}

/* Sessions do not say how many picks a count is of, but the smallest of a window is at least one. */
static void survey_picks(Query *query)
{
    const Estimate *estimate = query->estimate;
    g_autofree double *totals = g_new0(double, query->table_end[TABLE_EVENTS]);
    for (EventFacts *event = query->events; event < query->events + query->table_end[TABLE_EVENTS]; event++)
        event->grains = event->modelled ? query_allocate(query, estimate->window_count, sizeof(float)) : NULL;
    for (uint32_t i = 0; i < estimate->window_count; i++) {
        const WindowCount *first = profile_window_count(query->profile, estimate->windows[i].first_count),
                          *end = profile_window_count(query->profile, estimate->windows[i].end_count);
        for (const WindowCount *count = first; count < end; count++)
            totals[count->event] += (double)count->value;
        for (const WindowCount *count = first; count < end; count++) {
            float *grains = query->events[count->event].grains;
            const float most = (float)MIN((double)count->value, totals[count->event] / WINDOW_LEAST_PICKS);
            if (grains && (grains[i] == 0 || most < grains[i]))
                grains[i] = MAX(most, 1);
        }
        for (const WindowCount *count = first; count < end; count++)
            totals[count->event] = 0;
    }
}

static void name_witnesses(const Query *query)
{
    const ModelledEvents modelled = modelled_events_find(query->profile);
    const EventId l1d_miss = modelled.levels[LEVEL_L1D].miss, l2_miss = modelled.levels[LEVEL_L2].miss;
    EventId *of_instructions = query->events[modelled.instructions].witnesses;
    of_instructions[0] = query->time_event;
    of_instructions[1] = l1d_miss;
    of_instructions[2] = l2_miss;
    query->events[l1d_miss].witnesses[0] = l2_miss;
}

static void survey_windows(Query *query)
{
    bool replayed = query->table_end[TABLE_WINDOWS] > 1;
    for (uint32_t position = 1; position < query->scalings.count; position++) {
        const Scaling *scaling = row_set_at(&query->scalings, position);
        replayed |= query->events[scaling->event].modelled &&
                    !query->trials[query->trial_of_run[scaling->run]].counts_model;
    }
    if (!replayed)
        return;
    for (uint32_t id = 1; id < query->table_end[TABLE_WINDOW_COUNTS]; id++) {
        const WindowCount *count = profile_window_count(query->profile, id);
        if (query->events[count->event].modelled)
            note_object(query->profile, &query->events[count->event], count->context);
    }
    const uint32_t to_ms = query->scope.to_ms ? query->scope.to_ms : UINT32_MAX;
    query->estimate = estimate_new(query->profile, query->scope.from_ms, to_ms);
    survey_coverage(query);
    survey_picks(query);
    name_witnesses(query);
    query->window_counts = query_allocate(query, query->estimate->window_count, sizeof(double));
    for (uint32_t i = 0; i < query->estimate->window_count; i++) {
        const RunId run = profile_thread(query->profile, query->estimate->windows[i].thread)->run;
        query->trials[query->trial_of_run[run]].has_windows = true;
    }
}

static void list_trials_of_events(Query *query)
{
    const uint32_t count = query->scalings.count - 1;
    g_autofree Ranked *order = g_new(Ranked, count);
    for (uint32_t i = 0; i < count; i++) {
        const Scaling *scaling = row_set_at(&query->scalings, i + 1);
        order[i] = (Ranked){query->trial_of_run[scaling->run], i + 1};
    }
    ranked_sort(order, count);
    for (uint32_t i = 0; i < count; i++) {
        const Scaling *scaling = row_set_at(&query->scalings, (uint32_t)order[i].value);
        const uint32_t number = (uint32_t)order[i].key;
        const TrialFacts *trial = &query->trials[number];
        EventFacts *event = &query->events[scaling->event];
        event->counted_only |= !event->observed && scaling->count > 0;
        const bool known =
            event->modelled ? trial->counts_model || trial->has_windows : !isnan(scaling->scale);
        GArray *trials = event->trials;
        if (known && (trials->len == 0 || g_array_index(trials, uint32_t, trials->len - 1) != number))
            g_array_append_val(trials, number);
    }
}

void trials_survey(Query *query)
{
    query->events = query_allocate(query, query->table_end[TABLE_EVENTS], sizeof(EventFacts));
    for (EventId id = 0; id < query->table_end[TABLE_EVENTS]; id++) {
        query->events[id].modelled = profile_event(query->profile, id)->source == SOURCE_MODELLED;
        query->events[id].trials = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    }
    number_trials(query);
    read_counters(query);
    survey_observations(query);
    survey_windows(query);
    list_trials_of_events(query);

    uint64_t longest_ns = 0;
    for (uint32_t trial = 0; trial < query->trial_count; trial++)
        longest_ns = MAX(longest_ns, query->trials[trial].duration_ns);
    const uint64_t longest_ms = longest_ns / NS_PER_MS + (longest_ns % NS_PER_MS > 0);
    query->end_ms = query->scope.to_ms ? query->scope.to_ms : (uint32_t)MIN(longest_ms, UINT32_MAX);
}
