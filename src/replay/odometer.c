#include "replay/odometer.h"

#include <math.h>

#include "base/statistics.h"

enum {
    MOST_CANDIDATES = 1 << 15,
    LEAST_STEPS = 3,
    LEAST_ADVANCE = 16, /* so that rounding to whole units does not matter */
    MOST_REGISTER_ODOMETERS = 8,
    LOOP_REACH_BYTES = 256, /* from the block that closes it */
};
#define EXACT_UNEVENNESS 0.02

typedef struct {
    double slope;      /* 0 if it does not advance steadily */
    double unevenness; /* of the steps' slopes, relative to their mean */
    double advance;
} Trend;

static Trend find_trend(const OdometerStep *steps, size_t count)
{
    double slopes[MOST_STATES];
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

static Odometer odometer_of(uint64_t address, bool in_register, Trend trend)
{
    return (Odometer){address, in_register, trend.unevenness <= EXACT_UNEVENNESS, trend.slope};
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

void odometer_checkpoint(OdometerSearch *search, const Mirror *mirror, const Registers *registers,
                         uint64_t position)
{
    if (search->checkpoints == CHECKPOINTS)
        return;
    if (!search->candidates) {
        search->candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
        mirror_visit_written(mirror, note_changed_words, search->candidates);
    }
    search->registers[search->checkpoints] = *registers;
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
        OdometerStep steps[CHECKPOINTS];
        for (unsigned at = 0; at < search->checkpoints; at++)
            steps[at] = odometer_step(candidate->values[at], candidate->values[at + 1],
                                      search->positions[at + 1] - search->positions[at]);
        candidate->trend = find_trend(steps, search->checkpoints);
        if (!is_odometer(candidate->trend))
            g_array_remove_index_fast(candidates, i);
    }
    g_array_sort(candidates, by_unevenness);
    for (guint i = 0; i < candidates->len && odometers->count < MOST_ODOMETERS; i++) {
        const Candidate *candidate = &g_array_index(candidates, Candidate, i);
        odometers->list[odometers->count++] = odometer_of(candidate->address, false, candidate->trend);
    }
}

static void find_range(Odometers *odometers, const Registers *const *states, size_t count)
{
    odometers->lowest_ip = odometers->lowest_sp = UINT64_MAX;
    odometers->highest_ip = odometers->highest_sp = 0;
    for (size_t i = 0; i < count; i++) {
        odometers->lowest_ip = MIN(odometers->lowest_ip, states[i]->value[REGISTER_IP]);
        odometers->highest_ip = MAX(odometers->highest_ip, states[i]->value[REGISTER_IP]);
        odometers->lowest_sp = MIN(odometers->lowest_sp, states[i]->value[REGISTER_SP]);
        odometers->highest_sp = MAX(odometers->highest_sp, states[i]->value[REGISTER_SP]);
    }
}

static Trend trend_of(Register reg, const Registers *const *states, const uint64_t *places, size_t count)
{
    OdometerStep steps[MOST_STATES];
    for (size_t i = 1; i < count; i++)
        steps[i - 1] =
            odometer_step(states[i - 1]->value[reg], states[i]->value[reg], places[i] - places[i - 1]);
    return count > 0 ? find_trend(steps, count - 1) : (Trend){0};
}

void odometers_add_registers(Odometers *odometers, const Registers *const *states, const uint64_t *positions,
                             size_t count)
{
    find_range(odometers, states, count);
    for (Register reg = 0; reg < REGISTER_IP && odometers->count < MOST_REGISTER_ODOMETERS; reg++) {
        const Trend trend = trend_of(reg, states, positions, count);
        if (is_odometer(trend))
            odometers->list[odometers->count++] = odometer_of(reg, true, trend);
    }
}

double odometers_time_loop(Odometers *odometers, const OdometerSearch *search, const Registers *const *states,
                           const uint64_t *elapsed_ns, size_t count)
{
    const Registers *inside[MOST_STATES];
    for (unsigned i = 0; i < search->checkpoints; i++)
        inside[i] = &search->registers[i];
    Odometers found = {0};
    odometers_add_registers(&found, inside, search->positions + 1, search->checkpoints);
    found.lowest_ip -= LOOP_REACH_BYTES;
    found.highest_ip += LOOP_REACH_BYTES;

    uint64_t inside_ns[MOST_STATES];
    size_t inside_count = 0, timed = 0;
    for (size_t i = 0; i < count; i++) {
        inside[inside_count] = states[i];
        inside_ns[inside_count] = elapsed_ns[i];
        inside_count += odometers_hold_at(&found, states[i]);
    }
    double ns_per_word[MOST_REGISTER_ODOMETERS];
    for (const Odometer *odometer = found.list; odometer < found.list + found.count; odometer++) {
        const Trend trend = trend_of((Register)odometer->address, inside, inside_ns, inside_count);
        if (trend.slope * odometer->per_word <= 0)
            continue;
        odometers->list[timed] = *odometer;
        ns_per_word[timed++] = odometer->per_word / trend.slope;
    }
    if (timed == 0)
        return 0;
    odometers->count = timed;
    find_range(odometers, inside, inside_count);
    return statistics_median(ns_per_word, timed);
}
