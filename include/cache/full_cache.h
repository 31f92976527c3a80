/* A fully associative cache that evicts the least recently used line, and need not be told of hits: when it
 * must evict, it asks when its oldest lines were really last used. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct FullCache FullCache;

typedef struct {
    /* When the line was last used, if that was after `known`; otherwise `known`. `tag` is the line's last. */
    uint64_t (*last_use)(void *owner, uint64_t line, uint32_t tag, uint64_t known);
    void (*evicted)(void *owner, uint64_t line, uint32_t tag);
    void *owner;
} FullCacheOwner;

FullCache *full_cache_new(uint32_t lines, FullCacheOwner owner);
void full_cache_free(FullCache *cache);

/* Whether it was a hit. Times never fall. */
bool full_cache_access(FullCache *cache, uint64_t line, uint32_t tag, uint64_t now);
/* For a use that the owner is about to forget. */
void full_cache_remember(FullCache *cache, uint64_t line, uint64_t used);
