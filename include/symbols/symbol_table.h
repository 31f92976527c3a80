/* Names of address ranges, from an ELF file, the kernel or a runtime's map of its generated code. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint64_t address;
    uint64_t size;    /* 0 if unknown */
    const char *name; /* mangled */
    uint32_t rank;    /* of several at one address, the highest names it */
} Symbol;

typedef struct SymbolTable SymbolTable;

SymbolTable *symbol_table_new(void);
void symbol_table_free(SymbolTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SymbolTable, symbol_table_free)

/* The name is borrowed. symbol_table_keep() makes a copy that lasts as long as the table. */
void symbol_table_add(SymbolTable *table, const Symbol *symbol);
const char *symbol_table_keep(SymbolTable *table, const char *name);

/* The symbol that holds the address, else a sizeless one that comes last before it, else NULL.
 * Valid until the next addition. */
const Symbol *symbol_table_find(SymbolTable *table, uint64_t address);
