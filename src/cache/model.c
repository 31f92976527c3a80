#include "cache/model.h"

enum {
    LINES_PER_PAGE = 4096 / CACHE_LINE_BYTES
};
#define NO_LINE UINT64_MAX
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* A fully associative cache: a ring in order of use, and a chained hash table. Entry 0 closes the ring. */
typedef struct {
    uint64_t line;
    uint32_t newer, older, next_in_bucket;
} Entry;

typedef struct {
    Entry *entries;
    uint32_t *buckets;
    unsigned bucket_shift;
} FullCache;

typedef struct {
    uint64_t line, used, arrived;
    uint32_t entry; /* where the fully associative cache last had this line */
} Way;

typedef struct {
    Way *ways;
    uint32_t *hints; /* where a line was last found, which spares most searches */
    uint32_t hint_mask, set_count, way_count;
} SetCache;

typedef struct {
    SetCache sets;
    FullCache full;
    uint64_t unsure;
} Level;

struct CacheModel {
    Level levels[LEVEL_COUNT];
    SetCache code, scattered;
    uint64_t accesses; /* of data */
    uint64_t now;      /* counts code fetches too */
    uint64_t sure_from;
};

static void full_cache_init(FullCache *cache, uint32_t lines)
{
    const unsigned bits = g_bit_storage(lines) + 1;
    *cache = (FullCache){g_new(Entry, lines + 1), g_new0(uint32_t, (size_t)1 << bits), 64 - bits};
    for (uint32_t i = 0; i <= lines; i++)
        cache->entries[i] = (Entry){NO_LINE, i == 0 ? lines : i - 1, i == lines ? 0 : i + 1, 0};
}

static inline uint32_t *bucket_of(const FullCache *cache, uint64_t line)
{
    return &cache->buckets[line * GOLDEN_RATIO >> cache->bucket_shift];
}

static inline void make_newest(FullCache *cache, uint32_t at)
{
    Entry *entries = cache->entries, *entry = &entries[at];
    entries[entry->newer].older = entry->older;
    entries[entry->older].newer = entry->newer;
    entry->older = entries[0].older;
    entry->newer = 0;
    entries[entry->older].newer = at;
    entries[0].older = at;
}

/* Whether it was a hit. */
static bool full_cache_access(FullCache *cache, uint64_t line, uint32_t *found)
{
    Entry *entries = cache->entries;
    uint32_t *bucket = bucket_of(cache, line), at = *bucket;
    while (at && entries[at].line != line)
        at = entries[at].next_in_bucket;
    const bool hit = at != 0;
    if (!hit) {
        at = entries[0].newer;
        if (entries[at].line != NO_LINE) {
            uint32_t *link = bucket_of(cache, entries[at].line);
            while (*link != at)
                link = &entries[*link].next_in_bucket;
            *link = entries[at].next_in_bucket;
        }
        entries[at].line = line;
        entries[at].next_in_bucket = *bucket;
        *bucket = at;
    }
    make_newest(cache, at);
    *found = at;
    return hit;
}

static void set_cache_init(SetCache *cache, CacheShape shape)
{
    const uint32_t lines = shape.bytes / CACHE_LINE_BYTES, hints = 4U << g_bit_storage(lines);
    *cache = (SetCache){g_new(Way, lines), g_new0(uint32_t, hints), hints - 1, cache_shape_sets(shape),
                        shape.ways};
    for (uint32_t i = 0; i < lines; i++)
        cache->ways[i] = (Way){.line = NO_LINE};
}

static void set_cache_deinit(SetCache *cache)
{
    g_free(cache->ways);
    g_free(cache->hints);
}

static inline uint32_t set_of(const SetCache *cache, uint64_t line)
{
    const uint32_t mask = cache->set_count - 1;
    return (uint32_t)(cache->set_count & mask ? line % cache->set_count : line & mask);
}

