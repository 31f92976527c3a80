#include "session/format.h"

#include <glib.h>

enum {
    PLANE_BITS = 7,
    GOES_ON = 1 << PLANE_BITS,
    MOST_PLANES = 10,
};

static uint64_t zigzag(uint64_t difference)
{
    return difference << 1 ^ -(difference >> 63);
}

static uint64_t rise(uint64_t value, uint64_t highest)
{
    return value > highest ? (value - highest) * 2 - 1 : value * 2;
}

static unsigned bit_length(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* Differences hide repeated values from zstd, so they have to be much shorter to be worth it. */
static Hms__Column__Coding choose_coding(const uint64_t *values, size_t count)
{
    uint64_t plain = 0, differences = 0, rises = 0, highest = values[0];
    for (size_t i = 1; i < count; i++) {
        plain += bit_length(values[i]);
        differences += bit_length(zigzag(values[i] - values[i - 1]));
        rises += bit_length(rise(values[i], highest));
        highest = MAX(highest, values[i]);
    }
    if (differences * 3 < MIN(plain, rises) * 2)
        return HMS__COLUMN__CODING__DIFFERENCES;
    return rises < plain && highest <= INT64_MAX ? HMS__COLUMN__CODING__RISES : HMS__COLUMN__CODING__PLAIN;
}

void column_pack(Hms__Column *column, uint64_t *values, size_t count)
{
    column->coding = count > 0 ? choose_coding(values, count) : HMS__COLUMN__CODING__PLAIN;
    uint64_t previous = 0, highest = 0;
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t value = values[i];
        if (column->coding != HMS__COLUMN__CODING__PLAIN)
            values[i] = column->coding == HMS__COLUMN__CODING__RISES ? rise(value, highest)
                                                                     : zigzag(value - previous);
        previous = value;
        highest = MAX(highest, value);
        bytes += (bit_length(values[i] | 1) + PLANE_BITS - 1) / PLANE_BITS;
    }
    if (highest == 0)
        return;
    uint8_t *at = g_malloc(bytes);
    column->planes = (ProtobufCBinaryData){bytes, at};
    for (size_t going_on = 0; count > 0; count = going_on, going_on = 0) {
        for (size_t i = 0; i < count; i++) {
            const uint64_t rest = values[i] >> PLANE_BITS;
            *at++ = (uint8_t)(values[i] % GOES_ON | (rest ? GOES_ON : 0));
            values[going_on] = rest;
            going_on += rest != 0;
        }
    }
}

static bool read_planes(ProtobufCBinaryData planes, uint64_t *values, size_t count)
{
    if (planes.len < count)
        return false;
    g_autofree uint32_t *going_on = g_malloc_n(count + 1, sizeof *going_on);
    const uint8_t *at = planes.data, *end = at + planes.len;
    size_t left = 0;
    for (uint32_t i = 0; i < count; i++, at++) {
        const uint8_t byte = *at;
        values[i] = byte % GOES_ON;
        going_on[left] = i;
        left += byte / GOES_ON;
    }
    for (unsigned plane = 1; plane < MOST_PLANES && left > 0 && left <= (size_t)(end - at); plane++) {
        count = left;
        left = 0;
        for (size_t i = 0; i < count; i++, at++) {
            const uint8_t byte = *at;
            const uint32_t row = going_on[i];
            values[row] |= (uint64_t)(byte % GOES_ON) << plane * PLANE_BITS;
            going_on[left] = row;
            left += byte / GOES_ON;
        }
    }
    return left == 0 && at == end;
}

bool column_unpack(const Hms__Column *column, uint64_t *values, size_t count)
{
    if (!column) {
        memset(values, 0, count * sizeof *values);
        return true;
    }
    if (!read_planes(column->planes, values, count))
        return false;
    uint64_t base = 0;
    switch (column->coding) {
    case HMS__COLUMN__CODING__DIFFERENCES:
        for (size_t i = 0; i < count; i++)
            values[i] = base += values[i] >> 1 ^ -(values[i] & 1);
        return true;
    case HMS__COLUMN__CODING__RISES:
        for (size_t i = 0; i < count; i++)
            values[i] = values[i] & 1 ? base += values[i] / 2 + 1 : values[i] / 2;
        return true;
    default:
        return column->coding == HMS__COLUMN__CODING__PLAIN;
    }
}
