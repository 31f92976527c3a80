#include "base/memory.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    HUGE_FROM_BYTES = 3 << 20
};

/* The advice covers the whole mapping, or else realloc() could no longer move it without copying. */
void *memory_with_huge_pages(void *memory)
{
    const size_t bytes = malloc_usable_size(memory), before = (uintptr_t)memory % (size_t)getpagesize();
    if (bytes >= HUGE_FROM_BYTES)
        madvise((char *)memory - before, before + bytes, MADV_HUGEPAGE);
    return memory;
}

static gpointer populate(gpointer data)
{
    g_autofree struct iovec *range = data;
    const size_t before = (uintptr_t)range->iov_base % (size_t)getpagesize();
    madvise((char *)range->iov_base - before, before + range->iov_len, MADV_POPULATE_WRITE);
    return NULL;
}

GThread *memory_fault_ahead(void *start, size_t bytes)
{
    return g_thread_new("faults", populate, g_memdup2(&(struct iovec){start, bytes}, sizeof(struct iovec)));
}
