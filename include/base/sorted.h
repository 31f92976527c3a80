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
    for (size_t half; count > 0; count = half) { /* without a branch, which no CPU could predict */
        half = count / 2;
        low += *(const uint64_t *)((const char *)rows + (low + half) * row_size) <= key ? count - half : 0;
    }
    return low;
}
