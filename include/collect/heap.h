/* A process's heap by allocation site, from the log that the preloaded library keeps
 * (hotmiss/internal/heap_log.h). A thread of its own reads the log and dates the entries. They take effect
 * only when a record of their time is collected, so that a late window sees the heap as it was. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "profile/rows.h"

/* hotmiss's own environment, with the library preloaded. Free it with g_strfreev(). */
char **heap_environment(GError **error);

typedef struct Heap Heap;
/* The thread that reads every log. */
typedef struct HeapReader HeapReader;

HeapReader *heap_reader_new(void);
void heap_reader_free(HeapReader *reader);
/* Why some sites may be wrong, or NULL. */
const char *heap_reader_trouble(const HeapReader *reader);

Heap *heap_new(HeapReader *reader, pid_t pid, uint64_t log_address);
/* That of a child, which starts with its parent's blocks. */
Heap *heap_fork(Heap *parent, pid_t pid);
/* Stops reading the log. Takes NULL. */
void heap_release(Heap *heap);

typedef struct {
    uint64_t return_address; /* 0: no logged block was ever at the address */
    uint64_t most_bytes;
} HeapSite;

/* Who had last allocated the address by that time, or by the latest that was asked for before. */
HeapSite heap_site_at(Heap *heap, uint64_t address, uint64_t time_ns);
