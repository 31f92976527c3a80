/* What a process has mapped where, now and in the last few seconds. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t start, end;
    uint64_t bias; /* for code: what to subtract to get the address in the image */
    uint64_t mapped_ns, unmapped_ns;
    struct Image *image; /* NULL for data */
    const char *path;    /* interned; empty for anonymous memory */
    uint32_t region;     /* numbers anonymous memory in order of appearance, the same from run to run */
} Mapping;

bool mapping_is_anonymous(const char *path);

typedef struct {
    GArray *present; /* of Mapping, by address */
    GArray *past;    /* of Mapping, by the time that each was replaced */
    uint64_t code_changed_ns;
    guint last_found;
    uint32_t regions;
} AddressSpace;

void address_space_init(AddressSpace *space);
void address_space_deinit(AddressSpace *space);

/* Replaces whatever was there. */
void address_space_map(AddressSpace *space, const Mapping *mapping);
void address_space_clear(AddressSpace *space, uint64_t time_ns);
void address_space_inherit(AddressSpace *space, const AddressSpace *parent, uint64_t time_ns);

/* The mapping that held the address at that time, or NULL. Valid until the next change. */
const Mapping *address_space_find(AddressSpace *space, uint64_t address, uint64_t time_ns);

/* Where in `present` the mapping of the address is, or would be. */
guint address_space_index(const AddressSpace *space, uint64_t address);
