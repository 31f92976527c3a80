/* Large arrays. */
#pragma once

/* Takes and returns a block from malloc(), or NULL. Page faults would otherwise be a third of the time that
 * it takes to fill a large one. */
void *memory_with_huge_pages(void *memory);
