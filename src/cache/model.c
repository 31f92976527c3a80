#include "cache/model.h"

#include "cache/full_cache.h"

enum {
    LINES_PER_PAGE = 4096 / CACHE_LINE_BYTES
};
#define NO_LINE UINT64_MAX

typedef struct {
    uint64_t line, used, arrived;
    uint64_t told; /* the last use that the fully associative cache knows of */
    bool in_full_cache;
} Way;

typedef struct {
    Way *ways;
    uint32_t set_count, way_count;
    CacheShortcut *shortcuts; /* of a first level; they hold later uses than its ways do */
    Way **shortcut_ways;
    FullCache *full;
    uint64_t sure_from, unsure;
    uint32_t filled;
} Cache;

typedef struct CacheLevels {
    Cache data[LEVEL_COUNT], code, scattered;
    uint64_t l2_accesses;
} Levels;

static CacheShortcut *shortcut_to(const Cache *cache, uint64_t line)
{
    return cache->shortcuts && cache->shortcuts[line % CACHE_SHORTCUTS].line == line
               ? &cache->shortcuts[line % CACHE_SHORTCUTS]
               : NULL;
}

static uint64_t last_use(const Cache *cache, const Way *way)
{
    const CacheShortcut *shortcut = way->line == NO_LINE ? NULL : shortcut_to(cache, way->line);
    return shortcut ? shortcut->used : way->used;
}

static void close_shortcut(const Cache *cache, CacheShortcut *shortcut)
{
    if (!shortcut || shortcut->line == NO_LINE)
        return;
    cache->shortcut_ways[shortcut - cache->shortcuts]->used = shortcut->used;
    shortcut->line = NO_LINE;
}

static void open_shortcut(const Cache *cache, Way *way)
{
    const size_t at = way->line % CACHE_SHORTCUTS;
    close_shortcut(cache, &cache->shortcuts[at]);
    cache->shortcuts[at] = (CacheShortcut){way->line, way->used};
    cache->shortcut_ways[at] = way;
}

static uint64_t tell_last_use(void *owner, uint64_t line, uint32_t way, uint64_t known)
{
    const Cache *cache = owner;
    return cache->ways[way].line == line ? last_use(cache, &cache->ways[way]) : known;
}

static void note_full_eviction(void *owner, uint64_t line, uint32_t way)
{
    const Cache *cache = owner;
    if (cache->ways[way].line != line)
        return;
    cache->ways[way].in_full_cache = false;
    close_shortcut(cache, shortcut_to(cache, line));
}

static uint32_t set_of(const Cache *cache, uint64_t line)
{
    const uint32_t mask = cache->set_count - 1;
    return (uint32_t)(cache->set_count & mask ? line % cache->set_count : line & mask);
}

/* The way that holds the line, or else the one to evict for it. */
static Way *find_way(const Cache *cache, uint64_t line, uint32_t set)
{
    Way *first = &cache->ways[set * cache->way_count], *chosen = first;
    uint64_t oldest = UINT64_MAX;
    for (Way *way = first; way < first + cache->way_count; way++) {
        const uint64_t age = way->line == line ? 0 : last_use(cache, way) + 1;
        chosen = age < oldest ? way : chosen;
        oldest = MIN(age, oldest);
    }
    if (chosen->line != NO_LINE)
        close_shortcut(cache, shortcut_to(cache, chosen->line));
    return chosen;
}

/* Whether it was a hit. */
static bool access_plainly(const Cache *cache, uint64_t line, uint32_t set, uint64_t now)
{
    Way *way = find_way(cache, line, set);
    const bool hit = way->line == line;
    way->line = line;
    way->used = now;
    if (cache->shortcuts)
        open_shortcut(cache, way);
    return hit;
}

static bool access_level(const CacheModel *model, Cache *cache, uint64_t line, uint64_t now, bool is_data,
                         CacheMiss *miss)
{
    const uint32_t set = set_of(cache, line);
    Way *way = find_way(cache, line, set);
    const bool hit = way->line == line;
    cache->unsure += is_data && way->used < cache->sure_from;
    if (!hit) {
        *miss = (CacheMiss){way->line, model->accesses - way->arrived, set, .evicts = way->line != NO_LINE};
        miss->cold = !miss->evicts && cache->filled++ < cache->set_count * cache->way_count / 2;
        if (way->in_full_cache && way->used > way->told)
            full_cache_remember(cache->full, way->line, way->used);
        *way = (Way){.line = line, .arrived = model->accesses};
    }
    way->used = now;
    if (!way->in_full_cache) {
        miss->conflict = miss->physical =
            full_cache_access(cache->full, line, (uint32_t)(way - cache->ways), now);
        way->in_full_cache = true;
        way->told = now;
    }
    if (cache->shortcuts)
        open_shortcut(cache, way);
    return hit;
}

