/* The cache model: addresses in; misses, evictions and their causes out.
 *
 * Two levels, least recently used, indexed by virtual address, with no prefetcher. The second holds code as
 * well as data. Beside each level runs a fully associative cache of its size, to tell conflicts from other
 * misses, and beside the second a copy whose pages are placed at random, as an operating system's are. */
#pragma once

#include "cache/geometry.h"

typedef struct {
    uint64_t victim; /* line */
    uint64_t stay;   /* the victim's, in data accesses */
    uint32_t set;
    bool evicts;
    bool cold; /* an empty place, in a cache that is still more than half empty */
    bool conflict;
    bool physical; /* a conflict that random placement does not cure */
} CacheMiss;

enum {
    CACHE_SHORTCUTS = 2048
};

/* A line that is known to be in a first-level cache, and when it was last used. */
typedef struct {
    uint64_t line, used;
} CacheShortcut;

/* All that most accesses need, in the open so that they can be inlined. */
typedef struct {
    uint64_t accesses; /* of data */
    uint64_t fetches;
    CacheShortcut data[CACHE_SHORTCUTS], code[CACHE_SHORTCUTS];
    struct CacheLevels *levels;
} CacheModel;

CacheModel *cache_model_new(const CacheGeometry *geometry);
void cache_model_free(CacheModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CacheModel, cache_model_free)

unsigned cache_model_search(CacheModel *model, uint64_t line, CacheMiss misses[LEVEL_COUNT]);
void cache_model_search_code(CacheModel *model, uint64_t line);

static inline bool cache_shortcut_taken(CacheShortcut *shortcuts, uint64_t line, uint64_t now)
{
    CacheShortcut *shortcut = &shortcuts[line % CACHE_SHORTCUTS];
    if (G_UNLIKELY(shortcut->line != line))
        return false;
    shortcut->used = now;
    return true;
}

/* Reads or writes a line, which is an address over CACHE_LINE_BYTES. Returns how many levels missed, and
 * describes those misses. */
static inline unsigned cache_model_access(CacheModel *model, uint64_t line, CacheMiss misses[LEVEL_COUNT])
{
    return cache_shortcut_taken(model->data, line, ++model->accesses)
               ? 0
               : cache_model_search(model, line, misses);
}

static inline void cache_model_fetch_code(CacheModel *model, uint64_t line)
{
    if (!cache_shortcut_taken(model->code, line, ++model->fetches))
        cache_model_search_code(model, line);
}

/* Says that accesses went by unseen, so that the present contents are a guess. */
void cache_model_skip(CacheModel *model);
/* How many data accesses so far had an outcome that rested on such a guess. */
uint64_t cache_model_unsure(const CacheModel *model, CacheLevel level);
