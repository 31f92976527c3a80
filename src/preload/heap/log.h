/* The writing side of the heap log. Its fast paths make no system call and read no clock, since either would
 * end a replayed window. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "hotmiss/internal/heap_log.h"

#define EXPORTED __attribute__((visibility("default")))
#define HIDDEN __attribute__((visibility("hidden")))
#define CALLER ((uint64_t)__builtin_return_address(0))
#define RARELY(condition) __builtin_expect(!!(condition), 0)

enum {
    RECENT_ENTRIES = 64,
    PREFETCHED_ENTRIES = 64,
    DIGEST_FACTOR = 0x61c88647,
    LARGE_MARKS = 1 << 14,
};

typedef struct {
    uint64_t recent[RECENT_ENTRIES]; /* digests of entries, by their blocks */
    /* Sizes up to this take the quick way. It is 0 while there is no ring, and while `nested`. */
    size_t quick_bytes;
    HeapRing *ring;
    bool nested; /* the next allocation is made for a function that logs it itself */
} ThreadLog;

extern HIDDEN __attribute__((tls_model("initial-exec"))) __thread ThreadLog thread_log;
/* Set where a large block has ever started, so that most releases need no entry. */
extern HIDDEN uint64_t large_marks[LARGE_MARKS / 64];

HIDDEN void log_slowly(HeapEntry entry);

static inline uint32_t large_mark(uint64_t address)
{
    return (uint32_t)address * UINT32_C(0x9e3779b1) / (UINT32_MAX / LARGE_MARKS + 1);
}

static inline bool may_be_large(const void *block)
{
    const uint32_t mark = large_mark((uint64_t)block);
    return large_marks[mark / 64] >> mark % 64 & 1;
}

static inline void log_append(HeapRing *ring, HeapEntry entry)
{
    HeapEntry *place = &ring->entries[ring->written % HEAP_RING_ENTRIES];
    /* The reader's core has had these lines since, and waiting for each would hold up every later store. */
    __builtin_prefetch(place + PREFETCHED_ENTRIES, 1);
    *place = entry;
    __atomic_store_n(&ring->written, ring->written + 1, __ATOMIC_RELEASE);
}

static inline void set_nested(bool nested)
{
    thread_log.nested = nested;
    thread_log.quick_bytes = !nested && thread_log.ring ? HEAP_LARGE_BYTES - 1 : 0;
}

static inline bool logs_quickly(size_t bytes)
{
    return __builtin_expect(bytes - 1 < thread_log.quick_bytes, 1);
}

static inline void *log_quickly(void *block, size_t bytes, uint64_t site)
{
    if (bytes >= HEAP_LARGE_BYTES)
        __builtin_unreachable();
    /* A busy loop gets the same few blocks over and over, which is no news. */
    const uint64_t digest = (site * HEAP_LARGE_BYTES + bytes) * DIGEST_FACTOR + (uint64_t)block;
    const size_t slot = (uint64_t)block / 16 % RECENT_ENTRIES;
    if (thread_log.recent[slot] != digest) {
        thread_log.recent[slot] = digest;
        log_append(thread_log.ring, heap_entry((uint64_t)block, bytes, site));
    }
    return block;
}

static inline void *log_allocation(void *block, size_t bytes, uint64_t site)
{
    if (logs_quickly(bytes))
        return log_quickly(block, bytes, site);
    if (block && bytes)
        log_slowly(heap_entry((uint64_t)block, bytes, site));
    return block;
}

static inline void log_release(const void *block)
{
    if (RARELY(may_be_large(block)))
        log_slowly(heap_entry((uint64_t)block, 0, 0));
}
