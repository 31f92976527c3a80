/* The lines of a text, whatever ends them. */
#pragma once

#include "import/import.h"

typedef struct {
    const ImportFile *file;
    const char *at;
    char line_end;
    size_t number;
    const char *start; /* of this line in the file */
    GString *copy;
} Lines;

Lines lines_of(const ImportFile *file);
void lines_clear(Lines *lines);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lines, lines_clear)

/* The next line that is neither empty nor a comment, without the space around it; NULL at the end.
 * The caller may change it. */
char *lines_next(Lines *lines);

/* Fails with the file's name and the line's number before the message. */
#define lines_fail(lines, error, format, ...) \
    error_fail(error, "%s, line %zu: " format, (lines)->file->name, (lines)->number, ##__VA_ARGS__)
