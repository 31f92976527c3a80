#include "collect/thinning.h"

#include <math.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "collect/window.h"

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

/* One of them, chosen by weight, with the weight of all. */
static WindowPick merge_picks(GRand *random, const WindowPick *picks, uint32_t count)
{
    WindowPick chosen = picks[0];
    uint64_t weight = 0;
    for (uint32_t i = 0; i < count; i++) {
        weight += picks[i].weight;
        if (g_rand_double(random) * (double)weight < picks[i].weight)
            chosen = picks[i];
    }
    chosen.weight = (uint32_t)MIN(weight, UINT32_MAX);
    return chosen;
}

/* Picks of a kind are adjacent and in the order of their places, so neighbours are alike. */
static uint32_t thin_picks(GRand *random, const WindowRecord *window, uint32_t one_in, uint32_t least,
                           WindowPick *kept)
{
    uint32_t count = 0;
    for (uint32_t first = 0, end = 0; first < window->pick_count; first = end) {
        const uint32_t kind = window->picks[first].kind;
        while (end < window->pick_count && window->picks[end].kind == kind)
            end++;
        const uint32_t step = CLAMP((end - first) / least, 1, one_in);
        for (uint32_t at = first; at < end; at += step)
            kept[count++] = merge_picks(random, &window->picks[at], MIN(step, end - at));
    }
    return count;
}

/* Each call would become a stack. Those that lead to no pick become frames at the stop, which have theirs. */
static void forget_unused_calls(WindowRecord *window)
{
    WindowCall *calls = (WindowCall *)(window->picks + window->pick_count);
    g_autofree bool *used = g_new0(bool, window->call_count);
    for (uint32_t i = 0; i < window->pick_count; i++)
        used[window->picks[i].call] = true;
    for (uint32_t i = window->call_count; i-- > 0;) {
        if (used[i])
            used[calls[i].caller] = true;
        else
            calls[i] = (WindowCall){.caller = i};
    }
}

WindowRecord *thinning_of_window(GRand *random, const WindowRecord *whole, uint32_t one_in, uint32_t least)
{
    WindowRecord *window = g_malloc(whole->bytes);
    *window = *whole;
    window->pick_count = thin_picks(random, whole, one_in, least, window->picks);
    window->bytes -= (whole->pick_count - window->pick_count) * sizeof(WindowPick);
    memcpy(window->picks + window->pick_count, whole->picks + whole->pick_count,
           whole->bytes - window_record_bytes(whole->pick_count, 0, 0));
    forget_unused_calls(window);
    return window;
}

static const Record *thin_window(Thinning *thinning, const Record *record)
{
    const WindowRecord *whole = record->window;
    const uint32_t one_in = thinning->one_in;
    if (one_in == 1 || whole->pick_count == 0)
        return record;
    g_free(thinning->window);
    thinning->window = thinning_of_window(thinning->random, whole, one_in, LEAST_PICKS);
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
