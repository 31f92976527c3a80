#include "query/spread.h"

#include "query/ranking.h"
#include "query/row_sums.h"

/* A function is followed by itself from this share of the events, summed. Group 0 has all the others. */
#define OWN_GROUP_SHARE 0.05

/* What the windows of one step counted in a group. */
typedef struct {
    size_t step;
    double counts[]; /* by event */
} Sounding;

typedef struct {
    double *time;         /* by step: what was sampled of it, as far as windows cover that */
    double *totals;       /* by event: its estimate */
    GPtrArray *soundings; /* in the order of their steps */
} Group;

typedef struct {
    const Query *query;
    Timeline *timeline;
    EventId event_end;
    uint8_t *group_of_stack;
    Group *groups;
    uint32_t group_count;
} Spreader;

static bool is_spread(const Query *query, const WindowCount *count)
{
    return query->events[count->event].modelled && query_reaches(query, count->stack, count->context);
}

/* Over all trials. */
static double replayed_total(const Query *query, EventId event)
{
    double total = 0;
    for (uint32_t trial = 0; trial < query->trial_count; trial++)
        total += sum_row(query, &query->root, true, trial, event, SERIES_REPLAYED).value;
    return total;
}

/* By location, its shares of the modelled events added up. */
static float *find_shares(const Spreader *spreader)
{
    const Query *query = spreader->query;
    const Profile *profile = query->profile;
    g_autofree double *totals = g_new0(double, spreader->event_end);
    for (EventId event = 1; event < spreader->event_end; event++)
        totals[event] = query->events[event].modelled ? replayed_total(query, event) : 0;
    float *shares = g_new0(float, query->table_end[TABLE_LOCATIONS]);
    for (uint32_t i = 0; i < query->estimate->window_count; i++) {
        const WeightedWindow *window = &query->estimate->windows[i];
        for (uint32_t id = window->first_count; id < window->end_count; id++)
            __builtin_prefetch(profile_stack(profile, profile_window_count(profile, id)->stack));
        for (uint32_t id = window->first_count; id < window->end_count; id++) {
            const WindowCount *count = profile_window_count(profile, id);
            if (totals[count->event] > 0 && is_spread(query, count))
                shares[profile_stack(profile, count->stack)->location] +=
                    (float)((double)count->value * window->weight / totals[count->event]);
        }
    }
    return shares;
}

/* By location. */
static uint8_t *number_groups(Spreader *spreader)
{
    const Query *query = spreader->query;
    const LocationId end = query->table_end[TABLE_LOCATIONS];
    const FunctionId function_end = profile_end(query->profile, TABLE_FUNCTIONS);
    g_autofree float *of_location = find_shares(spreader);
    g_autofree float *of_function = g_new0(float, function_end);
    g_autofree FunctionId *functions = g_new(FunctionId, end);
    for (LocationId id = 0; id < end; id++) {
        functions[id] = profile_outer_function(query->profile, id);
        of_function[functions[id]] += of_location[id];
    }
    g_autofree uint8_t *group_of_function = g_new0(uint8_t, function_end);
    spreader->group_count = 1;
    for (FunctionId id = 0; id < function_end && spreader->group_count <= UINT8_MAX; id++)
        if (of_function[id] >= OWN_GROUP_SHARE)
            group_of_function[id] = (uint8_t)spreader->group_count++;
    uint8_t *groups = g_new(uint8_t, end);
    for (LocationId id = 0; id < end; id++)
        groups[id] = group_of_function[functions[id]];
    return groups;
}

static void form_groups(Spreader *spreader)
{
    const Query *query = spreader->query;
    g_autofree uint8_t *group_of_location = number_groups(spreader);
    spreader->group_of_stack = g_new(uint8_t, query->tree.stack_count);
    for (StackId id = 0; id < query->tree.stack_count; id++)
        spreader->group_of_stack[id] = group_of_location[profile_stack(query->profile, id)->location];
    spreader->groups = g_new(Group, spreader->group_count);
    for (uint32_t i = 0; i < spreader->group_count; i++)
        spreader->groups[i] =
            (Group){g_new0(double, spreader->timeline->steps), g_new0(double, spreader->event_end),
                    g_ptr_array_new_with_free_func(g_free)};
}

static Group *group_of(const Spreader *spreader, StackId stack)
{
    return &spreader->groups[spreader->group_of_stack[stack]];
}

static void add_time(const Spreader *spreader)
{
    const Query *query = spreader->query;
    const Observation *end = profile_observation(query->profile, query_observation_end(query));
    for (const Observation *seen = profile_observation(query->profile, 1); seen < end; seen++) {
        if (query_coverage(query, seen) != COVERAGE_RUN || !query_counts(query, seen))
            continue;
        const size_t step = timeline_step(spreader->timeline, seen->time_ms);
        group_of(spreader, seen->stack)->time[step] += (double)seen->value;
        spreader->timeline->sums[step] += (double)seen->value;
    }
}

