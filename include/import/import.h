/* Other tools' recordings, recognised by their content. hotmiss-export(1) says what is kept of each. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "profile/profile.h"

typedef struct ImportFile {
    const char *name; /* for messages */
    const char *bytes;
    size_t length;
    atomic_size_t *bytes_done; /* for another thread to show; may be NULL */
    bool mapped;               /* from a file, read-only, so that pages can be dropped once they are read */
    bool names_only;           /* loops, machine code and source will not be asked for */
    /* If this is the file `data` of a folder that perf wrote, those beside it: data.0, data.1... */
    const struct ImportFile *parts;
    size_t part_count;
} ImportFile;

enum {
    IMPORT_RECOGNISED_BYTES = 1 << 20
};

/* Whether a file that starts with that many bytes is one to import. */
bool import_recognise(ImportFile start, GError **error);

/* Adds the file as a new run. No other thread may use the profile meanwhile. */
bool import_file(Profile *profile, const ImportFile *file, GError **error);
