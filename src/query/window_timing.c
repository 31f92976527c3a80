#include "query/window_timing.h"

#include "base/statistics.h"
#include "profile/modelled.h"
#include "query/cold_code.h"

enum {
    DISTURBANCE_NEIGHBOURS = 7,
    CHAIN_NEIGHBOURS = 8,
    MOST_NEIGHBOUR_DISTANCE = 100,
};
/* Allowances for what a window's time may be off by on balance, which `make accuracy` checks. */
#define TIMING_DOUBT 0.15
#define CHAIN_DOUBT 0.3
#define GUESS_DOUBT 0.6
/* Capped, because this doubt is of too low a figure only, and an error reaches both ways. */
#define MOST_MEMORY_DOUBT 0.25

static bool crosses_calls(const Window *window)
{
    return window->resumed_ns == 0 && window->accesses > 0;
}

/* As opposed to a burst of calls, whose duration is a guess. */
static bool is_chain(const Window *window)
{
    return crosses_calls(window) && window->undisturbed_ns > 0;
}

/* How much faster than after their pause the nearest windows ran undisturbed; 0 if unknown. */
static double typical_disturbance(const Profile *profile, const WeightedWindow *windows, uint32_t count,
                                  uint32_t at)
{
    double ratios[DISTURBANCE_NEIGHBOURS + 1];
    size_t found = 0, asked = 0;
    for (uint32_t distance = 0; distance < MOST_NEIGHBOUR_DISTANCE && found < DISTURBANCE_NEIGHBOURS;
         distance++) {
        for (uint32_t other = at - distance, side = 0; side <= (distance > 0);
             other = at + distance, side++) {
            if (other >= count || crosses_calls(profile_window(profile, windows[other].id)))
                continue;
            const Window *window = profile_window(profile, windows[other].id);
            asked++;
            if (window->undisturbed_ns > 0)
                ratios[found++] = (double)window->duration_ns / (double)window->undisturbed_ns;
        }
    }
    /* Where few windows have odometers, those few are likely to be chance. */
    return found > 0 && found * 3 >= asked ? statistics_median(ratios, found) : 0;
}

/* A chain is timed by its number of system calls, which is rough, so those nearby are pooled. */
static double chain_duration_ns(const Profile *profile, const WeightedWindow *windows, uint32_t count,
                                uint32_t at)
{
    double ns = 0, accesses = 0;
    for (uint32_t other = at - MIN(at, CHAIN_NEIGHBOURS); other < MIN(count, at + CHAIN_NEIGHBOURS + 1);
         other++) {
        const Window *window = profile_window(profile, windows[other].id);
        if (is_chain(window)) {
            ns += (double)window->duration_ns;
            accesses += (double)window->accesses;
        }
    }
    return ns / accesses * (double)profile_window(profile, windows[at].id)->accesses;
}

static Costs rates_of(const Profile *profile, const ModelledEvents *events, const WeightedWindow *weighted)
{
    const Window *window = profile_window(profile, weighted->id);
    const double per_ns = 1 / (double)window->duration_ns;
    Costs rates = {.of[COST_COLD_CODE_LINE] = window->cold_code_lines * per_ns};
    for (uint32_t row = weighted->first_count; row < weighted->end_count; row++) {
        const WindowCount *count = profile_window_count(profile, row);
        if (count->event == events->instructions)
            rates.of[COST_INSTRUCTION] += (double)count->value * per_ns;
        else if (count->event == events->levels[LEVEL_L2].miss)
            rates.of[COST_L2_MISS] += (double)count->value * per_ns;
    }
    return rates;
}

/* How many times longer the window took than it would have without its pause. That is what its own odometers
 * say; or, where they say nothing or stand out, what its neighbours' do; or else what cold code explains. */
static double find_disturbance(const Profile *profile, WeightedWindow *windows, uint32_t count, uint32_t at,
                               const Costs *fit, const Costs *rates)
{
    const Window *window = profile_window(profile, windows[at].id);
    const double typical = typical_disturbance(profile, windows, count, at);
    if (typical > 0) {
        const double own =
            window->undisturbed_ns > 0 ? (double)window->duration_ns / (double)window->undisturbed_ns : 0;
        windows[at].timing_doubt = TIMING_DOUBT;
        return own > 0 ? own : typical;
    }
    /* Any L2 miss, too, may have gone to memory where it would usually hit the last-level cache. */
    const double cold_share = cold_code_share(fit, rates);
    windows[at].timing_doubt =
        TIMING_DOUBT + fmin(rates->of[COST_L2_MISS] * MEMORY_LATENCY_NS + cold_share / 2, MOST_MEMORY_DOUBT);
    /* What the pause slowed the thread by is no time of the program's. */
    const double lost_share = fmin((double)window->resumed_ns * cold_share / windows[at].stands_for_ns, 0.5);
    return (1 - lost_share) / (1 - cold_share);
}

void window_timing_weigh(const Profile *profile, WeightedWindow *windows, uint32_t count)
{
    const ModelledEvents events = modelled_events_find(profile);
    g_autofree Costs *rates = g_new0(Costs, count);
    for (uint32_t at = 0; at < count; at++)
        if (!crosses_calls(profile_window(profile, windows[at].id)))
            rates[at] = rates_of(profile, &events, &windows[at]);
    const Costs fit = cold_code_fit(rates, count);

    for (uint32_t at = 0; at < count; at++) {
        WeightedWindow *weighted = &windows[at];
        const Window *window = profile_window(profile, weighted->id);
        if (crosses_calls(window)) {
            weighted->timing_doubt = is_chain(window) ? CHAIN_DOUBT : GUESS_DOUBT;
            weighted->weight =
                weighted->stands_for_ns / (is_chain(window) ? chain_duration_ns(profile, windows, count, at)
                                                            : (double)window->duration_ns);
            continue;
        }
        const double disturbance = find_disturbance(profile, windows, count, at, &fit, &rates[at]);
        weighted->weight = weighted->stands_for_ns * disturbance / (double)window->duration_ns;
    }
}
