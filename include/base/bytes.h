/* Reading outside bytes within their bounds. Past the end come NULL and zeros, and `overrun` is set. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const uint8_t *at, *end;
    bool overrun;
} ByteReader;

static inline size_t bytes_left(const ByteReader *reader)
{
    return (size_t)(reader->end - reader->at);
}

static inline const void *bytes_take(ByteReader *reader, uint64_t count, size_t size)
{
    if (count > bytes_left(reader) / size) {
        reader->overrun = true;
        return NULL;
    }
    const void *start = reader->at;
    reader->at += count * size;
    return start;
}

/* Little-endian, of up to 8 bytes. */
static inline uint64_t bytes_number(ByteReader *reader, size_t size)
{
    uint64_t value = 0;
    const void *bytes = bytes_take(reader, size, 1);
    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

/* A reader of the next `length` bytes alone, or an empty one that has overrun. */
static inline ByteReader bytes_part(ByteReader *reader, uint64_t length)
{
    const uint8_t *start = reader->at;
    const bool whole = bytes_take(reader, length, 1) != NULL;
    return (ByteReader){start, reader->at, !whole};
}
