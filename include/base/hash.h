/* A quick hash, for tables in memory. */
#pragma once

#include <stdint.h>
#include <string.h>

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    return ((hash >> 29 ^ hash) + word) * UINT64_C(0x9e3779b97f4a7c15);
}

static inline uint32_t hash_bytes(const void *bytes, size_t length)
{
    const uint8_t *at = bytes, *end = at + length;
    uint64_t hash = length, word;
    for (; (size_t)(end - at) >= sizeof word; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = hash_mix(hash, word);
    }
    uint32_t half = 0;
    if ((size_t)(end - at) >= sizeof half) {
        memcpy(&half, at, sizeof half);
        at += sizeof half;
    }
    for (word = half; at < end; at++)
        word = word << 8 | *at;
    return (uint32_t)(hash_mix(hash, word) >> 32);
}
