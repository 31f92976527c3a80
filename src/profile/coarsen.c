#include "profile/coarsen.h"

#include <string.h>

enum {
    /* No merged row holds more than this part of all samples, so busy stacks keep their timeline. */
    LEAST_ROWS = 1 << 15,
    /* Rows are merged within this many stretches of the run, or fewer if that leaves too many. */
    MOST_STRETCHES = 256,
    LEAST_STRETCHES = 4,
};

typedef struct {
    StackId stack;
    ContextId context;
    uint32_t event, counted;

    uint32_t stretch;
    uint32_t row; /* the one that is being filled */
} Kind;

bool profile_needs_coarsening(const Profile *profile, uint32_t rows_left)
{
    return profile_end(profile, TABLE_OBSERVATIONS) >= MAX(COARSEN_FROM_ROWS, rows_left + rows_left / 2);
}

/* The merged row takes the time of one of its parts, by lot, which on average leaves the timeline as it was.
 */
static bool absorb(Observation *merged, const Observation *part, uint64_t most_samples, GRand *random)
{
    uint64_t value;
    if ((uint64_t)merged->samples + part->samples > most_samples ||
        __builtin_add_overflow(merged->value, part->value, &value))
        return false;
    if ((double)g_rand_int(random) / UINT32_MAX * (double)value < (double)part->value)
        merged->time_ms = part->time_ms;
    merged->value = value;
    merged->samples += part->samples;
    return true;
}

static uint32_t merge(Observation *rows, uint32_t end, uint32_t stretch_ms, uint64_t most_samples)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(end);
    RowSet kinds;
    row_set_init(&kinds, sizeof(Kind), offsetof(Kind, stretch));
    uint32_t kept = 1;
    for (uint32_t id = 1; id < end; id++) {
        const Observation row = rows[id];
        const Kind key = {row.stack, row.context, row.event, row.samples == 0, row.time_ms / stretch_ms, 0};
        Kind *kind = row_set_at(&kinds, row_set_add(&kinds, &key));
        if (kind->row && kind->stretch == key.stretch && absorb(&rows[kind->row], &row, most_samples, random))
            continue;
        kind->stretch = key.stretch;
        kind->row = kept;
        rows[kept++] = row;
    }
    row_set_deinit(&kinds);
    return kept;
}

uint32_t profile_coarsen(Profile *profile, uint32_t end)
{
    RowSet *set = &profile->tables[TABLE_OBSERVATIONS];
    Observation *rows = row_set_at(set, 0);
    uint64_t samples = 0;
    uint32_t last_ms = 0;
    for (uint32_t id = 1; id < end; id++) {
        samples += rows[id].samples;
        last_ms = MAX(last_ms, rows[id].time_ms);
    }
    uint32_t kept = end;
    for (uint32_t stretches = MOST_STRETCHES; stretches >= LEAST_STRETCHES && kept > end / 2; stretches /= 8)
        kept = merge(rows, kept, last_ms / stretches + 1, MIN(samples / LEAST_ROWS + 1, UINT16_MAX));
    memmove(rows + kept, rows + end, (set->count - end) * sizeof *rows);
    set->count -= end - kept;
    profile->coarsenings++;
    profile->version++;
    return kept;
}
