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

/* Adds a plane that has a byte for every row, and returns how many of them go on. */
static size_t add_full_plane(const uint8_t *restrict bytes, unsigned plane, uint64_t *restrict values,
                             size_t count)
{
    uint32_t going_on = 0;
    for (size_t i = 0; i < count; i++)
        going_on += bytes[i] / GOES_ON;
    for (size_t i = 0; i < count; i++)
        values[i] |= (uint64_t)(bytes[i] % GOES_ON) << plane * PLANE_BITS;
    return going_on;
}

static bool read_planes(ProtobufCBinaryData planes, uint64_t *values, size_t count)
{
    const uint8_t *at = planes.data, *end = at + planes.len;
    size_t left = count;
    unsigned plane = 0;
    for (; left == count && plane < MOST_PLANES && left <= (size_t)(end - at); at += count)
        left = add_full_plane(at, plane++, values, count);
    if (left == 0 || left == count)
        return left == 0 && at == end;

    g_autofree uint32_t *rows = g_new0(uint32_t, left + 1);
    const uint8_t *last_full = at - count;
    for (uint32_t row = 0, found = 0; row < count; found += last_full[row++] / GOES_ON)
        rows[found] = row;
    for (; left > 0 && plane < MOST_PLANES && left <= (size_t)(end - at); plane++) {
        count = left;
        left = 0;
        for (size_t i = 0; i < count; i++) {
            const uint8_t byte = *at++;
            const uint32_t row = rows[i];
            values[row] |= (uint64_t)(byte % GOES_ON) << plane * PLANE_BITS;
            rows[left] = row;
            left += byte / GOES_ON;
        }
    }
    return left == 0 && at == end;
}

bool column_unpack(const Hms__Column *column, uint64_t *values, size_t count)
{
    memset(values, 0, count * sizeof *values);
    if (!column || count == 0)
        return true;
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
