/* What each importer provides, and what they share. */
#pragma once

#include "import/import.h"
#include "profile/facts.h"
#include "profile/limits.h"

typedef struct {
    bool (*recognise)(const ImportFile *start); /* given only the start of a long file */
    bool (*import)(Profile *profile, const ImportFile *file, GError **error);
    bool binary;
} Importer;

extern const Importer perf_importer, callgrind_importer, vtune_importer, folded_importer;

#define UNKNOWN_NAME "[unknown]"

RunId import_add_run(Profile *profile, const char *tool);
/* The context of a run that tells no threads apart. */
ContextId import_whole_run(Profile *profile, RunId run);
/* 0 past the limit on events. */
EventId import_add_event(Profile *profile, RunId run, const char *name, Event details, GError **error);
void import_note_progress(const ImportFile *file, const void *at);

/* The lines of a text, whatever ends them. */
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
