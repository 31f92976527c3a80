#include "collect/heap.h"

#include <stdatomic.h>
#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/proc.h"
#include "base/row_set.h"
#include "base/self.h"
#include "collect/owner_map.h"
#include "hotmiss/internal/heap_log.h"

#define READ_EVERY_US 2000
#define WAITING_NS (1500 * NS_PER_MS) /* longer than any window is late */

enum {
    MOST_WAITING_ENTRIES = 1 << 21,
    DETAIL_BYTES = 64 << 20, /* which tell the small blocks of 256 MiB apart */
    MOST_LARGE_BLOCKS = 1 << 16,
    BATCH_ENTRIES = 1 << 16,
    MOST_SITES = 1 << 20,
    FAILURES_UNTIL_GONE = 500,
};

typedef struct {
    uint64_t time_ns; /* its entries were written after this */
    size_t count;
    HeapEntry entries[];
} Batch;

/* A block counts towards its site until its memory is reused, or it is seen to be moved or unmapped. */
typedef struct {
    uint64_t return_address;

    uint64_t most_bytes;
} Site;

typedef struct {
    uint64_t bytes;
    uint32_t site;
} LargeBlock;

struct Heap {
    HeapReader *reader;
    Heap *parent;
    pid_t pid;
    uint64_t log_address;
    uint64_t read[HEAP_RINGS], spares_read[HEAP_RINGS];
    uint32_t ring_count;
    uint64_t read_ns;
    unsigned failures;
    GQueue waiting; /* of Batch */
    size_t waiting_entries;
    RowSet sites;
    OwnerMap *owners; /* twice the site, plus one once the block is released */
    GHashTable *large_blocks;
};

struct HeapReader {
    GMutex lock; /* over every heap */
    GThread *thread;
    GPtrArray *heaps;
    HeapLog *log;
    HeapEntry entries[BATCH_ENTRIES];
    uint16_t later[BATCH_ENTRIES]; /* by a hash of the block: where in `entries` it may come again */
    atomic_bool stopping, missed, coarse;
};

char **heap_environment(GError **error)
{
    g_autofree char *library = self_find_companion(HEAP_LIBRARY);
    if (!library || strpbrk(library, " :")) {
        (void)error_fail(
            error, library ? "--objects cannot preload " HEAP_LIBRARY
                             " from a path with a space or a colon; move hotmiss"
                           : "--objects needs " HEAP_LIBRARY
                             ", which is not beside hotmiss or in ../lib/hotmiss; install hotmiss again");
        return NULL;
    }
    g_autofree char *preloaded = g_strjoin(":", library, g_getenv("LD_PRELOAD"), NULL);
    return g_environ_setenv(g_get_environ(), "LD_PRELOAD", preloaded, TRUE);
}

static void remember_large(Heap *heap, uint64_t start, LargeBlock block)
{
    if (g_hash_table_size(heap->large_blocks) == MOST_LARGE_BLOCKS) /* most have long been freed */
        g_hash_table_remove_all(heap->large_blocks);
    g_hash_table_insert(heap->large_blocks, (gpointer)start, g_memdup2(&block, sizeof block));
}

static void release_large(Heap *heap, uint64_t start)
{
    const LargeBlock *block = g_hash_table_lookup(heap->large_blocks, (gpointer)start);
    if (block && owner_map_find(heap->owners, start) == 2 * block->site)
        owner_map_claim(heap->owners, start, block->bytes, 2 * block->site + 1);
    g_hash_table_remove(heap->large_blocks, (gpointer)start);
}

