#include "collect/picks.h"

#include <string.h>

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

WindowRecord *picks_thin(GRand *random, const WindowRecord *whole, uint32_t one_in, uint32_t least)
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
