/* Debug files from the servers that the user has named in DEBUGINFOD_URLS. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

bool debuginfod_configured(void);

/* A descriptor, or -1. It may take minutes, but gives up soon after `cancelled` is set. */
int debuginfod_fetch(const char *build_id, const atomic_bool *cancelled);