static void apply_batch(Heap *heap, const Batch *batch)
{
    uint32_t number = 0;
    Site *site = row_set_at(&heap->sites, 0);
    for (const HeapEntry *entry = batch->entries; entry < batch->entries + batch->count; entry++) {
        const uint64_t start = heap_entry_address(entry->block), bytes = heap_entry_bytes(*entry);
        if (bytes == 0)
            release_large(heap, start);
        if (bytes == 0 || start == 0 || heap->sites.count == MOST_SITES)
            continue;
        if (site->return_address != heap_entry_address(entry->site)) {
            number = row_set_add(&heap->sites, &(Site){.return_address = heap_entry_address(entry->site)});
            site = row_set_at(&heap->sites, number);
        }
        owner_map_claim(heap->owners, start, bytes, 2 * number);
        if (bytes >= HEAP_LARGE_BYTES)
            remember_large(heap, start, (LargeBlock){bytes, number});
        site->most_bytes = MAX(site->most_bytes, owner_map_bytes(heap->owners, 2 * number));
    }
}

static void apply_until(Heap *heap, uint64_t time_ns)
{
    for (Batch *batch; (batch = g_queue_peek_head(&heap->waiting)) &&
                       (batch->time_ns <= time_ns || heap->waiting_entries > MOST_WAITING_ENTRIES);) {
        apply_batch(heap, batch);
        if (owner_map_is_coarse(heap->owners))
            heap->reader->coarse = true;
        heap->waiting_entries -= batch->count;
        g_free(g_queue_pop_head(&heap->waiting));
    }
}

/* The oldest part of a full ring is being overwritten. */
static uint64_t safe_part(uint64_t capacity)
{
    return capacity - capacity / 8;
}

/* A busy program gets the same blocks again and again, and of equal entries only the last has any effect.
 * Moves those that matter to the end, and returns where they start. */
static size_t drop_repeats(HeapReader *reader, size_t count)
{
    HeapEntry *entries = reader->entries;
    size_t kept = count;
    for (size_t i = count; i-- > 0;) {
        const HeapEntry entry = entries[i];
        uint16_t *later = &reader->later[hash_mix(0, entry.block) >> 48];
        if (*later < kept || *later >= count || memcmp(&entries[*later], &entry, sizeof entry) != 0) {
            entries[--kept] = entry;
            *later = (uint16_t)kept;
        }
    }
    return kept;
}

static void read_batch(Heap *heap, uint64_t address, size_t wanted)
{
    HeapReader *reader = heap->reader;
    const size_t end =
        proc_read_memory(heap->pid, address, reader->entries, wanted * sizeof(HeapEntry)) / sizeof(HeapEntry);
    const size_t first = drop_repeats(reader, end), count = end - first;
    Batch *batch = g_malloc(sizeof *batch + count * sizeof(HeapEntry));
    *batch = (Batch){heap->read_ns, count};
    memcpy(batch->entries, reader->entries + first, count * sizeof(HeapEntry));
    g_queue_push_tail(&heap->waiting, batch);
    heap->waiting_entries += count;
}

static void read_entries(Heap *heap, uint64_t address, uint64_t capacity, uint64_t from, uint64_t to)
{
    for (uint64_t left = from < to ? MIN(to - from, safe_part(capacity)) : 0, count; left > 0;
         left -= count) {
        const size_t first = (to - left) % capacity;
        count = MIN(MIN(left, capacity - first), BATCH_ENTRIES);
        read_batch(heap, address + first * sizeof(HeapEntry), count);
    }
}

static void read_ring(Heap *heap, const HeapRing *ring, uint32_t number)
{
    const uint64_t address = (uint64_t)ring->entries;
    /* A count that has gone down was still a copy of the parent's. */
    const uint64_t read = ring->written < heap->read[number] ? 0 : heap->read[number];
    if (ring->written - read > safe_part(HEAP_RING_ENTRIES)) {
        heap->reader->missed = true;
        read_entries(heap, address + HEAP_RING_ENTRIES * sizeof(HeapEntry), HEAP_SPARE_ENTRIES,
                     heap->spares_read[number], ring->spares_written);
    }
    read_entries(heap, address, HEAP_RING_ENTRIES, read, ring->written);
    heap->read[number] = ring->written;
    heap->spares_read[number] = ring->spares_written;
}

