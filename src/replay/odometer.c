#include "replay/odometer.h"

#include <math.h>
#include <sys/uio.h>

#include "base/statistics.h"

enum {
    MOST_CANDIDATES = 1 << 15,
    LEAST_STEPS = 3,
    LEAST_ADVANCE = 16, /* so that rounding to whole units does not matter */
    MOST_REGISTER_ODOMETERS = 8,
};
/* A step that is further than this factor from the median one is a counter starting over, or another use. */
#define MOST_STEP_RATIO 3.0
#define LEAST_STEADY_SHARE 0.7
#define MOST_UNEVENNESS 0.35
/* A miss to memory takes no more than this many times as long as a hit in L2. */
#define MOST_DISTURBANCE 40.0
/* What the helper has just fetched comes sooner, but still needs its page looked up. */
#define MOST_ADVANTAGE 2.5

typedef struct {
    double advance, span;
} Step;

typedef struct {
    double slope;      /* 0 if it does not advance steadily */
    double unevenness; /* of the steps' slopes, relative to their mean */
    double advance;
} Trend;

static Step step_between(uint64_t before, uint64_t after, uint64_t span)
{
    return (Step){(int32_t)(after - before), (double)span};
}

static Trend find_trend(const Step *steps, size_t count)
{
    double slopes[MOST_READINGS];
    if (count < LEAST_STEPS)
        return (Trend){0};
    for (size_t i = 0; i < count; i++)
        slopes[i] = steps[i].advance / steps[i].span;
    const double typical = statistics_median(slopes, count);
    double advance = 0, span = 0, squares = 0;
    size_t steady = 0;
    for (size_t i = 0; typical != 0 && i < count; i++) {
        const double slope = steps[i].advance / steps[i].span;
        if (slope / typical < 1 / MOST_STEP_RATIO || slope / typical > MOST_STEP_RATIO)
            continue;
        advance += steps[i].advance;
        span += steps[i].span;
        squares += slope * slope * steps[i].span;
        steady++;
    }
    if (steady < LEAST_STEPS || (double)steady < LEAST_STEADY_SHARE * (double)count)
        return (Trend){0};
    const double slope = advance / span;
    return (Trend){slope, sqrt(fmax(squares / span / (slope * slope) - 1, 0)), fabs(advance)};
}

static bool is_odometer(Trend trend)
{
    return trend.slope != 0 && trend.advance >= LEAST_ADVANCE && trend.unevenness <= MOST_UNEVENNESS;
}

typedef struct {
    uint64_t address;
    const uint32_t *word;
    uint32_t values[CHECKPOINTS + 1];
    Trend trend;
} Candidate;

static void note_changed_words(void *visitor, uint64_t address, const uint8_t *original, const uint8_t *copy)
{
    GArray *candidates = visitor;
    const uint32_t *before = (const uint32_t *)original, *now = (const uint32_t *)copy;
    const guint first = candidates->len;
    if (first >= MOST_CANDIDATES || memcmp(original, copy, PAGE_BYTES) == 0)
        return;
    for (size_t i = 0; i < PAGE_BYTES / sizeof *now; i++)
        if (now[i] != before[i])
            g_array_append_vals(candidates,
                                &(Candidate){address + i * sizeof *now, &now[i], .values = {before[i]}}, 1);
    /* A page that changed all over is a buffer, and would crowd out the rest. */
    if (candidates->len - first > PAGE_BYTES / sizeof *now / 2)
        g_array_set_size(candidates, first);
}

void odometer_checkpoint(OdometerSearch *search, const Mirror *mirror, uint64_t position)
{
    if (search->checkpoints == CHECKPOINTS)
        return;
    if (!search->candidates) {
        search->candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
        mirror_visit_written(mirror, note_changed_words, search->candidates);
    }
    const unsigned now = ++search->checkpoints;
    search->positions[now] = position;
    for (guint i = search->candidates->len; i-- > 0;) {
        Candidate *candidate = &g_array_index(search->candidates, Candidate, i);
        candidate->values[now] = *candidate->word;
        if (candidate->values[now] == candidate->values[now - 1])
            g_array_remove_index_fast(search->candidates, i);
    }
}

static int by_unevenness(gconstpointer a, gconstpointer b)
{
    const double first = ((const Candidate *)a)->trend.unevenness,
                 second = ((const Candidate *)b)->trend.unevenness;
    return (first > second) - (first < second);
}

