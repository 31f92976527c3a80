#include "base/memory.h"

#include <malloc.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20,
    HUGE_FROM_BYTES = 3 << 20,
    HUGE_HEAP_BYTES = 64 << 20,
};

static void advise(char *start, size_t bytes, int advice)
{
    const size_t before = (uintptr_t)start % (size_t)getpagesize();
    madvise(start - before, before + bytes, advice);
}

/* The advice covers the whole mapping, or else realloc() could no longer move it without copying. */
void *memory_with_huge_pages(void *memory)
{
    const size_t bytes = malloc_usable_size(memory);
    if (bytes >= HUGE_FROM_BYTES)
        advise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

void memory_use_huge_heap(void)
{
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, HUGE_FROM_BYTES);
    mallopt(M_TOP_PAD, HUGE_HEAP_BYTES);
    char *end = sbrk(0);
    g_free(g_malloc(HUGE_FROM_BYTES / 2));
    advise(end, (size_t)MAX((char *)sbrk(0) - end, 0), MADV_HUGEPAGE);
}

typedef struct {
    char *start;
    size_t bytes;
    bool writing;
} Range;

/* Pages to be written are taken from the far end, as two threads that fault on one huge page both clear it.
 */
static void populate(gpointer data, G_GNUC_UNUSED gpointer unused)
{
    g_autofree Range *range = data;
    if (!range->writing)
        advise(range->start, range->bytes, MADV_POPULATE_READ);
    for (size_t left = range->bytes, step; range->writing && left > 0; left -= step) {
        step = MIN(left, HUGE_PAGE_BYTES);
        advise(range->start + left - step, step, MADV_POPULATE_WRITE);
    }
}

/* The thread stays, so it must not take a signal that another thread comes to wait for. */
static gpointer start_faulting_thread(G_GNUC_UNUSED gpointer unused)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    GThreadPool *pool = g_thread_pool_new(populate, NULL, 1, TRUE, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return pool;
}

void memory_fault_ahead(const void *start, size_t bytes, bool writing)
{
    static GOnce once = G_ONCE_INIT;
    g_thread_pool_push(g_once(&once, start_faulting_thread, NULL),
                       g_memdup2(&(Range){(char *)start, bytes, writing}, sizeof(Range)), NULL);
}

void *memory_to_fill(void *memory)
{
    if (malloc_usable_size(memory) >= HUGE_FROM_BYTES)
        memory_fault_ahead(memory_with_huge_pages(memory), malloc_usable_size(memory), true);
    return memory;
}
