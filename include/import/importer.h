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

RunId import_add_run(Profile *profile, const char *tool);
/* The context of a run that tells no threads apart. */
ContextId import_whole_run(Profile *profile, RunId run);
/* 0 past the limit on events. */
EventId import_add_event(Profile *profile, RunId run, const char *name, Event details, GError **error);
void import_note_progress(const ImportFile *file, const void *at);
