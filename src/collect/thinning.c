#include "collect/thinning.h"

#include <math.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "collect/picks.h"

/* The debt is how long the link would need, at its rate, for what has been sent beyond it. */
#define LEAST_DEBT_SECONDS (-0.5)
#define DEBT_SECONDS_PER_HALVING 0.25
#define MOST_HALVINGS 6

enum {
    LEAST_PICKS = 16
};

/* Successive samples of one event, of which one is kept. A fixed place could keep meeting one thread. */
typedef struct {
    uint32_t size, seen, kept;
} Group;

struct Thinning {
    uint32_t bytes_per_second;
    double debt_seconds;
    uint64_t noted_ns;
    atomic_uint one_in;

    GRand *random;
    GArray *groups; /* by EventId */
    Record copy;
    WindowRecord *window;
};

Thinning *thinning_new(uint32_t bytes_per_second, uint64_t now_ns)
{
    Thinning *thinning = g_new(Thinning, 1);
    *thinning = (Thinning){.bytes_per_second = bytes_per_second,
                           .noted_ns = now_ns,
                           .one_in = 1,
                           .random = g_rand_new_with_seed((guint32)now_ns),
                           .groups = g_array_new(FALSE, TRUE, sizeof(Group))};
    return thinning;
}

void thinning_free(Thinning *thinning)
{
    g_rand_free(thinning->random);
    g_array_unref(thinning->groups);
    g_free(thinning->window);
    g_free(thinning);
}

void thinning_note_sent(Thinning *thinning, size_t bytes, uint64_t now_ns)
{
    const double repaid = thinning->debt_seconds - (double)(now_ns - thinning->noted_ns) / NS_PER_SECOND;
    const double debt = MAX(repaid, LEAST_DEBT_SECONDS) + (double)bytes / thinning->bytes_per_second;
    thinning->debt_seconds = MIN(debt, MOST_HALVINGS * DEBT_SECONDS_PER_HALVING);
    thinning->noted_ns = now_ns;
    thinning->one_in = (unsigned)ceil(exp2(thinning->debt_seconds / DEBT_SECONDS_PER_HALVING));
}

static const Record *thin_sample(Thinning *thinning, const Record *record)
{
    if (record->sample.event >= thinning->groups->len)
        g_array_set_size(thinning->groups, record->sample.event + 1);
    Group *group = &g_array_index(thinning->groups, Group, record->sample.event);
    if (group->seen == group->size) {
        const uint32_t size = thinning->one_in;
        *group = (Group){size, 0, (uint32_t)g_rand_int_range(thinning->random, 0, (gint32)size)};
    }
    if (group->seen++ != group->kept)
        return NULL;
    if (group->size == 1)
        return record;
    thinning->copy = *record;
    thinning->copy.sample.period *= group->size;
    return &thinning->copy;
}

static const Record *thin_window(Thinning *thinning, const Record *record)
{
    const WindowRecord *whole = record->window;
    const uint32_t one_in = thinning->one_in;
    if (one_in == 1 || whole->pick_count == 0)
        return record;
    g_free(thinning->window);
    thinning->window = picks_thin(thinning->random, whole, one_in, LEAST_PICKS);
    thinning->copy = *record;
    thinning->copy.window = thinning->window;
    return &thinning->copy;
}

const Record *thinning_apply(Thinning *thinning, const Record *record)
{
    return record->kind == RECORD_SAMPLE   ? thin_sample(thinning, record)
           : record->kind == RECORD_WINDOW ? thin_window(thinning, record)
                                           : record;
}