void odometers_add_memory(Odometers *odometers, OdometerSearch *search)
{
    g_autoptr(GArray) candidates = g_steal_pointer(&search->candidates);
    if (!candidates)
        return;
    for (guint i = candidates->len; i-- > 0;) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        Step steps[CHECKPOINTS];
        for (unsigned at = 0; at < search->checkpoints; at++)
            steps[at] = step_between(candidate->values[at], candidate->values[at + 1],
                                     search->positions[at + 1] - search->positions[at]);
        candidate->trend = find_trend(steps, search->checkpoints);
        if (!is_odometer(candidate->trend))
            g_array_remove_index_fast(candidates, i);
    }
    g_array_sort(candidates, by_unevenness);
    for (guint i = 0; i < candidates->len && odometers->count < MOST_ODOMETERS; i++) {
        const Candidate *candidate = &g_array_index(candidates, Candidate, i);
        odometers->list[odometers->count++] = (Odometer){candidate->address, false, candidate->trend.slope};
    }
}

void odometers_add_registers(Odometers *odometers, const Registers *const *states, const uint64_t *positions,
                             size_t count)
{
    odometers->lowest_ip = odometers->lowest_sp = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        odometers->lowest_ip = MIN(odometers->lowest_ip, states[i]->value[REGISTER_IP]);
        odometers->highest_ip = MAX(odometers->highest_ip, states[i]->value[REGISTER_IP]);
        odometers->lowest_sp = MIN(odometers->lowest_sp, states[i]->value[REGISTER_SP]);
        odometers->highest_sp = MAX(odometers->highest_sp, states[i]->value[REGISTER_SP]);
    }
    for (Register reg = 0; count > 0 && reg < REGISTER_IP && odometers->count < MOST_REGISTER_ODOMETERS;
         reg++) {
        Step steps[MOST_READINGS];
        for (size_t i = 1; i < count; i++)
            steps[i - 1] = step_between(states[i - 1]->value[reg], states[i]->value[reg],
                                        positions[i] - positions[i - 1]);
        const Trend trend = find_trend(steps, count - 1);
        if (is_odometer(trend))
            odometers->list[odometers->count++] = (Odometer){reg, true, trend.slope};
    }
}

void odometers_read_memory(const Odometers *odometers, pid_t tid, OdometerReading *reading)
{
    struct iovec local[MOST_ODOMETERS], remote[MOST_ODOMETERS];
    size_t count = 0;
    for (size_t i = 0; i < odometers->count; i++) {
        if (odometers->list[i].in_register)
            continue;
        local[count] = (struct iovec){&reading->memory[i], sizeof reading->memory[i]};
        remote[count++] = (struct iovec){(void *)odometers->list[i].address, sizeof reading->memory[i]};
    }
    reading->has_memory = count > 0 && process_vm_readv(tid, local, count, remote, count, 0) ==
                                           (ssize_t)(count * sizeof *reading->memory);
}

static bool read_value(const Odometers *odometers, size_t which, const OdometerReading *reading,
                       uint64_t *value)
{
    const Odometer *odometer = &odometers->list[which];
    const uint64_t ip = reading->registers.value[REGISTER_IP], sp = reading->registers.value[REGISTER_SP];
    *value = odometer->in_register ? reading->registers.value[odometer->address % REGISTER_COUNT]
                                   : reading->memory[which];
    if (!odometer->in_register)
        return reading->has_memory;
    return ip >= odometers->lowest_ip && ip <= odometers->highest_ip && sp >= odometers->lowest_sp &&
           sp <= odometers->highest_sp;
}

bool speed_is_plausible(double speed, double disturbed)
{
    return speed >= disturbed / MOST_ADVANTAGE && speed <= disturbed * MOST_DISTURBANCE;
}

double odometers_words_per_ns(const OdometerWatch *watch, const OdometerReading *readings, size_t count)
{
    const Odometers *odometers = watch->odometers;
    double speeds[MOST_ODOMETERS];
    size_t speed_count = 0;
    for (size_t which = 0; which < odometers->count; which++) {
        Step steps[MOST_READINGS];
        size_t step_count = 0, possible_steps = 0;
        for (size_t i = 1; i < count; i++) {
            uint64_t before, after;
            if (!read_value(odometers, which, &readings[i - 1], &before) ||
                !read_value(odometers, which, &readings[i], &after))
                continue;
            possible_steps++;
            if (before != after)
                steps[step_count++] =
                    step_between(before, after, readings[i].elapsed_ns - readings[i - 1].elapsed_ns);
        }
        const Trend trend = find_trend(steps, step_count);
        /* A word that often stands still would be timed by its bursts alone. */
        if (trend.unevenness > MOST_UNEVENNESS ||
            (!odometers->list[which].in_register &&
             (double)step_count < LEAST_STEADY_SHARE * (double)possible_steps))
            continue;
        const double speed = trend.slope / odometers->list[which].per_word;
        if (speed_is_plausible(speed, watch->disturbed_words_per_ns))
            speeds[speed_count++] = speed;
    }
    return speed_count > 0 ? statistics_median(speeds, speed_count) : 0;
}
