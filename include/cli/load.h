/* Opening what the user names: sessions and other tools' recordings, told apart by their content. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* How much to find out from the binaries that a perf.data file names. */
typedef enum {
    LOAD_ALL,
    LOAD_NAMES, /* functions and lines, but no loops, machine code or source */
} LoadDetail;

/* What a printed table with this grouping needs. */
LoadDetail load_detail_for(const char *by);

/* One profile of all the files, added up. The list ends at NULL; "-" is standard input. */
Profile *load_files(const char *const *paths, LoadDetail detail, GError **error);
