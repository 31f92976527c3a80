#include "symbols/symbol_table.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/ranked.h"
#include "base/sorted.h"

enum {
    NESTED_SYMBOLS = 8 /* how far back to look for a symbol that encloses others */
};

struct SymbolTable {
    GArray *symbols;
    GStringChunk *names;
    bool ascending; /* by address */
    bool sorted;    /* and its aliases too */
};

SymbolTable *symbol_table_new(void)
{
    SymbolTable *table = g_new(SymbolTable, 1);
    *table = (SymbolTable){g_array_new(FALSE, FALSE, sizeof(Symbol)), g_string_chunk_new(4096), true, true};
    return table;
}

void symbol_table_free(SymbolTable *table)
{
    if (!table)
        return;
    g_array_unref(table->symbols);
    g_string_chunk_free(table->names);
    g_free(table);
}

void symbol_table_add(SymbolTable *table, const Symbol *symbol)
{
    const guint count = table->symbols->len;
    table->ascending &=
        count == 0 || g_array_index(table->symbols, Symbol, count - 1).address <= symbol->address;
    g_array_append_vals(table->symbols, symbol, 1);
    table->sorted = false;
}

const char *symbol_table_keep(SymbolTable *table, const char *name)
{
    return g_string_chunk_insert(table->names, name);
}

/* Among aliases the best comes last: the one that a programmer would have written. */
static int compare_aliases(gconstpointer first, gconstpointer second)
{
    const Symbol *a = first, *b = second;
    if (!a->size != !b->size)
        return a->size ? 1 : -1;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    const int underscores = (int)strspn(b->name, "_") - (int)strspn(a->name, "_");
    const int length = (int)strcspn(b->name, "@") - (int)strcspn(a->name, "@");
    return underscores ? underscores : length ? length : strcmp(b->name, a->name);
}

static void sort_by_address(SymbolTable *table)
{
    const guint count = table->symbols->len;
    g_autoptr(GArray) unsorted = table->symbols;
    g_autofree Ranked *order = g_new(Ranked, count);
    for (guint i = 0; i < count; i++)
        order[i] = (Ranked){g_array_index(unsorted, Symbol, i).address, i};
    ranked_sort(order, count);
    table->symbols = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(Symbol)), count);
    for (guint i = 0; i < count; i++)
        g_array_index(table->symbols, Symbol, i) = g_array_index(unsorted, Symbol, order[i].value);
}

static void sort(SymbolTable *table)
{
    if (!table->ascending)
        sort_by_address(table);
    Symbol *symbols = (Symbol *)table->symbols->data;
    for (guint first = 0, end = 0; first < table->symbols->len; first = end) {
        while (end < table->symbols->len && symbols[end].address == symbols[first].address)
            end++;
        if (end - first > 1)
            qsort(symbols + first, end - first, sizeof *symbols, compare_aliases);
    }
    table->ascending = table->sorted = true;
}

const Symbol *symbol_table_find(SymbolTable *table, uint64_t address)
{
    if (!table->sorted)
        sort(table);
    const Symbol *symbols = (const Symbol *)table->symbols->data;
    const size_t after = count_up_to(symbols, table->symbols->len, sizeof *symbols, address);
    for (size_t back = 1; back <= MIN(after, NESTED_SYMBOLS); back++)
        if (address - symbols[after - back].address < symbols[after - back].size)
            return &symbols[after - back];
    return after > 0 && symbols[after - 1].size == 0 ? &symbols[after - 1] : NULL;
}
