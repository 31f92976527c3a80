/* A profile in other tools' formats, and as a page for the browser. */
#pragma once

#include <stdio.h>

#include "query/compare.h"

typedef struct {
    Comparison *comparison;
    const Profile *profile; /* that of run B, which is the only run outside a diff */
    const size_t *columns;  /* the main one first */
    size_t column_count;
    bool with_source;
    const char *source_path;
    FILE *stream;
} Export;

/* Each is false, with errno set, if it could not write. All but the page take a single run and columns that
 * add up, and folded stacks hold the main column alone. */
bool export_folded(const Export *export);
bool export_callgrind(const Export *export);
bool export_pprof(const Export *export);
bool export_html(const Export *export);

/* A figure as the whole number that other tools' formats want. */
static inline uint64_t export_count(double value)
{
    return value < 0x1p63 ? (uint64_t)round(fmax(value, 0)) : INT64_MAX;
}
