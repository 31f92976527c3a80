/* Arrays of rows that start with a 64-bit key, such as an address, and are sorted by it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline int compare_keys(const void *first, const void *second)
{
    const uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

/* How many rows have a key that is not above this one. */
static inline size_t count_up_to(const void *rows, size_t count, size_t row_size, uint64_t key)
{
    size_t low = 0;
    while (low < count) {
        const size_t middle = (low + count) / 2;
        if (*(const uint64_t *)((const char *)rows + middle * row_size) <= key)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}
