#include "base/memory.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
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
    int advice;
} Advice;

static gpointer populate(gpointer data)
{
    g_autofree Advice *range = data;
    advise(range->start, range->bytes, range->advice);
    return NULL;
}

GThread *memory_fault_ahead(const void *start, size_t bytes, bool writing)
{
    const Advice advice = {(char *)start, bytes, writing ? MADV_POPULATE_WRITE : MADV_POPULATE_READ};
    return g_thread_new("faults", populate, g_memdup2(&advice, sizeof advice));
}
