/* The kernel's names. */
#pragma once

#include "symbols/symbol_table.h"

/* Where a symbol was during a recording. Each boot may put the kernel elsewhere. */
typedef struct {
    char *name;
    uint64_t address;
} KernelAnchor;

/* Takes a descriptor of /proc/kallsyms or of a copy, or -1. NULL if that hides the addresses. With an anchor,
 * the functions are moved to match it, and those of modules are left out. */
SymbolTable *kernel_functions(int descriptor, const KernelAnchor *anchor);

/* Of the running kernel: hexadecimal, or NULL. */
char *kernel_build_id(void);
