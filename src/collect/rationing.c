#include "collect/rationing.h"

#include "collect/picks.h"
#include "profile/facts.h"

enum {
    HALVINGS_PER_DOUBLING = 16, /* of the profile's size */
    MOST_HALVINGS = 12,
    LEAST_PICKS = 4,
    /* What a row costs in memory, with a query over it, beside a stack. */
    STACKS_PER_CONTEXT = 2,
    WINDOW_COUNTS_PER_STACK = 4,
};

typedef struct {
    uint32_t skipped;
    uint64_t owed;
    Observation last;
} Ration;

struct Rationing {
    Profile *profile;
    RunId run;
    uint32_t from_stacks;
    GArray *rations; /* by EventId */
    GRand *random;
    struct WindowRecord *window;
    bool told;
};

Rationing *rationing_new(Profile *profile, RunId run, uint32_t from_stacks)
{
    Rationing *rationing = g_new(Rationing, 1);
    *rationing = (Rationing){profile, run, from_stacks, g_array_new(FALSE, TRUE, sizeof(Ration)),
                             .random = g_rand_new_with_seed(run)};
    return rationing;
}

void rationing_free(Rationing *rationing)
{
    g_array_unref(rationing->rations);
    g_rand_free(rationing->random);
    g_free(rationing->window);
    g_free(rationing);
}

static uint32_t one_in(Rationing *rationing)
{
    Profile *profile = rationing->profile;
    const uint64_t from = rationing->from_stacks;
    const uint64_t size = profile_end(profile, TABLE_STACKS) +
                          (uint64_t)profile_end(profile, TABLE_CONTEXTS) * STACKS_PER_CONTEXT +
                          profile_end(profile, TABLE_WINDOW_COUNTS) / WINDOW_COUNTS_PER_STACK;
    if (!from || size < from)
        return 1;
    if (!rationing->told)
        profile_add_caveat(profile, rationing->run,
                           "to spare memory in this long run, one sample of a rare stack stands for several");
    rationing->told = true;
    return 1U << MIN(1 + (size - from) * HALVINGS_PER_DOUBLING / from, MOST_HALVINGS);
}

static Ration *ration_of(const Rationing *rationing, EventId event)
{
    if (event >= rationing->rations->len)
        g_array_set_size(rationing->rations, event + 1);
    return &g_array_index(rationing->rations, Ration, event);
}

bool rationing_has_room(Rationing *rationing, EventId event)
{
    const Ration *ration = ration_of(rationing, event);
    return !ration->last.stack || ration->skipped + 1 >= one_in(rationing);
}

void rationing_leave_out(Rationing *rationing, const SampleRecord *sample)
{
    Ration *ration = ration_of(rationing, sample->event);
    ration->skipped++;
    ration->owed += sample->period;
}

void rationing_admit(Rationing *rationing, Observation *observation)
{
    Ration *ration = ration_of(rationing, observation->event);
    observation->value += ration->owed;
    *ration = (Ration){.last = *observation};
}

const struct WindowRecord *rationing_window(Rationing *rationing, const struct WindowRecord *window)
{
    const uint32_t step = one_in(rationing);
    if (step == 1)
        return window;
    g_free(rationing->window);
    return rationing->window = picks_thin(rationing->random, window, step, LEAST_PICKS);
}

void rationing_finish(Rationing *rationing)
{
    for (EventId event = 0; event < rationing->rations->len; event++) {
        Ration *ration = ration_of(rationing, event);
        ration->last.value = ration->owed;
        if (ration->owed)
            profile_put_observation(rationing->profile, &ration->last);
        ration->owed = 0;
    }
}
