/* A fully associative cache that evicts the least recently used line. A use only adds its entry to a log; the
 * line to evict is the first in the log that has not been used again. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define NO_LINE UINT64_MAX

typedef struct {
    uint64_t line;
    uint32_t logged_at, next_in_bucket;
} FullEntry;

typedef struct {
    FullEntry *entries; /* the first never holds a line */
    uint32_t *log;
    uint32_t log_first, log_end, log_size;
    uint32_t *buckets;
    unsigned bucket_shift;
} FullCache;

void full_cache_init(FullCache *cache, uint32_t lines);
void full_cache_deinit(FullCache *cache);

/* Starts to fetch what an access will need. */
void full_cache_expect(const FullCache *cache, uint64_t line);
/* Whether it was a hit. Either way `*entry` then holds the line. */
bool full_cache_access(FullCache *cache, uint64_t line, uint32_t *entry);

void full_cache_shorten_log(FullCache *cache);

/* A hit on an entry that is known already. */
static inline void full_cache_use(FullCache *cache, uint32_t entry)
{
    const uint32_t at = cache->log_end++;
    cache->entries[entry].logged_at = at;
    cache->log[at] = entry;
    if (G_UNLIKELY(at + 1 == cache->log_size))
        full_cache_shorten_log(cache);
}
