/* Source lines and inlined functions, from DWARF. Damaged data gives fewer frames or none. */
#pragma once

#include "symbols/debug_file.h"

typedef struct DebugInfo DebugInfo;

/* The strings last as long as the DebugInfo. */
typedef struct {
    const char *function; /* demangled; NULL in the outermost frame, which the symbol table names */
    const char *file;     /* NULL if unknown */
    uint32_t line;
} SourceFrame;

enum {
    MOST_SOURCE_FRAMES = 64
};

/* Slow, and safe to call on any thread: it takes the descriptor and reads all that it needs from it.
 * NULL if the file has no usable DWARF. */
DebugInfo *debug_info_open(int descriptor, FileOpener *open_file, const void *context);
void debug_info_free(DebugInfo *info);

/* Outermost first. Returns how many. */
size_t debug_info_frames(DebugInfo *info, uint64_t address, SourceFrame frames[MOST_SOURCE_FRAMES]);
