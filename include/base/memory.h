/* Large arrays. */
#pragma once

#include <glib.h>

/* Takes and returns a block from malloc(), or NULL. Page faults would otherwise be a third of the time that
 * it takes to fill a large one. */
void *memory_with_huge_pages(void *memory);

/* Starts a thread that takes the page faults of this range while the caller fills what lies before it.
 * The caller joins it. It writes nothing, so it does no harm if the memory moves meanwhile. */
GThread *memory_fault_ahead(void *start, size_t bytes);
