#include "cache/model.h"

#include "base/hash.h"

enum {
    LINES_PER_PAGE = 4096 / CACHE_LINE_BYTES,
    WAY_BITS = 6,
};
_Static_assert(CACHE_MOST_WAYS <= 1 << WAY_BITS, "a way fits under its time of use");

static uint32_t set_of(const CacheSets *sets, uint64_t line)
{
    const uint32_t mask = sets->set_count - 1;
    return (uint32_t)(sets->set_count & mask ? line % sets->set_count : line & mask);
}

/* The place that holds the line, or else the one to evict for it. Without branches, which would be guessed
 * wrongly most of the time. */
static inline uint32_t find_place(const CacheSets *sets, uint64_t line, uint32_t set)
{
    const uint32_t first = set * sets->way_count;
    const uint64_t *lines = sets->lines + first, *used = sets->used + first;
    uint64_t least = UINT64_MAX;
#pragma GCC unroll 4
    for (uint32_t way = 0; way < sets->way_count; way++) {
        const uint64_t rank = (used[way] << WAY_BITS & -(uint64_t)(lines[way] != line)) | way;
        least = MIN(least, rank);
    }
    return first + least % (1 << WAY_BITS);
}

/* Whether it was a hit. */
static bool access_place(const CacheSets *sets, uint32_t place, uint64_t line, uint64_t now)
{
    const bool hit = sets->lines[place] == line;
    sets->lines[place] = line;
    sets->used[place] = now;
    return hit;
}

static inline bool access_level(const CacheModel *model, DataCache *cache, uint64_t line, uint64_t now,
                                bool is_data, CacheMiss *miss, CacheHint *hint)
{
    const CacheSets *sets = &cache->sets;
    const uint32_t set = set_of(sets, line), place = hint->place = find_place(sets, line, set);
    const uint64_t victim = sets->lines[place];
    const bool full_hit = full_cache_access(&cache->full, line, &hint->full_entry);
    *(is_data ? &cache->unsure : &cache->unsure_code) += sets->used[place] < cache->sure_from;
    if (access_place(sets, place, line, now))
        return true;
    *miss = (CacheMiss){victim,
                        model->accesses - cache->arrived[place],
                        set,
                        .evicts = victim != NO_LINE,
                        .cold = victim == NO_LINE && cache->filled++ < sets->set_count * sets->way_count / 2,
                        .conflict = full_hit,
                        .physical = full_hit};
    cache->arrived[place] = model->accesses;
    return false;
}

static uint64_t scatter(uint64_t line)
{
    const uint64_t page = hash_mix(0, line / LINES_PER_PAGE);
    return (hash_mix(0, page ^ page >> 32) >> 32) * LINES_PER_PAGE + line % LINES_PER_PAGE;
}

static bool access_l2(CacheModel *model, uint64_t line, bool is_data, CacheMiss *miss)
{
    const CacheSets *scattered = &model->scattered;
    const uint64_t now = ++model->l2_accesses;
    full_cache_expect(&model->data[LEVEL_L2].full, line);
    const bool scattered_hit =
        access_place(scattered, find_place(scattered, line, set_of(scattered, scatter(line))), line, now);
    if (access_level(model, &model->data[LEVEL_L2], line, now, is_data, miss, &(CacheHint){0}))
        return true;
    miss->physical &= !scattered_hit;
    return false;
}

unsigned cache_model_search(CacheModel *model, uint64_t line, CacheMiss misses[LEVEL_COUNT])
{
    if (access_level(model, &model->data[LEVEL_L1D], line, model->accesses, true, &misses[LEVEL_L1D],
                     &model->data_hints[line % CACHE_HINTS]))
        return 0;
    const uint64_t unsure_before = model->data[LEVEL_L2].unsure;
    if (!access_l2(model, line, true, &misses[LEVEL_L2]))
        return 2;
    misses[LEVEL_L1D].next_held_it_before = model->data[LEVEL_L2].unsure > unsure_before;
    return 1;
}

void cache_model_search_code(CacheModel *model, uint64_t line)
{
    const uint32_t place = find_place(&model->code, line, set_of(&model->code, line));
    model->code_hints[line % CACHE_HINTS] = place;
    if (!access_place(&model->code, place, line, model->fetches))
        access_l2(model, line, false, &(CacheMiss){0});
}

void cache_model_skip(CacheModel *model)
{
    model->data[LEVEL_L1D].sure_from = model->accesses + 1;
    model->data[LEVEL_L2].sure_from = model->l2_accesses + 1;
    memset(model->data_hints, 0, sizeof model->data_hints);
}

uint64_t cache_model_unsure(const CacheModel *model, CacheLevel level)
{
    return model->data[level].unsure;
}

uint64_t cache_model_unsure_code(const CacheModel *model)
{
    return model->data[LEVEL_L2].unsure_code;
}

double cache_model_filled_share(const CacheModel *model, CacheLevel level)
{
    const DataCache *cache = &model->data[level];
    return (double)cache->filled / (cache->sets.set_count * cache->sets.way_count);
}

/* Empty places count as used at time 1, so that a hit, which ranks as time 0, comes before them. */
static CacheSets sets_new(CacheShape shape)
{
    const uint32_t places = shape.bytes / CACHE_LINE_BYTES;
    const CacheSets sets = {g_aligned_alloc(places, sizeof(uint64_t), CACHE_LINE_BYTES),
                            g_aligned_alloc(places, sizeof(uint64_t), CACHE_LINE_BYTES),
                            cache_shape_sets(shape), shape.ways};
    for (uint32_t place = 0; place < places; place++) {
        sets.lines[place] = NO_LINE;
        sets.used[place] = 1;
    }
    return sets;
}

static void sets_free(const CacheSets *sets)
{
    g_aligned_free(sets->lines);
    g_aligned_free(sets->used);
}

CacheModel *cache_model_new(const CacheGeometry *geometry)
{
    CacheModel *model = g_new0(CacheModel, 1);
    model->accesses = model->fetches = model->l2_accesses = 1;
    for (CacheLevel level = 0; level < LEVEL_COUNT; level++) {
        DataCache *cache = &model->data[level];
        const CacheShape shape = cache_geometry_level(geometry, level);
        cache->sets = sets_new(shape);
        cache->arrived = g_new0(uint64_t, shape.bytes / CACHE_LINE_BYTES);
        full_cache_init(&cache->full, shape.bytes / CACHE_LINE_BYTES);
    }
    model->code = sets_new(geometry->l1i);
    model->scattered = sets_new(geometry->l2);
    return model;
}

void cache_model_free(CacheModel *model)
{
    if (!model)
        return;
    for (CacheLevel level = 0; level < LEVEL_COUNT; level++) {
        sets_free(&model->data[level].sets);
        g_free(model->data[level].arrived);
        full_cache_deinit(&model->data[level].full);
    }
    sets_free(&model->code);
    sets_free(&model->scattered);
    g_free(model);
}
