/* A file's DWARF, opened with no more work than lines and function names need. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/debug_file.h"

typedef struct DwarfFile {
    Binary *binary;
    Dwarf *dwarf;
    char *folder; /* that it is in */
    FileOpener *open_file;
    const void *context;
    struct DwarfFile *shared; /* what dwz has moved out of it */
} DwarfFile;

/* Takes the descriptor, and borrows the context. NULL if it has no DWARF. */
DwarfFile *dwarf_file_open(int descriptor, FileOpener *open_file, const void *context);
void dwarf_file_free(DwarfFile *file);
