#include "session/format.h"

#include <glib.h>

static uint64_t zigzag(uint64_t difference)
{
    return difference << 1 ^ -(difference >> 63);
}

static unsigned bit_length(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* Differences hide repeated values from zstd, so they have to be much shorter to be worth it. */
static bool differences_are_shorter(const uint64_t *values, size_t count)
{
    uint64_t plain = 0, differences = 0;
    for (size_t i = 1; i < count; i++) {
        plain += bit_length(values[i]);
        differences += bit_length(zigzag(values[i] - values[i - 1]));
    }
    return differences * 3 < plain * 2;
}

void column_pack(Hms__Column *column, uint64_t *values, size_t count)
{
    column->differences = differences_are_shorter(values, count);
    uint64_t all_bits = 0;
    for (size_t i = count; i-- > 0;) {
        if (column->differences)
            values[i] = zigzag(values[i] - (i ? values[i - 1] : 0));
        all_bits |= values[i];
    }
    const size_t width = (bit_length(all_bits) + 7) / 8;
    uint8_t *planes = g_malloc(width * count);
    for (size_t plane = 0; plane < width; plane++)
        for (size_t i = 0; i < count; i++)
            planes[plane * count + i] = (uint8_t)(values[i] >> plane * 8);
    column->planes = (ProtobufCBinaryData){width * count, planes};
}

static inline __attribute__((always_inline)) void unpack_width(const Hms__Column *column, uint64_t *values,
                                                               size_t count, size_t width)
{
    const uint8_t *planes = column->planes.data;
    const bool differences = column->differences;
    uint64_t previous = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = 0;
#pragma GCC unroll 4
        for (size_t plane = 0; plane < width; plane++)
            value |= (uint64_t)planes[plane * count + i] << plane * 8;
        previous += value >> 1 ^ -(value & 1);
        values[i] = differences ? previous : value;
    }
}

bool column_unpack(const Hms__Column *column, uint64_t *values, size_t count)
{
    const size_t bytes = column ? column->planes.len : 0;
    if (count == 0 || bytes % count != 0 || bytes / count > sizeof *values)
        return bytes == 0;
    /* The usual widths get a loop each. */
    switch (bytes / count) {
    case 0:
        memset(values, 0, count * sizeof *values);
        break;
    case 1:
        unpack_width(column, values, count, 1);
        break;
    case 2:
        unpack_width(column, values, count, 2);
        break;
    case 3:
        unpack_width(column, values, count, 3);
        break;
    default:
        unpack_width(column, values, count, bytes / count);
    }
    return true;
}
