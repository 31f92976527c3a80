/* The slots through which translated code finds the mirror's pages. */
#pragma once

#include <glib.h>

#include "replay/core_x86.h"

enum {
    MOST_ACCESS_BYTES = 512 /* fxsave */
};

typedef struct {

    /* An access across two pages is given a copy of its bytes. If it writes, both pages lose their slots,
     * so that nothing reads them before the next exit has written the copy back. */
    alignas(64) uint8_t straddler[MOST_ACCESS_BYTES + 64];
    uint64_t unwritten_address;
    size_t unwritten_bytes;
    Core *core;
    Mirror *mirror;
    GArray *filled; /* the slots' numbers */
} PageTable;

void page_table_init(PageTable *table, Core *core, Mirror *mirror);
void page_table_deinit(PageTable *table);
void page_table_clear(PageTable *table);

/* Where an access that found no slot is to go, or NULL. */
uint8_t *page_table_resolve(PageTable *table, uint64_t address, size_t bytes, bool writes);

/* Brings the mirror up to date. Every exit from translated code starts with this. */
void page_table_settle(PageTable *table);