/* The way that holds the line, or else the one to evict for it. */
static inline Way *find_way(SetCache *cache, uint64_t line, uint64_t index)
{
    uint32_t *hint = &cache->hints[line & cache->hint_mask];
    if (G_LIKELY(cache->ways[*hint].line == line))
        return &cache->ways[*hint];
    const uint32_t first = set_of(cache, index) * cache->way_count;
    uint32_t chosen = first;
    uint64_t oldest = UINT64_MAX;
    for (uint32_t at = first; at < first + cache->way_count; at++) {
        const uint64_t used = cache->ways[at].line == line ? 0 : cache->ways[at].used + 1;
        chosen = used < oldest ? at : chosen;
        oldest = MIN(used, oldest);
    }
    *hint = chosen;
    return &cache->ways[chosen];
}

/* Whether it was a hit. */
static inline bool set_cache_access(SetCache *cache, uint64_t line, uint64_t index, uint64_t now)
{
    Way *way = find_way(cache, line, index);
    const bool hit = way->line == line;
    way->line = line;
    way->used = now;
    return hit;
}

/* Whether it was a hit. */
static inline bool level_access(CacheModel *model, Level *level, uint64_t line, bool is_data, CacheMiss *miss)
{
    Way *way = find_way(&level->sets, line, line);
    level->unsure += is_data && way->used < model->sure_from;
    way->used = model->now;
    if (G_LIKELY(way->line == line)) {
        if (G_LIKELY(level->full.entries[way->entry].line == line))
            make_newest(&level->full, way->entry);
        else
            full_cache_access(&level->full, line, &way->entry);
        return true;
    }
    const bool conflict = full_cache_access(&level->full, line, &way->entry);
    *miss = (CacheMiss){
        way->line, model->accesses - way->arrived, set_of(&level->sets, line), way->line != NO_LINE, conflict,
        conflict};
    way->line = line;
    way->arrived = model->accesses;
    return false;
}

static uint64_t scatter(uint64_t line)
{
    uint64_t page = line / LINES_PER_PAGE * GOLDEN_RATIO;
    page = (page ^ page >> 32) * GOLDEN_RATIO;
    return (page >> 32) * LINES_PER_PAGE + line % LINES_PER_PAGE;
}

static bool l2_access(CacheModel *model, uint64_t line, bool is_data, CacheMiss *miss)
{
    const bool scattered_hit = set_cache_access(&model->scattered, line, scatter(line), model->now);
    if (level_access(model, &model->levels[LEVEL_L2], line, is_data, miss))
        return true;
    miss->physical = miss->conflict && !scattered_hit;
    return false;
}

unsigned cache_model_access(CacheModel *model, uint64_t line, CacheMiss misses[LEVEL_COUNT])
{
    model->accesses++;
    model->now++;
    if (G_LIKELY(level_access(model, &model->levels[LEVEL_L1D], line, true, &misses[LEVEL_L1D])))
        return 0;
    return l2_access(model, line, true, &misses[LEVEL_L2]) ? 1 : 2;
}

void cache_model_fetch_code(CacheModel *model, uint64_t line)
{
    CacheMiss ignored;
    if (!set_cache_access(&model->code, line, line, ++model->now))
        l2_access(model, line, false, &ignored);
}

void cache_model_skip(CacheModel *model)
{
    model->sure_from = model->now + 1;
}

uint64_t cache_model_unsure(const CacheModel *model, CacheLevel level)
{
    return model->levels[level].unsure;
}

CacheModel *cache_model_new(const CacheGeometry *geometry)
{
    CacheModel *model = g_new0(CacheModel, 1);
    for (CacheLevel level = 0; level < LEVEL_COUNT; level++) {
        const CacheShape shape = cache_geometry_level(geometry, level);
        set_cache_init(&model->levels[level].sets, shape);
        full_cache_init(&model->levels[level].full, shape.bytes / CACHE_LINE_BYTES);
    }
    set_cache_init(&model->code, geometry->l1i);
    set_cache_init(&model->scattered, geometry->l2);
    return model;
}

void cache_model_free(CacheModel *model)
{
    if (!model)
        return;
    for (CacheLevel level = 0; level < LEVEL_COUNT; level++) {
        set_cache_deinit(&model->levels[level].sets);
        g_free(model->levels[level].full.entries);
        g_free(model->levels[level].full.buckets);
    }
    set_cache_deinit(&model->code);
    set_cache_deinit(&model->scattered);
    g_free(model);
}
