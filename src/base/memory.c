#include "base/memory.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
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
