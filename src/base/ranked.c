#include "base/ranked.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum {
    FEW_ITEMS = 48,
    DIGIT_BITS = 8,
    DIGIT_VALUES = 1 << DIGIT_BITS,
};

static void insertion_sort(Ranked *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const Ranked item = items[i];
        size_t at = i;
        for (; at > 0 && items[at - 1].key > item.key; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static void sort_by_digit(const Ranked *from, Ranked *to, size_t count, unsigned shift)
{
    size_t next[DIGIT_VALUES + 1] = {0};
    for (size_t i = 0; i < count; i++)
        next[(from[i].key >> shift) % DIGIT_VALUES + 1]++;
    for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
        next[digit] += next[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[next[(from[i].key >> shift) % DIGIT_VALUES]++] = from[i];
}

void ranked_sort(Ranked *items, size_t count)
{
    if (count <= FEW_ITEMS) {
        insertion_sort(items, count);
        return;
    }
    uint64_t differing = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        differing |= items[i].key ^ items[0].key;
        sorted &= items[i - 1].key <= items[i].key;
    }
    if (sorted)
        return;

    g_autofree Ranked *spare = g_new(Ranked, count);
    Ranked *from = items;
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((differing >> shift) % DIGIT_VALUES == 0)
            continue;
        Ranked *to = from == items ? spare : items;
        sort_by_digit(from, to, count, shift);
        from = to;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}
