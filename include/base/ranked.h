/* Stable sorting by integer keys in linear time, which is what keeps a million rows interactive. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key;
    uint64_t value;
} Ranked;

/* Smallest key first. */
void ranked_sort(Ranked *items, size_t count);
