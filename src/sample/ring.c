#include "sample/ring.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t mapped_bytes(size_t data_bytes)
{
    return (size_t)getpagesize() + data_bytes;
}

bool ring_map(Ring *ring, int fd, size_t data_bytes)
{
    /* Without PROT_WRITE the kernel would overwrite what is unread. */
    void *page = mmap(NULL, mapped_bytes(data_bytes), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (page == MAP_FAILED)
        return false;
    *ring = (Ring){page, data_bytes};
    return true;
}

void ring_unmap(Ring *ring)
{
    if (ring->page)
        munmap(ring->page, mapped_bytes(ring->data_bytes));
    ring->page = NULL;
}

void ring_drain(Ring *ring, void (*visit)(void *visitor, const struct perf_event_header *header),
                void *visitor)
{
    uint64_t joined[(UINT16_MAX + 1) / sizeof(uint64_t)];
    const char *data = (const char *)ring->page + ring->page->data_offset;
    const uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
    for (uint64_t tail = ring->page->data_tail; tail < head;) {
        const size_t offset = tail & (ring->data_bytes - 1), before_end = ring->data_bytes - offset;
        const struct perf_event_header *header = (const void *)(data + offset);
        const size_t size = header->size;
        if (size > before_end) {
            memcpy(joined, header, before_end);
            memcpy((char *)joined + before_end, data, size - before_end);
            header = (const void *)joined;
        }
        visit(visitor, header);
        tail += size;
        __atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE);
    }
}
