#include "replay/mileage.h"

#include <math.h>
#include <sys/uio.h>

#include "base/statistics.h"

enum {
    NEIGHBOURS = 2, /* on either side of a step */
    LEAST_STEPS = 5,
    LEAST_LAPS_SEEN = 2,
};
/* A miss to memory takes at most this many times as long as a hit in L2, and as one in the last level. */
#define MOST_SPEEDUP 40.0
#define MOST_SLOWDOWN 15.0
/* A counter that starts over between readings seems to creep; one that the data drives may also race. */
#define MOST_DOUBTFUL_FACTOR 2.5
/* Below the first, the few steps that span a new start can be left out. Above the second, laps are unsure. */
#define LEAST_LAPS_IN_STEP 0.15
#define MOST_LAPS_IN_STEP 2.0

bool mileage_read_memory(const Odometers *odometers, pid_t tid, MileageReading *reading)
{
    struct iovec local[MOST_ODOMETERS], remote[MOST_ODOMETERS];
    size_t count = 0;
    for (size_t i = 0; i < odometers->count; i++) {
        if (odometers->list[i].in_register)
            continue;
        local[count] = (struct iovec){&reading->values[i], sizeof reading->values[i]};
        remote[count++] = (struct iovec){(void *)odometers->list[i].address, sizeof reading->values[i]};
    }
    return count > 0 && process_vm_readv(tid, local, count, remote, count, 0) ==
                            (ssize_t)(count * sizeof *reading->values);
}

/* A counter may start over once or twice between two samples. Its range, and the window's speed, tell how
 * often. */
static void unwrap(OdometerStep *steps, size_t count, double range, double advance_per_ns)
{
    size_t backwards = 0;
    for (size_t i = 0; i < count; i++)
        backwards += steps[i].advance * advance_per_ns < 0;
    const double lap = copysign(range, advance_per_ns);
    for (size_t i = 0; backwards >= LEAST_LAPS_SEEN && i < count; i++) {
        const double expected_laps = advance_per_ns * steps[i].span / lap, seen_laps = steps[i].advance / lap;
        if (expected_laps > LEAST_LAPS_IN_STEP && expected_laps < MOST_LAPS_IN_STEP)
            steps[i].advance += lap * fmax(round(expected_laps - seen_laps), seen_laps < 0);
    }
}

static size_t list_register_steps(const Mileage *mileage, const Odometer *odometer, OdometerStep *steps)
{
    const Register reg = odometer->address % REGISTER_COUNT;
    uint64_t lowest = UINT64_MAX, highest = 0;
    size_t count = 0;
    for (size_t i = 1; i < mileage->sighting_count; i++) {
        const Sighting *before = &mileage->sightings[i - 1], *after = before + 1;
        if (!odometers_hold_at(mileage->odometers, &before->registers) ||
            !odometers_hold_at(mileage->odometers, &after->registers))
            continue;
        const uint64_t value = after->registers.value[reg];
        steps[count++] = odometer_step(before->registers.value[reg], value, after->period_ns);
        lowest = MIN(lowest, value);
        highest = MAX(highest, value);
    }
    /* The ends of the range lie a little beyond what so many samples met. */
    if (count >= LEAST_STEPS)
        unwrap(steps, count, (double)(highest - lowest) * (double)(count + 1) / (double)(count - 1),
               odometer->per_word * mileage->window_speed);
    return count;
}

/* A sample stands for the period that it ends. */
static uint64_t sampled_between(const Mileage *mileage, uint64_t from_ns, uint64_t to_ns)
{
    uint64_t ns = 0;
    for (size_t i = 0; i < mileage->sighting_count; i++) {
        const Sighting *sighting = &mileage->sightings[i];
        const uint64_t start_ns = MAX(sighting->time_ns - sighting->period_ns, from_ns);
        ns += MAX(MIN(sighting->time_ns, to_ns), start_ns) - start_ns;
    }
    return ns;
}

/* Where the thread mostly waited, too little of the time is known. */
static size_t list_memory_steps(const Mileage *mileage, const uint64_t *spans_ns, size_t which,
                                OdometerStep *steps)
{
    size_t count = 0;
    for (size_t i = 1; i < mileage->reading_count; i++) {
        const MileageReading *before = &mileage->readings[i - 1], *after = before + 1;
        const uint64_t ns = spans_ns[i];
        if (ns > (after->time_ns - before->time_ns) / 2)
            steps[count++] = odometer_step(before->values[which], after->values[which], ns);
    }
    return count;
}

