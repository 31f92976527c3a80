#include "replay/pace.h"

#include <glib.h>
#include <math.h>

#include "base/clock.h"

#define DEFAULT_BUDGET 0.05
/* For what cannot be counted, such as caches to fill again long after a pause. */
#define RESERVE 0.01
/* However much the time samples take of the budget, windows keep this part. */
#define LEAST_PART 0.25
/* A launched command may be short, so it pays this much more, most of it in its first seconds. */
#define EARLY_EXTRA_NS (0.85 * NS_PER_SECOND)
#define EARLY_TIME_NS (3.0 * NS_PER_SECOND)
/* So that attempts which cost the target nothing do not run without a break. */
#define LEAST_COST_NS NS_PER_MS
/* Windows are kept, so an old run takes fewer: its memory then grows with the logarithm of its age. */
#define WINDOWS_PER_AGE 1000
/* What an idle spell may save up. */
#define MOST_CREDIT_NS (20 * NS_PER_MS)

Pace pace_new(double budget, bool launched, double sampling_share)
{
    const double lost = MIN(budget > 0 ? budget : DEFAULT_BUDGET, 0.99);
    const double counted = MAX(lost - sampling_share - RESERVE, lost * LEAST_PART);
    return (Pace){.share = counted / (1 - counted), .extra_ns = launched && budget <= 0 ? EARLY_EXTRA_NS : 0};
}

static double early_part_left(const Pace *pace)
{
    return exp(-(double)pace->run_ns / EARLY_TIME_NS);
}

static double allowed_ns(const Pace *pace)
{
    return pace->share * (double)pace->run_ns + pace->extra_ns * (1 - early_part_left(pace));
}

static double extra_share(const Pace *pace)
{
    return pace->extra_ns / EARLY_TIME_NS * early_part_left(pace);
}

bool pace_is_early(const Pace *pace)
{
    return extra_share(pace) > pace->share;
}

uint64_t pace_gap_ns(const Pace *pace, uint64_t cost_ns)
{
    return (uint64_t)((double)cost_ns / (pace->share + extra_share(pace)));
}

uint64_t pace_wait_ns(const Pace *pace)
{
    return pace_gap_ns(pace, (uint64_t)MAX((double)pace->spent_ns - allowed_ns(pace), 0));
}

void pace_spend(Pace *pace, uint64_t cost_ns)
{
    pace->spent_ns =
        (uint64_t)MAX((double)pace->spent_ns, allowed_ns(pace) - MOST_CREDIT_NS) +
        MAX(cost_ns, LEAST_COST_NS + (uint64_t)(pace->share * (double)pace->run_ns / WINDOWS_PER_AGE));
}
