#include "log.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HUGE_PAGE_BYTES (UINT64_C(2) << 20)
#define RING_BYTES ((HEAP_RING_ENTRIES + HEAP_SPARE_ENTRIES) * sizeof(HeapEntry))

EXPORTED HeapLog hotmiss_heap_log = {.magic = HEAP_LOG_MAGIC};
__thread ThreadLog thread_log;
uint64_t large_marks[LARGE_MARKS / 64];

static pthread_key_t ring_key;
static bool has_key;

static void give_ring_back(void *ring)
{
    thread_log.ring = NULL;
    set_nested(false);
    __atomic_store_n(&((HeapRing *)ring)->taken, 0, __ATOMIC_RELEASE);
}

static HeapRing *take_ring(void)
{
    HeapLog *log = &hotmiss_heap_log;
    for (uint32_t i = 0; i < HEAP_RINGS && !log->unlogged; i++) {
        HeapRing *ring = &log->rings[i];
        if (ring->taken || __atomic_exchange_n(&ring->taken, 1, __ATOMIC_ACQUIRE))
            continue;
        if (!ring->entries) {
            const long entries = syscall(SYS_mmap, NULL, RING_BYTES, PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0L);
            if (entries == -1)
                break;
            /* Only a thread that allocates much gets that far, and then page faults are half of the cost. */
            madvise((void *)entries, RING_BYTES, MADV_NOHUGEPAGE);
            madvise((char *)entries + HUGE_PAGE_BYTES,
                    HEAP_RING_ENTRIES * sizeof(HeapEntry) - HUGE_PAGE_BYTES, MADV_HUGEPAGE);
            ring->entries = (HeapEntry *)entries;
            __atomic_fetch_add(&log->ring_count, 1, __ATOMIC_RELEASE);
        }
        return ring;
    }
    log->unlogged = 1;
    return NULL;
}

void log_slowly(HeapEntry entry)
{
    if (!thread_log.ring) {
        const int saved_errno = errno;
        thread_log.ring = take_ring();
        if (thread_log.ring && has_key)
            pthread_setspecific(ring_key, thread_log.ring);
        errno = saved_errno;
        set_nested(thread_log.nested);
        if (!thread_log.ring)
            return;
    }
    if (heap_entry_bytes(entry) >= HEAP_LARGE_BYTES) {
        const uint64_t start = heap_entry_address(entry.block);
        if (!may_be_large((const void *)start))
            __atomic_fetch_or(&large_marks[large_mark(start) / 64], UINT64_C(1) << large_mark(start) % 64,
                              __ATOMIC_RELAXED);
        memset(thread_log.recent, 0, sizeof thread_log.recent); /* it may cover their blocks */
    }
    HeapRing *ring = thread_log.ring;
    log_append(ring, entry);
    if (heap_entry_bytes(entry) == 0 || heap_entry_bytes(entry) >= HEAP_LARGE_BYTES) {
        ring->entries[HEAP_RING_ENTRIES + ring->spares_written % HEAP_SPARE_ENTRIES] = entry;
        __atomic_store_n(&ring->spares_written, ring->spares_written + 1, __ATOMIC_RELEASE);
    }
}

/* The child of a fork starts a log of its own, with only this thread left. */
static void start_afresh(void)
{
    for (uint32_t i = 0; i < hotmiss_heap_log.ring_count; i++) {
        HeapRing *ring = &hotmiss_heap_log.rings[i];
        ring->written = ring->spares_written = 0;
        ring->taken = ring == thread_log.ring;
    }
    memset(thread_log.recent, 0, sizeof thread_log.recent);
}

__attribute__((constructor)) static void set_up(void)
{
    has_key = pthread_key_create(&ring_key, give_ring_back) == 0;
    pthread_atfork(NULL, NULL, start_afresh);
}