/* The thread may have gone on to other work. But a word that often stands still before that would be timed by
 * its bursts alone. Returns how many steps are left. */
static size_t drop_standstills(OdometerStep *steps, size_t count)
{
    size_t moving = 0, last_moving = 0;
    for (size_t i = 0; i < count; i++) {
        if (steps[i].advance != 0 && steps[i].span > 0) {
            steps[moving++] = steps[i];
            last_moving = i;
        }
    }
    return (double)moving >= LEAST_STEADY_SHARE * (double)(last_moving + 1) ? moving : 0;
}

/* Of the steps that lie up to `reach` from the given one. */
static double typical_slope(const OdometerStep *steps, size_t count, size_t at, size_t reach)
{
    const size_t length = MIN(2 * reach + 1, count), first = MIN(at - MIN(at, reach), count - length);
    g_autofree double *slopes = g_new(double, length);
    for (size_t i = 0; i < length; i++)
        slopes[i] = steps[first + i].advance / steps[first + i].span;
    return statistics_median(slopes, length);
}

/* One loop can change its speed severalfold, so a register's step is judged by those around it alone. A word
 * that changes its pace is more likely to be driven by other code. */
static double speed_by(const Odometer *odometer, const OdometerStep *steps, size_t count, double window_speed)
{
    double advance = 0, span = 0, squares = 0, steady = 0;
    bool doubtful = !odometer->in_register || !odometer->is_exact;
    double typical = 0;
    for (size_t i = 0; count >= LEAST_STEPS && i < count; i++) {
        if (odometer->in_register || i == 0)
            typical = typical_slope(steps, count, i, odometer->in_register ? NEIGHBOURS : count);
        const double ratio = steps[i].advance / steps[i].span / typical;
        const bool backwards = steps[i].advance * odometer->per_word < 0;
        doubtful |= backwards;
        if (backwards || ratio < 1 / MOST_STEP_RATIO || ratio > MOST_STEP_RATIO)
            continue;
        advance += steps[i].advance;
        span += steps[i].span;
        squares += pow(log(ratio), 2);
        steady++;
    }
    if (steady == 0 || steady < LEAST_STEADY_SHARE * (double)count ||
        sqrt(squares / steady) > MOST_UNEVENNESS)
        return 0;
    const double speed = advance / span / odometer->per_word;
    const double least = window_speed / (doubtful ? MOST_DOUBTFUL_FACTOR : MOST_SLOWDOWN);
    return speed >= least &&
                   speed <= window_speed * (odometer->is_exact ? MOST_SPEEDUP : MOST_DOUBTFUL_FACTOR)
               ? speed
               : 0;
}

double mileage_speed(const Mileage *mileage)
{
    g_autofree OdometerStep *steps =
        g_new(OdometerStep, MAX(mileage->sighting_count, mileage->reading_count));
    g_autofree uint64_t *spans_ns = g_new0(uint64_t, mileage->reading_count);
    for (size_t i = 1; i < mileage->reading_count; i++)
        spans_ns[i] =
            sampled_between(mileage, mileage->readings[i - 1].time_ns, mileage->readings[i].time_ns);
    double speeds[MOST_ODOMETERS + 1];
    size_t found = 0;
    for (size_t which = 0; which < mileage->odometers->count; which++) {
        const Odometer *odometer = &mileage->odometers->list[which];
        const size_t count = odometer->in_register ? list_register_steps(mileage, odometer, steps)
                                                   : list_memory_steps(mileage, spans_ns, which, steps);
        speeds[found] = speed_by(odometer, steps, drop_standstills(steps, count), mileage->window_speed);
        found += speeds[found] > 0;
    }
    if (found == 0)
        return 0;
    speeds[found] = mileage->window_speed; /* which breaks a tie */
    return statistics_median(speeds, found | 1);
}

double mileage_ns_per_count(const Mileage *mileage)
{
    if (mileage->reading_count < LEAST_STEPS || mileage->sighting_count < LEAST_STEPS)
        return 0;
    const MileageReading *first = mileage->readings, *last = first + mileage->reading_count - 1;
    const OdometerStep step = odometer_step(first->values[0], last->values[0],
                                            sampled_between(mileage, first->time_ns, last->time_ns));
    return step.advance > 0 ? step.span / step.advance : 0;
}
