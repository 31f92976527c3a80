#include "base/row_set.h"

#include <glib.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"

enum {
    FIRST_SLOT_COUNT = 16
};

void row_set_init(RowSet *set, size_t row_size, size_t key_size)
{
    *set = (RowSet){.row_size = (uint32_t)row_size, .key_size = (uint32_t)key_size, .indexed = 1};
    memset(row_set_extend(set, 1), 0, row_size);
    if (key_size > 0) {
        set->slots = g_new0(uint64_t, FIRST_SLOT_COUNT);
        set->slot_mask = FIRST_SLOT_COUNT - 1;
    }
}

void row_set_deinit(RowSet *set)
{
    g_free(set->rows);
    g_free(set->slots);
}

void row_set_clear(RowSet *set)
{
    set->count = set->indexed = 1;
    if (set->slots)
        memset(set->slots, 0, ((size_t)set->slot_mask + 1) * sizeof *set->slots);
}

void *row_set_extend(RowSet *set, uint32_t count)
{
    const uint32_t first = set->count;
    if (!g_uint_checked_add(&set->count, first, count))
        g_error("a table has more than %u rows", UINT32_MAX);
    if (set->count > set->capacity) {
        set->capacity = (uint32_t)MIN(set->count + (uint64_t)first / 2 + 8, UINT32_MAX);
        set->rows = memory_with_huge_pages(g_realloc_n(set->rows, set->capacity, set->row_size));
    }
    return row_set_at(set, first);
}

static inline uint32_t hash_key(const RowSet *set, const void *key)
{
    return hash_bytes(key, set->key_size);
}

/* Stacks and addresses, which are most keys, take no call. */
static inline bool same_key(const RowSet *set, const void *a, const void *b)
{
    return set->key_size == sizeof(uint64_t) ? memcmp(a, b, sizeof(uint64_t)) == 0
                                             : memcmp(a, b, set->key_size) == 0;
}

/* The slot that holds the key, or the empty one where it belongs. */
static inline uint64_t *find_slot(const RowSet *set, const void *key, uint32_t hash)
{
    for (uint32_t at = hash;; at++) {
        uint64_t *slot = &set->slots[at & set->slot_mask];
        if (*slot == 0 || (*slot >> 32 == hash && same_key(set, key, row_set_at(set, (uint32_t)*slot))))
            return slot;
    }
}

static void double_slots(RowSet *set)
{
    const uint32_t mask = set->slot_mask * 2 + 1;
    uint64_t *slots = memory_with_huge_pages(g_new0(uint64_t, (size_t)mask + 1));
    for (size_t old = 0; old <= set->slot_mask; old++) {
        if (set->slots[old] == 0)
            continue;
        uint64_t at = set->slots[old] >> 32;
        while (slots[at & mask] != 0)
            at++;
        slots[at & mask] = set->slots[old];
    }
    g_free(set->slots);
    set->slots = slots;
    set->slot_mask = mask;
}

uint32_t row_set_find(const RowSet *set, const void *key)
{
    return (uint32_t)*find_slot(set, key, hash_key(set, key));
}

/* The position of the row with this key or, after giving the key a slot, `set->indexed`. */
static inline uint32_t index_key(RowSet *set, const void *key)
{
    const uint32_t hash = hash_key(set, key), position = set->indexed;
    uint64_t *slot = find_slot(set, key, hash);
    if (*slot != 0)
        return (uint32_t)*slot;
    *slot = (uint64_t)hash << 32 | position;
    if (position > set->slot_mask / 4 * 3)
        double_slots(set);
    return position;
}

uint32_t row_set_add(RowSet *set, const void *row)
{
    const uint32_t position = set->count;
    if (set->key_size > 0) {
        for (; set->indexed < position; set->indexed++)
            index_key(set, row_set_at(set, set->indexed));
        const uint32_t found = index_key(set, row);
        if (found != position)
            return found;
        set->indexed++;
    }
    memcpy(row_set_extend(set, 1), row, set->row_size);
    return position;
}

/* Later rows of the same run of slots move up, or a search for them would end at the gap. */
static void vacate_slot(RowSet *set, uint32_t gap)
{
    for (uint32_t at = gap + 1; set->slots[at & set->slot_mask] != 0; at++) {
        const uint32_t home = (uint32_t)(set->slots[at & set->slot_mask] >> 32);
        if (((at - home) & set->slot_mask) >= at - gap) {
            set->slots[gap & set->slot_mask] = set->slots[at & set->slot_mask];
            gap = at;
        }
    }
    set->slots[gap & set->slot_mask] = 0;
}

void row_set_truncate(RowSet *set, uint32_t count)
{
    for (; set->count > count; set->count--) {
        const void *row = row_set_at(set, set->count - 1);
        if (set->key_size > 0 && set->count <= set->indexed)
            vacate_slot(set, (uint32_t)(find_slot(set, row, hash_key(set, row)) - set->slots));
    }
    set->indexed = MIN(set->indexed, count);
}
