/* A private copy of the pages that a window touches, fetched from the target as they are needed.
 * The target's memory is only ever read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PAGE_BYTES = 4096
};

typedef struct Mirror Mirror;

/* Borrows descriptors of the target's /proc/PID/mem and /proc/PID/maps. NULL if memory is short. */
Mirror *mirror_new(int memory_fd, int maps_fd);
void mirror_free(Mirror *mirror);

/* Reads the target's mappings, which need not wait for a pause. False if the address space is gone.
 * `code_changed` says whether any code that could not change has been replaced after all. */
bool mirror_prepare(Mirror *mirror, bool *code_changed);

/* Forgets all pages. From here to mirror_freeze(), missing ones are fetched. */
void mirror_open(Mirror *mirror);
void mirror_freeze(Mirror *mirror);
/* Fetches missing pages again, although they are now newer than the rest. */
void mirror_thaw(Mirror *mirror);
/* Undoes all writes. */
void mirror_rewind(Mirror *mirror);

/* The copy of the page that starts at `address`, or NULL if it cannot be had or may not be written. */
uint8_t *mirror_page(Mirror *mirror, uint64_t address, bool for_writing);
/* Copies as much as can be had, and says how much that was. */
size_t mirror_read(Mirror *mirror, uint64_t address, void *into, size_t bytes);
bool mirror_write(Mirror *mirror, uint64_t address, const void *from, size_t bytes);

void mirror_visit_written(const Mirror *mirror,
                          void (*visit)(void *visitor, uint64_t address, const uint8_t *original,
                                        const uint8_t *copy),
                          void *visitor);

/* From the address to the end of its mapping. */
size_t mirror_bytes_mapped_at(const Mirror *mirror, uint64_t address);
/* Whether the code there comes from a file and is not writable. */
bool mirror_code_is_fixed(const Mirror *mirror, uint64_t address);
/* Whether the last page that could not be had was refused only for lack of room or after the freeze. */
bool mirror_ran_out(const Mirror *mirror);
/* Whether the kernel's clock data was read, which the target will find different. */
bool mirror_read_clock(const Mirror *mirror);
size_t mirror_page_count(const Mirror *mirror);

static inline uint64_t page_of(uint64_t address)
{
    return address & ~(uint64_t)(PAGE_BYTES - 1);
}
