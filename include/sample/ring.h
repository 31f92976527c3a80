/* The buffer through which the kernel hands over one CPU's records. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    struct perf_event_mmap_page *page; /* NULL while unmapped */
    size_t data_bytes;
} Ring;

/* `data_bytes` is a power of two, and at least a page. Sets errno on failure. */
bool ring_map(Ring *ring, int fd, size_t data_bytes);
void ring_unmap(Ring *ring);

/* Visits the records that are there now, each in one piece, and gives their room back. */
void ring_drain(Ring *ring, void (*visit)(void *visitor, const struct perf_event_header *header),
                void *visitor);
