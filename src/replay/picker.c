#include "replay/picker.h"

#include <stdlib.h>

void picker_reset(Picker *picker, GRand *random)
{
    picker->total = picker->count = 0;
    picker->countdown = 0;
    picker->period = 1;
    picker->random = random;
}

void picker_keep(Picker *picker, const WindowPick *pick)
{
    picker->pool[picker->count++] = *pick;
    if (picker->count == PICKER_POOL_SIZE) {
        picker->count /= 2;
        picker->period *= 2;
        for (uint32_t i = 0; i < picker->count; i++)
            picker->pool[i] = picker->pool[2 * i + g_rand_boolean(picker->random)];
    }
    /* A fixed step would keep meeting the same instruction of a loop. */
    picker->countdown += g_rand_int_range(picker->random, 1, 2 * (int32_t)picker->period);
}

static int by_place(const void *a, const void *b)
{
    const WindowPick *first = a, *second = b;
    if (first->ip != second->ip)
        return first->ip < second->ip ? -1 : 1;
    if (first->call != second->call)
        return first->call < second->call ? -1 : 1;
    return (first->traits > second->traits) - (first->traits < second->traits);
}

void picker_choose(Picker *picker, uint32_t most, GArray *picks)
{
    qsort(picker->pool, picker->count, sizeof *picker->pool, by_place);
    const uint64_t chosen = MIN(most, picker->count);
    for (uint64_t i = 0; i < chosen; i++) {
        const uint64_t place =
            i * picker->count + (uint64_t)g_rand_int_range(picker->random, 0, (int32_t)picker->count);
        WindowPick pick = picker->pool[chosen == picker->count ? i : place / chosen];
        pick.weight = (uint32_t)((i + 1) * picker->total / chosen - i * picker->total / chosen);
        g_array_append_val(picks, pick);
    }
}
