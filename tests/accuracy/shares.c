/* `shares SESSION`: the modelled figures by the function that holds the machine code, which is how Cachegrind
 * groups them. Prints EVENT, FUNCTION, FIGURE and ERROR between tabs; the totals have no function. */
#include <stdio.h>

#include "cli/load.h"
#include "profile/modelled.h"
#include "query/estimate.h"

static void print_event(const Profile *profile, const Estimate *estimate, EventId event)
{
    g_autofree Tally *tallies = g_new0(Tally, profile_end(profile, TABLE_FUNCTIONS));
    for (uint32_t window = 0; window < estimate->window_count; window++) {
        for (uint32_t row = estimate->windows[window].first_count; row < estimate->windows[window].end_count;
             row++) {
            const WindowCount *count = profile_window_count(profile, row);
            if (count->event != event)
                continue;
            const FunctionId function =
                profile_outer_function(profile, profile_stack(profile, count->stack)->location);
            tally_add(&tallies[function], estimate, window, (double)count->value);
            tally_add(&tallies[0], estimate, window, (double)count->value);
        }
    }
    for (FunctionId function = 0; function < profile_end(profile, TABLE_FUNCTIONS); function++) {
        const Figure figure = tally_figure(&tallies[function], estimate, event);
        if (function == 0 || figure.value > 0)
            printf("%s\t%s\t%.0f\t%.0f\n", profile_string(profile, profile_event(profile, event)->name),
                   profile_string(profile, profile_function(profile, function)->name), figure.value,
                   figure.error);
    }
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) profile = load_files((const char *const *)argv + 1, LOAD_ALL, &error);
    if (!profile) {
        fprintf(stderr, "%s\n", error->message);
        return 1;
    }
    g_autoptr(Estimate) estimate = estimate_new(profile, 0, 0);
    const ModelledEvents events = modelled_events_find(profile);
    print_event(profile, estimate, events.instructions);
    for (CacheLevel level = 0; level < LEVEL_COUNT; level++)
        print_event(profile, estimate, events.levels[level].miss);
    printf("covered\t\t%.3f\t0\nwindows\t\t%u\t0\nattempts\t\t%u\t0\n", estimate->covered_share,
           estimate->window_count, estimate->attempts);
    return 0;
}
