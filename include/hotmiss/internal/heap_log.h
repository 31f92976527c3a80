/* What the library that --objects preloads writes in the target's memory, and the collector reads from there.
 * Each thread appends its allocations to a ring of its own and never waits. Entries carry no time: the
 * collector looks every few milliseconds, and dates them itself. */
#pragma once

#include <stdint.h>

#define HEAP_LIBRARY "libhotmiss-preload.so"
#define HEAP_LOG_SYMBOL "hotmiss_heap_log"
#define HEAP_LOG_MAGIC UINT64_C(0x31676f6c70616568)

enum {
    HEAP_RINGS = 1024,
    HEAP_RING_ENTRIES = 1 << 20,
    HEAP_SPARE_ENTRIES = 1 << 16,
    HEAP_LARGE_BYTES = 4096, /* only such a block is logged when it is moved or unmapped */
    HEAP_ADDRESS_BITS = 48,
};

/* Two addresses and a size of up to 32 bits, or 31 bits of pages. A size of 0 is a release. */
typedef struct {
    uint64_t block, site;
} HeapEntry;

typedef struct {
    uint64_t written; /* entries so far */
    HeapEntry *entries;
    /* A smaller ring follows, with a copy of the entries of large blocks, so that they outlast a flood of
     * small ones. */
    uint64_t spares_written;
    uint32_t taken; /* by a thread */
} __attribute__((aligned(64))) HeapRing;

typedef struct {
    uint64_t magic;
    uint32_t ring_count;
    uint32_t unlogged; /* set once a thread has found no ring */
    HeapRing rings[HEAP_RINGS];
} HeapLog;

#define HEAP_IN_PAGES (UINT64_C(1) << 31)

static inline HeapEntry heap_entry(uint64_t block, uint64_t bytes, uint64_t site)
{
    const uint64_t size = bytes < HEAP_IN_PAGES ? bytes : HEAP_IN_PAGES | (bytes + 4095) / 4096;
    return (HeapEntry){block | size << HEAP_ADDRESS_BITS, site | size >> 16 << HEAP_ADDRESS_BITS};
}

static inline uint64_t heap_entry_address(uint64_t field)
{
    return field & ((UINT64_C(1) << HEAP_ADDRESS_BITS) - 1);
}

static inline uint64_t heap_entry_bytes(HeapEntry entry)
{
    const uint64_t size = entry.block >> HEAP_ADDRESS_BITS | entry.site >> HEAP_ADDRESS_BITS << 16;
    return size & HEAP_IN_PAGES ? (size - HEAP_IN_PAGES) * 4096 : size;
}