/* Windows of one step share a sounding, and none is earlier than the last. */
static Sounding *sounding_at(const Spreader *spreader, const Group *group, size_t step)
{
    Sounding *last = group->soundings->len ? group->soundings->pdata[group->soundings->len - 1] : NULL;
    if (last && last->step == step)
        return last;
    Sounding *added = g_malloc0(sizeof *added + spreader->event_end * sizeof(double));
    added->step = step;
    g_ptr_array_add(group->soundings, added);
    return added;
}

static void add_windows(const Spreader *spreader)
{
    const Query *query = spreader->query;
    const Estimate *estimate = query->estimate;
    g_autofree Ranked *order = g_new(Ranked, estimate->window_count);
    for (uint32_t i = 0; i < estimate->window_count; i++)
        order[i] = (Ranked){timeline_step(spreader->timeline,
                                          profile_window(query->profile, estimate->windows[i].id)->time_ms),
                            i};
    ranked_sort(order, estimate->window_count);
    for (uint32_t i = 0; i < estimate->window_count; i++) {
        const WeightedWindow *window = &estimate->windows[order[i].value];
        for (uint32_t id = window->first_count; id < window->end_count; id++) {
            const WindowCount *count = profile_window_count(query->profile, id);
            if (!is_spread(query, count))
                continue;
            const Group *group = group_of(spreader, count->stack);
            Sounding *sounding = sounding_at(spreader, group, order[i].key);
            const double ns = estimate_count_ns(estimate, window, count);
            group->totals[count->event] += (double)count->value * window->weight;
            group->totals[query->time_event] += ns * window->weight;
            sounding->counts[count->event] += (double)count->value;
            sounding->counts[query->time_event] += ns;
        }
    }
}

static size_t distance(const Sounding *sounding, size_t step)
{
    return MAX(sounding->step, step) - MIN(sounding->step, step);
}

/* The group's time in each step, times the event's rate in the nearest window that was timed in the group. */
static double shape_by_rate(const Spreader *spreader, const Group *group, EventId event, double *shape)
{
    const EventId time = spreader->query->time_event;
    /* A window that only brushed the group says little, and is made up to the usual length at the mean rate.
     */
    double usual_ns = 0;
    for (guint i = 0; i < group->soundings->len; i++)
        usual_ns += ((const Sounding *)group->soundings->pdata[i])->counts[time] / group->soundings->len;
    const double mean_rate = group->totals[event] / fmax(group->totals[time], 1);
    const Sounding *nearest = NULL;
    double sum = 0;
    for (size_t step = 0, next = 0; step < spreader->timeline->steps; step++) {
        for (; next < group->soundings->len; next++) {
            const Sounding *candidate = group->soundings->pdata[next];
            if (nearest && candidate->step > step && distance(candidate, step) >= distance(nearest, step))
                break;
            nearest = candidate->counts[time] > 0 ? candidate : nearest;
        }
        const double ns = nearest ? fmax(nearest->counts[time], usual_ns) : 0;
        sum += shape[step] =
            nearest
                ? group->time[step] * (nearest->counts[event] + (ns - nearest->counts[time]) * mean_rate) / ns
                : 0;
    }
    return sum;
}

/* For counts that have no rate: the group's time, or without that the moments of the windows themselves. */
static double shape_plainly(const Spreader *spreader, const Group *group, EventId event, double *shape)
{
    double sum = 0;
    for (size_t step = 0; step < spreader->timeline->steps; step++)
        sum += shape[step] = group->time[step];
    const bool timed = sum > 0;
    for (guint i = 0; !timed && i < group->soundings->len; i++) {
        const Sounding *sounding = group->soundings->pdata[i];
        sum += shape[sounding->step] = sounding->counts[event];
        spreader->timeline->sums[sounding->step]++;
    }
    return sum;
}

static void spread_group(const Spreader *spreader, const Group *group)
{
    Timeline *timeline = spreader->timeline;
    g_autofree double *shape = g_new(double, timeline->steps);
    for (EventId event = 1; event < spreader->event_end; event++) {
        if (!spreader->query->events[event].modelled || group->totals[event] == 0)
            continue;
        double sum = shape_by_rate(spreader, group, event, shape);
        if (sum == 0)
            sum = shape_plainly(spreader, group, event, shape);
        for (size_t step = 0; step < timeline->steps; step++)
            timeline->sums[event * timeline->steps + step] += group->totals[event] * shape[step] / sum;
    }
}

void spread_replayed_counts(const Query *query, Timeline *timeline)
{
    Spreader spreader = {.query = query, .timeline = timeline, .event_end = query->table_end[TABLE_EVENTS]};
    form_groups(&spreader);
    add_time(&spreader);
    add_windows(&spreader);
    for (Group *group = spreader.groups; group < spreader.groups + spreader.group_count; group++) {
        spread_group(&spreader, group);
        g_free(group->time);
        g_free(group->totals);
        g_ptr_array_unref(group->soundings);
    }
    g_free(spreader.groups);
    g_free(spreader.group_of_stack);
}
