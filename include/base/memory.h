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

/* Has another thread take the page faults of this range. That changes no byte, so it does no harm if the
 * memory moves or goes meanwhile. */
void memory_fault_ahead(const void *start, size_t bytes, bool writing);

/* Huge pages and faults ahead, for a block that is about to be filled whole. */
void *memory_to_fill(void *memory);
