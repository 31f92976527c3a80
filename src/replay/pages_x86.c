#include "replay/pages_x86.h"

static uint32_t slot_number(uint64_t address)
{
    return address / PAGE_BYTES % PAGE_SLOT_COUNT;
}

/* An empty slot names a page that belongs in another. Zeros do for all slots but the first. */
static void empty_slot(Core *core, uint32_t number)
{
    core->pages[number].readable = core->pages[number].writable = number == 0 ? PAGE_BYTES : 0;
}

void page_table_init(PageTable *table, Core *core, Mirror *mirror)
{
    *table =
        (PageTable){.core = core, .mirror = mirror, .filled = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    empty_slot(core, 0);
}

void page_table_deinit(PageTable *table)
{
    g_array_unref(table->filled);
}

void page_table_clear(PageTable *table)
{
    for (guint i = 0; i < table->filled->len; i++) {
        const uint32_t number = g_array_index(table->filled, uint32_t, i);
        empty_slot(table->core, number);
        table->core->pages[number].copy = NULL;
    }
    g_array_set_size(table->filled, 0);
    table->unwritten_bytes = 0;
}

static uint8_t *straddler_of(PageTable *table, uint64_t address)
{
    return table->straddler + address % 64;
}

static uint8_t *resolve_straddler(PageTable *table, uint64_t address, size_t bytes, bool writes)
{
    uint8_t *copy = straddler_of(table, address);
    if (bytes > MOST_ACCESS_BYTES || mirror_read(table->mirror, address, copy, bytes) != bytes)
        return NULL;
    if (!writes)
        return copy;
    for (uint64_t page = page_of(address); page < address + bytes; page += PAGE_BYTES) {
        if (!mirror_page(table->mirror, page, true))
            return NULL;
        empty_slot(table->core, slot_number(page));
    }
    table->unwritten_address = address;
    table->unwritten_bytes = bytes;
    return copy;
}

uint8_t *page_table_resolve(PageTable *table, uint64_t address, size_t bytes, bool writes)
{
    const uint64_t page = page_of(address);
    if (address - page + bytes > PAGE_BYTES)
        return resolve_straddler(table, address, bytes, writes);
    uint8_t *copy = mirror_page(table->mirror, page, writes);
    if (!copy)
        return NULL;
    const uint32_t number = slot_number(page);
    PageSlot *slot = &table->core->pages[number];
    if (!slot->copy)
        g_array_append_val(table->filled, number);
    empty_slot(table->core, number);
    slot->copy = copy;
    slot->readable = page;
    if (writes)
        slot->writable = page;
    return copy + (address - page);
}

void page_table_settle(PageTable *table)
{
    if (table->unwritten_bytes > 0)
        mirror_write(table->mirror, table->unwritten_address, straddler_of(table, table->unwritten_address),
                     table->unwritten_bytes);
    table->unwritten_bytes = 0;
}
