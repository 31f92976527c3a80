/* Calls and returns are paired by where the return address lies, so that longjmp and exceptions, which
 * leave frames without returning, do no lasting damage. */
#include "replay/calls.h"

void calls_init(Calls *calls)
{
    row_set_init(&calls->tree, sizeof(WindowCall), sizeof(WindowCall));
}

void calls_deinit(Calls *calls)
{
    row_set_deinit(&calls->tree);
}

void calls_reset(Calls *calls, uint64_t sp)
{
    row_set_clear(&calls->tree);
    calls->depth = 0;
    calls->current = row_set_add(&calls->tree, &(WindowCall){.address = sp});
}

/* Whether one of them had its return address exactly there. */
static bool close_calls_up_to(Calls *calls, uint64_t slot)
{
    bool found = false;
    while (calls->depth > 0 && calls->open[calls->depth - 1].slot <= slot) {
        found = calls->open[--calls->depth].slot == slot;
        calls->current = calls->open[calls->depth].caller;
    }
    return found;
}

void calls_enter(Calls *calls, uint64_t call_address, uint64_t slot)
{
    close_calls_up_to(calls, slot);
    if (calls->depth == MOST_OPEN_CALLS)
        return;
    calls->open[calls->depth].slot = slot;
    calls->open[calls->depth++].caller = calls->current;
    calls->current = row_set_add(&calls->tree, &(WindowCall){call_address, calls->current});
}

void calls_return(Calls *calls, uint64_t slot)
{
    if (!close_calls_up_to(calls, slot) && calls->depth == 0)
        calls->current = row_set_add(&calls->tree, &(WindowCall){.address = slot + sizeof(uint64_t)});
}

/* `positions` holds one more than the position of each row that is in `extracted`. */
static uint32_t extract(const Calls *calls, uint32_t row, uint32_t *positions, GArray *extracted)
{
    if (positions[row])
        return positions[row] - 1;
    WindowCall call = *(const WindowCall *)row_set_at(&calls->tree, row);
    call.caller = call.caller ? extract(calls, (uint32_t)call.caller, positions, extracted) : extracted->len;
    if (extracted->len == WINDOW_MOST_CALLS)
        return (uint32_t)MIN(call.caller, WINDOW_MOST_CALLS - 1);
    g_array_append_val(extracted, call);
    positions[row] = extracted->len;
    return extracted->len - 1;
}

GArray *calls_extract(const Calls *calls, GArray *picks)
{
    GArray *extracted = g_array_new(FALSE, FALSE, sizeof(WindowCall));
    g_autofree uint32_t *positions = g_new0(uint32_t, calls->tree.count);
    extract(calls, 1, positions, extracted);
    for (guint i = 0; i < picks->len; i++) {
        WindowPick *pick = &g_array_index(picks, WindowPick, i);
        pick->call = pick->call ? extract(calls, pick->call, positions, extracted) : 0;
    }
    return extracted;
}
