/* The cache model: addresses in; misses, evictions and their causes out.
 *
 * Two levels, least recently used, indexed by virtual address, with no prefetcher. The second holds code as
 * well as data. Beside each level runs a fully associative cache of its size, to tell conflicts from other
 * misses, and beside the second a copy whose pages are placed at random, as an operating system's are. */
#pragma once

#include "cache/full_cache.h"
#include "cache/geometry.h"

typedef struct {
    uint64_t victim; /* line */
    uint64_t stay;   /* the victim's, in data accesses */
    uint32_t set;
    bool evicts;
    bool cold;                /* an empty place, in a cache that is still more than half empty */
    bool next_held_it_before; /* it hit the next level, which had last used the line before the last skip */
    bool conflict;
    bool physical; /* a conflict that random placement does not cure */
} CacheMiss;

enum {
    CACHE_HINTS = 2048
};

/* A line's place is its set times the number of ways, plus its way. */
typedef struct {
    uint64_t *lines;
    uint64_t *used;
    uint32_t set_count, way_count;
} CacheSets;

typedef struct {
    CacheSets sets;
    FullCache full;
    uint64_t *arrived;
    uint64_t sure_from, unsure, unsure_code;
    uint32_t filled;
} DataCache;

/* Where a line of the first level was last found. */
typedef struct {
    uint32_t place, full_entry;
} CacheHint;

/* In the open only so that hits can be inlined. */
typedef struct {
    uint64_t accesses; /* of data */
    uint64_t fetches, l2_accesses;
    DataCache data[LEVEL_COUNT];
    CacheSets code, scattered;
    CacheHint data_hints[CACHE_HINTS];
    uint32_t code_hints[CACHE_HINTS];
} CacheModel;

CacheModel *cache_model_new(const CacheGeometry *geometry);
void cache_model_free(CacheModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CacheModel, cache_model_free)

unsigned cache_model_search(CacheModel *model, uint64_t line, CacheMiss misses[LEVEL_COUNT]);
void cache_model_search_code(CacheModel *model, uint64_t line);

/* Reads or writes a line, which is an address over CACHE_LINE_BYTES. Returns how many levels missed, and
 * describes those misses. */
static inline unsigned cache_model_access(CacheModel *model, uint64_t line, CacheMiss misses[LEVEL_COUNT])
{
    DataCache *cache = &model->data[LEVEL_L1D];
    const CacheHint hint = model->data_hints[line % CACHE_HINTS];
    const uint64_t now = ++model->accesses;
    if (G_UNLIKELY((cache->sets.lines[hint.place] ^ line) |
                   (cache->full.entries[hint.full_entry].line ^ line)))
        return cache_model_search(model, line, misses);
    cache->sets.used[hint.place] = now;
    full_cache_use(&cache->full, hint.full_entry);
    return 0;
}

static inline void cache_model_fetch_code(CacheModel *model, uint64_t line)
{
    const uint32_t place = model->code_hints[line % CACHE_HINTS];
    const uint64_t now = ++model->fetches;
    if (G_LIKELY(model->code.lines[place] == line))
        model->code.used[place] = now;
    else
        cache_model_search_code(model, line);
}

/* Says that accesses went by unseen, so that the present contents are a guess. */
void cache_model_skip(CacheModel *model);
/* How many data accesses so far had an outcome that rested on such a guess. */
uint64_t cache_model_unsure(const CacheModel *model, CacheLevel level);
/* The same for code in the second level: about how many lines have run for the first time since a skip. */
uint64_t cache_model_unsure_code(const CacheModel *model);
/* Of its places, those that hold a line. */
double cache_model_filled_share(const CacheModel *model, CacheLevel level);
