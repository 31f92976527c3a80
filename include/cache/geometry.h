/* The shape of the caches that the model imitates. */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum {
    CACHE_LINE_BYTES = 64
};

typedef struct {
    uint32_t bytes; /* 0 when unknown */
    uint32_t ways;
} CacheShape;

typedef struct {
    CacheShape l1i, l1d, l2, llc;
} CacheGeometry;

/* This machine's caches, overridden by `request` (may be NULL), which reads "l1d=32K:8,l2=512K:8".
 * Fails if the first two levels are then still unknown. */
bool cache_geometry_choose(CacheGeometry *geometry, const char *request, GError **error);

/* The levels that are known, in the form of a request. */
char *cache_geometry_describe(const CacheGeometry *geometry);

static inline uint32_t cache_shape_sets(CacheShape shape)
{
    return shape.bytes / CACHE_LINE_BYTES / shape.ways;
}
