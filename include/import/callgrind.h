/* Callgrind's and Cachegrind's output as part of a run that hotmiss itself made. */
#pragma once

#include "import/import.h"

/* An event of the profile as the sum of some of the file's, such as {"l1d-miss", {"D1mr", "D1mw"}}. */
typedef struct {
    const char *name;
    const char *parts[4];
} CallgrindSum;

/* Adds the file's process to the run. Each sum of which the file has a part becomes a modelled event; the
 * list ends at a NULL name. The caller holds the profile's lock. */
bool callgrind_import_into(Profile *profile, RunId run, const ImportFile *file, const CallgrindSum *sums,
                           GError **error);
