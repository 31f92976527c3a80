#include "query/estimate.h"

#include "query/code_units.h"
#include "query/weights.h"

/* The part of the unsure accesses that may have been judged wrongly on balance. */
#define UNSURE_DOUBT 0.25
/* A window that stands for far less time than its neighbour ran rare work, and says little about the other's.
 */
#define MOST_ALIKE_RATIO 3.0

typedef struct {
    double total, doubtful;
} EventSums;

/* What a window's count adds to the variance, times itself and times the previous window's. */
typedef struct {
    double own, with_previous;
} Spread;

typedef struct EstimateDetail {
    Weights *weights;
    ModelledEvents modelled;
    Spread *spreads;
    EventSums *events;
    uint32_t event_end;
    double mean_weight;
} Detail;

/* The variance is judged from how each window's rate differs from the next one's in its stratum, so that
 * neither a change of phase nor the mix of functions counts as noise. */
static Spread *find_spreads(const WeightedWindow *windows, uint32_t count)
{
    Spread *spreads = g_new0(Spread, count);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && windows[end].stratum == windows[first].stratum)
            end++;
        const double size = end - first;
        if (end - first == 1)
            spreads[first].own = pow(windows[first].weight / 2, 2);
        for (uint32_t i = first + 1; i < end; i++) {
            const WeightedWindow *now = &windows[i], *before = &windows[i - 1];
            const double lesser = fmin(now->stands_for_ns, before->stands_for_ns),
                         greater =
                             fmin(fmax(now->stands_for_ns, before->stands_for_ns), MOST_ALIKE_RATIO * lesser);
            /* The last factor widens the interval for few windows, as Student's t does. */
            const double scale =
                (lesser * lesser + greater * greater) / 4 * size / (size - 1) * (1 + 3 / (size - 1));
            const double now_rate = now->weight / now->stands_for_ns;
            const double before_rate = before->weight / before->stands_for_ns;
            spreads[i].own += scale * now_rate * now_rate;
            spreads[i - 1].own += scale * before_rate * before_rate;
            spreads[i].with_previous = -2 * scale * now_rate * before_rate;
        }
    }
    return spreads;
}

/* Where hardly any of them hit, the data is far larger than the cache, and would miss whatever that held. */
static double doubtful(double unsure, double misses)
{
    return UNSURE_DOUBT * CLAMP((unsure - misses) / UNSURE_DOUBT, UNSURE_DOUBT * unsure, unsure);
}

static void sum_events(Estimate *estimate, const Profile *profile, const ModelledEvents *modelled)
{
    Detail *detail = estimate->detail;
    detail->event_end = profile_end(profile, TABLE_EVENTS);
    detail->events = g_new0(EventSums, detail->event_end);
    for (uint32_t i = 0; i < estimate->window_count; i++) {
        const WeightedWindow *window = &estimate->windows[i];
        double misses[LEVEL_COUNT] = {0};
        for (uint32_t row = window->first_count; row < window->end_count; row++) {
            const WindowCount *count = profile_window_count(profile, row);
            detail->events[count->event].total += window->weight * (double)count->value;
            for (CacheLevel level = 0; level < LEVEL_COUNT; level++)
                misses[level] += count->event == modelled->levels[level].miss ? (double)count->value : 0;
        }
        detail->mean_weight += window->weight / estimate->window_count;
        const Window *observed = profile_window(profile, window->id);
        const double unsure[LEVEL_COUNT] = {observed->l1d_unsure, observed->l2_unsure};
        for (CacheLevel level = 0; level < LEVEL_COUNT; level++)
            detail->events[modelled->levels[level].miss].doubtful +=
                window->weight * doubtful(unsure[level], misses[level]);
    }
}

Estimate *estimate_new(const Profile *profile, uint32_t from_ms, uint32_t to_ms)
{
    Estimate *estimate = g_new0(Estimate, 1);
    estimate->detail = g_new0(Detail, 1);
    estimate->covered_share = NAN;
    const ModelledEvents modelled = modelled_events_find(profile);
    estimate->detail->modelled = modelled;
    const bool replayed = modelled.levels[LEVEL_L2].evict || profile_end(profile, TABLE_WINDOWS) > 1;
    if (replayed) {
        estimate->detail->weights = weights_assign(estimate, profile, from_ms, to_ms);
        estimate->detail->spreads = find_spreads(estimate->windows, estimate->window_count);
        sum_events(estimate, profile, &modelled);
    }
    return estimate;
}

void estimate_free(Estimate *estimate)
{
    if (!estimate)
        return;
    weights_free(estimate->detail->weights);
    g_free(estimate->detail->spreads);
    g_free(estimate->detail->events);
    g_free(estimate->detail);
    g_free((void *)estimate->windows);
    g_free(estimate);
}

bool estimate_covers(const Estimate *estimate, const Profile *profile, const Observation *observation)
{
    return estimate->window_count > 0 && weights_cover(estimate->detail->weights, profile, observation);
}

bool estimate_leaves_out(const Estimate *estimate, const Profile *profile, const Observation *observation)
{
    return estimate->window_count > 0 && weights_leave_out(estimate->detail->weights, profile, observation);
}

double estimate_count_ns(const Estimate *estimate, const WeightedWindow *window, const WindowCount *count)
{
    const double cost = window_count_cost(&estimate->detail->modelled, count);
    return cost > 0 ? cost / window->cost * window->stands_for_ns / window->weight : 0;
}

/* Adds the window that the tally has been filling to its variance. */
static void close_window(Tally *tally, const Estimate *estimate)
{
    if (tally->count == 0)
        return;
    const Spread *spread = &estimate->detail->spreads[tally->window];
    const double previous = tally->previous_window + 1 == tally->window ? tally->previous_count : 0;
    tally->variance += tally->count * (spread->own * tally->count + spread->with_previous * previous);
    tally->previous_window = tally->window;
    tally->previous_count = tally->count;
    tally->count = 0;
}

void tally_add(Tally *tally, const Estimate *estimate, uint32_t window, double count)
{
    if (window != tally->window)
        close_window(tally, estimate);
    tally->window = window;
    tally->count += (float)count;
    const WeightedWindow *weighted = &estimate->windows[window];
    tally->sum += count * weighted->weight;
    tally->timing_doubt += count * weighted->weight * weighted->timing_doubt;
}

Figure tally_figure(const Tally *tally, const Estimate *estimate, EventId event)
{
    if (estimate->window_count == 0 || event >= estimate->detail->event_end)
        return FIGURE_UNKNOWN;
    Tally closed = *tally;
    close_window(&closed, estimate);
    const EventSums *sums = &estimate->detail->events[event];
    const double share = sums->total > 0 ? tally->sum / sums->total : 1;
    const double noise = 1.96 * sqrt(fmax(closed.variance, 0));
    /* Three events may always have slipped between the windows. */
    const double unseen = 3 * estimate->detail->mean_weight;
    const double guesses = share * hypot(sums->doubtful, estimate->imputed_share * tally->sum);
    const double bias = hypot(tally->timing_doubt, guesses);
    const double uncovered = tally->sum * share * (1 / estimate->covered_share - 1);
    return (Figure){tally->sum, hypot(hypot(noise, unseen), bias) + uncovered};
}
