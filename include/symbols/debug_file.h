/* Finding the separate file that holds a stripped binary's debug data. */
#pragma once

#include "symbols/binary.h"

/* Returns a descriptor, or -1. */
typedef int FileOpener(const void *context, const char *path);

/* By build id, then by debug link. NULL if the binary needs none, or none on this machine matches it. */
Binary *debug_file_find(const Binary *binary, const char *path, FileOpener *open_file, const void *context);
