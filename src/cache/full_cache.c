#include "cache/full_cache.h"

#include "base/hash.h"

enum {
    LOG_PER_LINE = 4,
    LOOKAHEAD = 4,
    /* Mostly empty buckets keep the branches predictable. */
    SPARE_BUCKET_BITS = 2,
};

static uint32_t *bucket_of(const FullCache *cache, uint64_t line)
{
    return &cache->buckets[hash_mix(0, line) >> cache->bucket_shift];
}

/* The link that leads to the line's entry, or that ends its bucket. */
static uint32_t *find_link(const FullCache *cache, uint64_t line)
{
    uint32_t *link = bucket_of(cache, line);
    while (*link && cache->entries[*link].line != line)
        link = &cache->entries[*link].next_in_bucket;
    return link;
}

void full_cache_init(FullCache *cache, uint32_t lines)
{
    const unsigned bits = g_bit_storage(lines - 1) + SPARE_BUCKET_BITS;
    *cache = (FullCache){.entries = g_new(FullEntry, lines + 1),
                         .log = g_new(uint32_t, lines * LOG_PER_LINE),
                         .log_size = lines * LOG_PER_LINE,
                         .buckets = g_new0(uint32_t, (size_t)1 << bits),
                         .bucket_shift = 64 - bits};
    for (uint32_t entry = 0; entry <= lines; entry++) {
        cache->entries[entry] = (FullEntry){.line = NO_LINE};
        if (entry > 0)
            full_cache_use(cache, entry);
    }
}

void full_cache_deinit(FullCache *cache)
{
    g_free(cache->entries);
    g_free(cache->log);
    g_free(cache->buckets);
}

void full_cache_shorten_log(FullCache *cache)
{
    FullEntry *entries = cache->entries;
    uint32_t *log = cache->log, kept = 0;
    for (uint32_t at = cache->log_first, end = cache->log_end; at < end; at++) {
        log[kept] = log[at];
        kept += entries[log[at]].logged_at == at;
    }
    for (uint32_t at = 0; at < kept; at++)
        entries[log[at]].logged_at = at;
    cache->log_first = 0;
    cache->log_end = kept;
}

static uint32_t evict(FullCache *cache)
{
    uint32_t at = cache->log_first;
    while (cache->entries[cache->log[at]].logged_at != at)
        at++;
    cache->log_first = at + 1;
    /* The coming victims are known, and have long left the real caches too. */
    if (at + 2 * LOOKAHEAD < cache->log_end) {
        __builtin_prefetch(&cache->entries[cache->log[at + 2 * LOOKAHEAD]]);
        __builtin_prefetch(bucket_of(cache, cache->entries[cache->log[at + LOOKAHEAD]].line));
    }
    const FullEntry *oldest = &cache->entries[cache->log[at]];
    if (oldest->line != NO_LINE)
        *find_link(cache, oldest->line) = oldest->next_in_bucket;
    return cache->log[at];
}

void full_cache_expect(const FullCache *cache, uint64_t line)
{
    __builtin_prefetch(bucket_of(cache, line));
}

bool full_cache_access(FullCache *cache, uint64_t line, uint32_t *entry)
{
    uint32_t found = *find_link(cache, line);
    const bool hit = found != 0;
    if (!hit) {
        found = evict(cache);
        uint32_t *bucket = bucket_of(cache, line);
        cache->entries[found] = (FullEntry){.line = line, .next_in_bucket = *bucket};
        *bucket = found;
    }
    full_cache_use(cache, found);
    *entry = found;
    return hit;
}
