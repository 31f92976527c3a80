/* A growing array of fixed-size rows, known by their position and found by their leading bytes.
 * It is what interns millions of stacks: GHashTable would need an allocation for each. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    char *rows;
    uint32_t count; /* row 0 is all zeros, stands for "none" and is counted */
    uint32_t capacity;
    uint32_t row_size;
    uint32_t key_size; /* a multiple of 4, with no padding inside; 0 for a plain list */
    uint64_t *slots;   /* hash << 32 | position */
    uint32_t slot_mask;
    uint32_t indexed; /* the rows below this have slots */
} RowSet;

void row_set_init(RowSet *set, size_t row_size, size_t key_size);
void row_set_deinit(RowSet *set);
/* Back to row 0 alone, keeping the memory. */
void row_set_clear(RowSet *set);

/* Takes back the rows from this position on. */
void row_set_truncate(RowSet *set, uint32_t count);

/* The position of the row with this key, or 0. */
uint32_t row_set_find(const RowSet *set, const void *key);
/* The position of the row with the same key, after adding a copy of `row` if there was none. */
uint32_t row_set_add(RowSet *set, const void *row);
/* Room for `count` more rows, which the caller fills. If they have keys, those must be new, and are not found
 * until the next row_set_add(). */
void *row_set_extend(RowSet *set, uint32_t count);

/* Valid until the next addition. */
static inline void *row_set_at(const RowSet *set, uint32_t position)
{
    return set->rows + (size_t)position * set->row_size;
}
