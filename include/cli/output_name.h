/* What -o stands for. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* With %h, %p, %r and %% expanded, or NULL. A pid of 0 stands for this process. */
char *output_name_expand(const char *pattern, pid_t pid, GError **error);
