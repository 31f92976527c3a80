#include "query/window_timing.h"

#include "base/statistics.h"

enum {
    DISTURBANCE_NEIGHBOURS = 7,
    CHAIN_NEIGHBOURS = 8,
    MOST_NEIGHBOUR_DISTANCE = 100,
};
#define MOST_DEPARTURE 2.5
/* Allowances for what a window's time may be off by on balance, which `make accuracy` checks. */
#define TIMING_DOUBT 0.15
#define CHAIN_DOUBT 0.3
#define GUESS_DOUBT 0.6
/* Capped, because this doubt is of too low a figure only, and an error reaches both ways. */
#define MEMORY_LATENCY_NS 100.0
#define MOST_MEMORY_DOUBT 0.5

static bool is_chain(const Window *window)
{
    return window->undisturbed_ns > 0 && window->resumed_ns == 0 && window->accesses > 0;
}

static bool is_guess(const Window *window)
{
    return window->undisturbed_ns == 0 && window->resumed_ns == 0 && window->accesses > 0;
}

/* How much faster than after their pause the nearest windows of a stratum ran undisturbed; 0 if unknown. */
static double typical_disturbance(const Profile *profile, const WeightedWindow *windows, uint32_t count,
                                  uint32_t at)
{
    double ratios[DISTURBANCE_NEIGHBOURS + 1];
    size_t found = 0, asked = 0;
    for (uint32_t distance = 0; distance < MOST_NEIGHBOUR_DISTANCE && found < DISTURBANCE_NEIGHBOURS;
         distance++) {
        for (uint32_t other = at - distance, side = 0; side <= (distance > 0);
             other = at + distance, side++) {
            if (other >= count || windows[other].stratum != windows[at].stratum ||
                is_chain(profile_window(profile, windows[other].id)))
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

/* A chain is timed by its number of system calls. It more likely starts where calls are far apart, so it is
 * the time per access, not the speed, whose mean over the chains nearby is unbiased. */
static double chain_duration_ns(const Profile *profile, const WeightedWindow *windows, uint32_t count,
                                uint32_t at)
{
    double ns_per_access = 0, chains = 0;
    for (uint32_t other = at - MIN(at, CHAIN_NEIGHBOURS); other < MIN(count, at + CHAIN_NEIGHBOURS + 1);
         other++) {
        const Window *window = profile_window(profile, windows[other].id);
        if (windows[other].stratum == windows[at].stratum && is_chain(window)) {
            ns_per_access += (double)window->duration_ns / (double)window->accesses;
            chains++;
        }
    }
    return ns_per_access / chains * (double)profile_window(profile, windows[at].id)->accesses;
}

/* Without odometers, any L2 miss may have gone to memory where it would usually hit the last-level cache. */
static double uncorrected_doubt(const Profile *profile, const WeightedWindow *weighted)
{
    const EventId l2_miss = profile_event_named(profile, "l2-miss", SOURCE_MODELLED);
    double misses = 0;
    for (uint32_t row = weighted->first_count; row < weighted->end_count; row++)
        if (profile_window_count(profile, row)->event == l2_miss)
            misses += (double)profile_window_count(profile, row)->value;
    return TIMING_DOUBT +
           fmin(misses * MEMORY_LATENCY_NS / (double)profile_window(profile, weighted->id)->duration_ns,
                MOST_MEMORY_DOUBT);
}

/* A window takes the time that its work took undisturbed; or, where that is unknown or stands out, the time
 * after its pause, corrected as its neighbours' was. What the pause slowed it by is no time of the program's.
 */
void window_timing_weigh(const Profile *profile, WeightedWindow *windows, uint32_t count, uint32_t at)
{
    WeightedWindow *weighted = &windows[at];
    const Window *window = profile_window(profile, weighted->id);
    weighted->timing_doubt = is_chain(window) ? CHAIN_DOUBT : TIMING_DOUBT;
    if (is_guess(window)) {
        weighted->timing_doubt = GUESS_DOUBT;
        weighted->weight = weighted->stands_for_ns / (double)window->duration_ns;
        return;
    }
    if (is_chain(window)) {
        weighted->weight = weighted->stands_for_ns / chain_duration_ns(profile, windows, count, at);
        return;
    }
    const double typical = typical_disturbance(profile, windows, count, at);
    const double own =
        window->undisturbed_ns > 0 ? (double)window->duration_ns / (double)window->undisturbed_ns : 0;
    if (typical <= 0)
        weighted->timing_doubt = uncorrected_doubt(profile, weighted);
    const double disturbance = typical <= 0                                                       ? 1
                               : own > typical / MOST_DEPARTURE && own < typical * MOST_DEPARTURE ? own
                                                                                                  : typical;
    const double lost_ns =
        fmin((double)window->resumed_ns * (1 - 1 / disturbance), weighted->stands_for_ns / 2);
    weighted->weight = (weighted->stands_for_ns - lost_ns) * disturbance / (double)window->duration_ns;
}
