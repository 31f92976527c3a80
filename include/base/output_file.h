/* Files that the user asks for. They are readable by their owner only, and one that is in the way is kept as
 * PATH.old. A pipe, a device or an open stream is written to, not replaced. */
#pragma once

#include "base/error.h"

/* The descriptor, or -1. */
int output_file_create(const char *path, GError **error);

/* Removes one that could not be finished and is of no use in part. */
void output_file_discard(const char *path);

/* Fails with the cause in errno. */
bool output_file_fail(const char *name, GError **error);
