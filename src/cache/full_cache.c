/* Lines wait for eviction in order of their last known use: in a queue as they arrive, and in a heap once
 * they have turned out to be used since. */
#include "cache/full_cache.h"

#include <glib.h>

typedef struct {
    uint64_t line, used;
    uint32_t tag, next_in_bucket;
} Entry;

typedef struct {
    uint64_t since;
    uint32_t entry;
} Waiter;

struct FullCache {
    FullCacheOwner owner;
    Entry *entries; /* from 1 */
    uint32_t *buckets;
    unsigned bucket_shift;
    uint32_t capacity;
    Waiter *queue, *heap;
    uint32_t queue_first, queue_count, heap_count;
};

FullCache *full_cache_new(uint32_t lines, FullCacheOwner owner)
{
    const unsigned bits = g_bit_storage(lines);
    FullCache *cache = g_new(FullCache, 1);
    *cache = (FullCache){.owner = owner,
                         .entries = g_new0(Entry, lines + 1),
                         .buckets = g_new0(uint32_t, (size_t)1 << bits),
                         .bucket_shift = 64 - bits,
                         .capacity = lines,
                         .queue = g_new(Waiter, lines),
                         .heap = g_new(Waiter, lines)};
    return cache;
}

void full_cache_free(FullCache *cache)
{
    g_free(cache->entries);
    g_free(cache->buckets);
    g_free(cache->queue);
    g_free(cache->heap);
    g_free(cache);
}

static uint32_t *bucket_of(const FullCache *cache, uint64_t line)
{
    return &cache->buckets[line * UINT64_C(0x9e3779b97f4a7c15) >> cache->bucket_shift];
}

/* The link that leads to the line's entry, or that ends its bucket. */
static uint32_t *find_link(const FullCache *cache, uint64_t line)
{
    uint32_t *link = bucket_of(cache, line);
    while (*link && cache->entries[*link].line != line)
        link = &cache->entries[*link].next_in_bucket;
    return link;
}

static void push_heap(FullCache *cache, Waiter waiter)
{
    uint32_t at = cache->heap_count++;
    for (; at > 0 && cache->heap[(at - 1) / 2].since > waiter.since; at = (at - 1) / 2)
        cache->heap[at] = cache->heap[(at - 1) / 2];
    cache->heap[at] = waiter;
}

static Waiter pop_heap(FullCache *cache)
{
    Waiter *heap = cache->heap;
    const Waiter top = heap[0], last = heap[--cache->heap_count];
    uint32_t at = 0;
    for (uint32_t child; (child = 2 * at + 1) < cache->heap_count; at = child) {
        child += child + 1 < cache->heap_count && heap[child + 1].since < heap[child].since;
        if (heap[child].since >= last.since)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return top;
}

static Waiter take_oldest(FullCache *cache)
{
    const Waiter first = cache->queue[cache->queue_first];
    if (cache->queue_count == 0 || (cache->heap_count > 0 && cache->heap[0].since < first.since))
        return pop_heap(cache);
    cache->queue_first = cache->queue_first + 1 < cache->capacity ? cache->queue_first + 1 : 0;
    cache->queue_count--;
    return first;
}

static uint32_t evict(FullCache *cache)
{
    for (;;) {
        const Waiter oldest = take_oldest(cache);
        const Entry *entry = &cache->entries[oldest.entry];
        const uint64_t used = cache->owner.last_use(cache->owner.owner, entry->line, entry->tag, entry->used);
        if (used == oldest.since) {
            *find_link(cache, entry->line) = entry->next_in_bucket;
            cache->owner.evicted(cache->owner.owner, entry->line, entry->tag);
            return oldest.entry;
        }
        push_heap(cache, (Waiter){used, oldest.entry});
    }
}

bool full_cache_access(FullCache *cache, uint64_t line, uint32_t tag, uint64_t now)
{
    const uint32_t found = *find_link(cache, line), held = cache->queue_count + cache->heap_count;
    if (found) {
        cache->entries[found].used = now;
        cache->entries[found].tag = tag;
        return true;
    }
    const uint32_t entry = held < cache->capacity ? held + 1 : evict(cache);
    uint32_t *bucket = bucket_of(cache, line);
    cache->entries[entry] = (Entry){line, now, tag, *bucket};
    *bucket = entry;
    const uint32_t end = cache->queue_first + cache->queue_count++;
    cache->queue[end < cache->capacity ? end : end - cache->capacity] = (Waiter){now, entry};
    return false;
}

void full_cache_remember(FullCache *cache, uint64_t line, uint64_t used)
{
    cache->entries[*find_link(cache, line)].used = used;
}
