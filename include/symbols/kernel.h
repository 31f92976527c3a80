/* The running kernel. */
#pragma once

#include "symbols/symbol_table.h"

/* Its functions; none where their addresses are hidden. */
SymbolTable *symbol_table_of_kernel(void);

/* Hexadecimal, or NULL. */
char *kernel_build_id(void);