static void read_log(Heap *heap)
{
    if (heap->failures == FAILURES_UNTIL_GONE)
        return;
    HeapLog *log = heap->reader->log;
    const uint64_t now_ns = clock_now_ns();
    const uint32_t rings = MIN(heap->ring_count + 8, HEAP_RINGS);
    const size_t size = offsetof(HeapLog, rings) + rings * sizeof(HeapRing);
    if (proc_read_memory(heap->pid, heap->log_address, log, size) != size || log->magic != HEAP_LOG_MAGIC) {
        heap->failures++;
        return;
    }
    heap->ring_count = MIN(log->ring_count, HEAP_RINGS);
    if (log->unlogged)
        heap->reader->missed = true;
    for (uint32_t i = 0; i < rings; i++)
        read_ring(heap, &log->rings[i], i);
    heap->read_ns = now_ns;
}

static gpointer read_logs(gpointer data)
{
    HeapReader *reader = data;
    for (; !reader->stopping; g_usleep(READ_EVERY_US)) {
        G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reader->lock);
        for (guint i = 0; i < reader->heaps->len; i++) {
            read_log(reader->heaps->pdata[i]);
            apply_until(reader->heaps->pdata[i], clock_now_ns() - WAITING_NS);
        }
    }
    return NULL;
}

HeapReader *heap_reader_new(void)
{
    HeapReader *reader = g_new0(HeapReader, 1);
    g_mutex_init(&reader->lock);
    reader->heaps = g_ptr_array_new();
    reader->log = g_aligned_alloc(1, sizeof(HeapLog), _Alignof(HeapLog));
    reader->thread = g_thread_new("heap reader", read_logs, reader);
    return reader;
}

void heap_reader_free(HeapReader *reader)
{
    if (!reader)
        return;
    reader->stopping = true;
    g_thread_join(reader->thread);
    g_ptr_array_unref(reader->heaps);
    g_aligned_free(reader->log);
    g_mutex_clear(&reader->lock);
    g_free(reader);
}

const char *heap_reader_trouble(const HeapReader *reader)
{
    return reader->missed
               ? "allocations were missed, so some blocks are charged to an earlier site or to none"
           : reader->coarse
               ? "past 256 MiB of small blocks, each page is charged to the last site that allocated in it"
               : NULL;
}

Heap *heap_new(HeapReader *reader, pid_t pid, uint64_t log_address)
{
    Heap *heap = g_rc_box_new0(Heap);
    heap->reader = reader;
    heap->pid = pid;
    heap->log_address = log_address;
    row_set_init(&heap->sites, sizeof(Site), offsetof(Site, most_bytes));
    heap->owners = owner_map_new(DETAIL_BYTES);
    heap->large_blocks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reader->lock);
    g_ptr_array_add(reader->heaps, heap);
    return heap;
}

Heap *heap_fork(Heap *parent, pid_t pid)
{
    Heap *heap = heap_new(parent->reader, pid, parent->log_address);
    heap->parent = g_rc_box_acquire(parent);
    return heap;
}

static void heap_clear(gpointer data)
{
    Heap *heap = data;
    g_queue_clear_full(&heap->waiting, g_free);
    row_set_deinit(&heap->sites);
    owner_map_free(heap->owners);
    g_hash_table_unref(heap->large_blocks);
    if (heap->parent)
        g_rc_box_release_full(heap->parent, heap_clear);
}

void heap_release(Heap *heap)
{
    if (!heap)
        return;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&heap->reader->lock);
    g_ptr_array_remove_fast(heap->reader->heaps, heap);
    g_rc_box_release_full(heap, heap_clear);
}

HeapSite heap_site_at(Heap *heap, uint64_t address, uint64_t time_ns)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&heap->reader->lock);
    if (heap->read_ns < time_ns)
        read_log(heap);
    for (; heap; heap = heap->parent) {
        apply_until(heap, time_ns);
        const Site *site = row_set_at(&heap->sites, owner_map_find(heap->owners, address) / 2);
        if (site->return_address)
            return (HeapSite){site->return_address, site->most_bytes};
    }
    return (HeapSite){0};
}
