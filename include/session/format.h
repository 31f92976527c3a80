/* What the writer and the reader of sessions agree on: the header, the limits and the packing of columns. */
#pragma once

#include <session.pb-c.h>
#include <stdbool.h>
#include <string.h>

#include "profile/schema.h"

/* A skippable zstd frame of 12 bytes, the last four of which are the version. */
#define SESSION_MAGIC "\x5e\x2a\x4d\x18\x0c\0\0\0hotmiss\0"

enum {
    SESSION_VERSION = 1,
    SESSION_MAGIC_BYTES = sizeof SESSION_MAGIC - 1,
    SESSION_HEADER_BYTES = SESSION_MAGIC_BYTES + sizeof(uint32_t),
    SESSION_MAX_PIECE_BYTES = 64 << 20,
    SESSION_MAX_STRING_BYTES = 16 << 20,
    /* A session may weigh this many times its size. It weighs its unpacked bytes, and more for each row. */
    SESSION_MAX_EXPANSION = 1024,
    SESSION_ROW_WEIGHT = 32,
};

/* Fills in the planes, which the caller frees. Overwrites the values. */
void column_pack(Hms__Column *column, uint64_t *values, size_t count);
/* False if the column cannot hold `count` values. A NULL column is all zeros. */
bool column_unpack(const Hms__Column *column, uint64_t *values, size_t count);

/* Whether a row may come to refer, through this field, to a later row of its own table. */
static inline bool field_may_refer_ahead(TableKind table, const FieldSchema *field)
{
    return field->refers_to == table && field->offset >= profile_schema[table].key_size;
}

static inline uint64_t field_get(const FieldSchema *field, const void *row)
{
    const void *at = (const char *)row + field->offset;
    switch (field->size) {
    case sizeof(uint8_t):
        return *(const uint8_t *)at;
    case sizeof(uint16_t):
        return *(const uint16_t *)at;
    case sizeof(uint32_t):
        return *(const uint32_t *)at;
    default:
        return *(const uint64_t *)at;
    }
}

static inline void field_set(const FieldSchema *field, void *row, uint64_t value)
{
    void *at = (char *)row + field->offset;
    switch (field->size) {
    case sizeof(uint8_t):
        *(uint8_t *)at = (uint8_t)value;
        break;
    case sizeof(uint16_t):
        *(uint16_t *)at = (uint16_t)value;
        break;
    case sizeof(uint32_t):
        *(uint32_t *)at = (uint32_t)value;
        break;
    default:
        *(uint64_t *)at = value;
    }
}