static uint64_t scatter(uint64_t line)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    const uint64_t page = line / LINES_PER_PAGE * golden_ratio;
    return ((page ^ page >> 32) * golden_ratio >> 32) * LINES_PER_PAGE + line % LINES_PER_PAGE;
}

static bool access_l2(CacheModel *model, uint64_t line, bool is_data, CacheMiss *miss)
{
    Levels *levels = model->levels;
    const uint64_t now = ++levels->l2_accesses;
    const bool scattered_hit =
        access_plainly(&levels->scattered, line, set_of(&levels->scattered, scatter(line)), now);
    if (access_level(model, &levels->data[LEVEL_L2], line, now, is_data, miss))
        return true;
    miss->physical = miss->conflict && !scattered_hit;
    return false;
}

unsigned cache_model_search(CacheModel *model, uint64_t line, CacheMiss misses[LEVEL_COUNT])
{
    if (access_level(model, &model->levels->data[LEVEL_L1D], line, model->accesses, true, &misses[LEVEL_L1D]))
        return 0;
    return access_l2(model, line, true, &misses[LEVEL_L2]) ? 1 : 2;
}

void cache_model_search_code(CacheModel *model, uint64_t line)
{
    const Cache *code = &model->levels->code;
    if (!access_plainly(code, line, set_of(code, line), model->fetches))
        access_l2(model, line, false, &(CacheMiss){0});
}

void cache_model_skip(CacheModel *model)
{
    Levels *levels = model->levels;
    levels->data[LEVEL_L1D].sure_from = model->accesses + 1;
    levels->data[LEVEL_L2].sure_from = levels->l2_accesses + 1;
    for (size_t i = 0; i < CACHE_SHORTCUTS; i++)
        close_shortcut(&levels->data[LEVEL_L1D], &model->data[i]);
}

uint64_t cache_model_unsure(const CacheModel *model, CacheLevel level)
{
    return model->levels->data[level].unsure;
}

static void cache_init(Cache *cache, CacheShape shape, CacheShortcut *shortcuts)
{
    const uint32_t lines = shape.bytes / CACHE_LINE_BYTES;
    *cache = (Cache){g_new(Way, lines), cache_shape_sets(shape), shape.ways, shortcuts,
                     .shortcut_ways = g_new(Way *, shortcuts ? CACHE_SHORTCUTS : 0)};
    for (uint32_t i = 0; i < lines; i++)
        cache->ways[i] = (Way){.line = NO_LINE};
    for (size_t i = 0; shortcuts && i < CACHE_SHORTCUTS; i++)
        shortcuts[i].line = NO_LINE;
}

static void cache_deinit(Cache *cache)
{
    g_free(cache->ways);
    g_free(cache->shortcut_ways);
    g_clear_pointer(&cache->full, full_cache_free);
}

CacheModel *cache_model_new(const CacheGeometry *geometry)
{
    CacheModel *model = g_new0(CacheModel, 1);
    Levels *levels = model->levels = g_new0(Levels, 1);
    for (CacheLevel level = 0; level < LEVEL_COUNT; level++) {
        Cache *cache = &levels->data[level];
        const CacheShape shape = cache_geometry_level(geometry, level);
        cache_init(cache, shape, level == LEVEL_L1D ? model->data : NULL);
        cache->full = full_cache_new(shape.bytes / CACHE_LINE_BYTES,
                                     (FullCacheOwner){tell_last_use, note_full_eviction, cache});
    }
    cache_init(&levels->code, geometry->l1i, model->code);
    cache_init(&levels->scattered, geometry->l2, NULL);
    return model;
}

void cache_model_free(CacheModel *model)
{
    if (!model)
        return;
    for (CacheLevel level = 0; level < LEVEL_COUNT; level++)
        cache_deinit(&model->levels->data[level]);
    cache_deinit(&model->levels->code);
    cache_deinit(&model->levels->scattered);
    g_free(model->levels);
    g_free(model);
}
