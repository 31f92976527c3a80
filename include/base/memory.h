/* Large arrays. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Takes and returns a block from malloc(), or NULL. Page faults would otherwise be a third of the time that
 * it takes to fill a large one. */
void *memory_with_huge_pages(void *memory);

/* The same for the next small blocks of all threads. For a command that only prints and ends, since little
 * is given back. */
void memory_use_huge_heap(void);

/* Starts a thread that takes the page faults of this range while the caller works on what lies before it.
 * The caller joins it. It writes nothing, so it does no harm if the memory moves meanwhile. */
GThread *memory_fault_ahead(const void *start, size_t bytes, bool writing);
