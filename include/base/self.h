/* The running program's own files, whether it was built here, installed or unpacked from a bundle.
 * A bundle brings its own dynamic loader, and /proc/self/exe is then that loader. */
#pragma once

#include <stdbool.h>

bool self_is_bundled(void);

char *self_program_path(void);

/* A file that comes with the program: beside it, or in ../lib/hotmiss. NULL if it is in neither. */
char *self_find_companion(const char *name);

/* Becomes a new copy of the program, with `name` as its only argument. Safe after fork().
 * It returns only on failure. */
void self_execute(const char *name);
