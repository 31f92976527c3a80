/* The shape of the caches that the model imitates. */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum {
    CACHE_LINE_BYTES = 64,
    CACHE_MOST_WAYS = 64,
};

typedef struct {
    uint32_t bytes; /* 0 when unknown */
    uint32_t ways;
} CacheShape;

typedef struct {
    CacheShape l1i, l1d, l2, llc;
} CacheGeometry;

/* The levels whose misses are modelled. */
typedef enum {
    LEVEL_L1D,
    LEVEL_L2,
    LEVEL_COUNT,
} CacheLevel;

/* This machine's caches, overridden by `request` (may be NULL), which reads "l1d=32K:8,l2=512K:8".
 * Fails if the first two levels are then still unknown. */
bool cache_geometry_choose(CacheGeometry *geometry, const char *request, GError **error);

/* The levels that are known, in the form of a request. */
char *cache_geometry_describe(const CacheGeometry *geometry);

static inline uint32_t cache_shape_sets(CacheShape shape)
{
    return shape.bytes / CACHE_LINE_BYTES / shape.ways;
}

static inline CacheShape cache_geometry_level(const CacheGeometry *geometry, CacheLevel level)
{
    return level == LEVEL_L1D ? geometry->l1d : geometry->l2;
}
