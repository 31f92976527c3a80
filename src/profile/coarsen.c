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

typedef struct {
    Context context;
    Thread thread;

    ContextId first;
} Role;

bool profile_needs_coarsening(const Profile *profile, uint32_t rows_left)
{
    return profile_end(profile, TABLE_OBSERVATIONS) >= MAX(COARSEN_FROM_ROWS, rows_left + rows_left / 2);
}

/* The merged row takes the time and the thread of one of its parts, by lot, which favours none on average. */
static bool absorb(Observation *merged, const Observation *part, uint64_t most_samples, GRand *random)
{
    uint64_t value;
    if ((uint64_t)merged->samples + part->samples > most_samples ||
        __builtin_add_overflow(merged->value, part->value, &value))
        return false;
    if ((double)g_rand_int(random) / UINT32_MAX * (double)value < (double)part->value) {
        merged->time_ms = part->time_ms;
        merged->context = part->context;
    }
    merged->value = value;
    merged->samples += part->samples;
    return true;
}

/* For each context the first that is like it, or itself if its thread has a sample after this time. */
static ContextId *pool_ended_threads(const Profile *profile, uint32_t end, uint32_t time_ms)
{
    g_autofree bool *running = g_new0(bool, profile_end(profile, TABLE_THREADS));
    for (uint32_t id = 1; id < end; id++) {
        const Observation *row = profile_observation(profile, id);
        running[profile_context(profile, row->context)->thread] |= row->time_ms > time_ms;
    }
    ContextId *pooled = g_new0(ContextId, profile_end(profile, TABLE_CONTEXTS));
    RowSet roles;
    row_set_init(&roles, sizeof(Role), offsetof(Role, first));
    for (ContextId id = 1; id < profile_end(profile, TABLE_CONTEXTS); id++) {
        Role role = {*profile_context(profile, id), .first = id};
        role.thread = *profile_thread(profile, role.context.thread);
        if (!running[role.context.thread])
            role.context.thread = role.thread.pid = role.thread.tid = 0;
        pooled[id] = ((const Role *)row_set_at(&roles, row_set_add(&roles, &role)))->first;
    }
    row_set_deinit(&roles);
    return pooled;
}

static uint32_t merge(Observation *rows, uint32_t end, uint32_t stretch_ms, uint64_t most_samples,
                      const ContextId *pooled)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(end);
    RowSet kinds;
    row_set_init(&kinds, sizeof(Kind), offsetof(Kind, stretch));
    uint32_t kept = 1;
    for (uint32_t id = 1; id < end; id++) {
        const Observation row = rows[id];
        const ContextId context = pooled ? pooled[row.context] : row.context;
        const Kind key = {row.stack, context, row.event, row.samples == 0, row.time_ms / stretch_ms, 0};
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
    const uint64_t most_samples = MIN(samples / LEAST_ROWS + 1, UINT16_MAX);
    uint32_t kept = end;
    for (uint32_t stretches = MOST_STRETCHES; stretches >= LEAST_STRETCHES && kept > end / 2; stretches /= 8)
        kept = merge(rows, kept, last_ms / stretches + 1, most_samples, NULL);
    if (kept > end / 2) {
        g_autofree ContextId *pooled = pool_ended_threads(profile, kept, last_ms - last_ms / LEAST_STRETCHES);
        kept = merge(rows, kept, last_ms / LEAST_STRETCHES + 1, most_samples, pooled);
    }
    memmove(rows + kept, rows + end, (set->count - end) * sizeof *rows);
    set->count -= end - kept;
    profile->coarsenings++;
    profile->version++;
    return kept;
}
