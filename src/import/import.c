#include "import/importer.h"

#include <string.h>

/* Folded stacks come last, because they have no mark of their own. */
static const Importer *const importers[] = {&perf_importer, &callgrind_importer, &vtune_importer,
                                            &folded_importer};

static bool starts_with(const ImportFile *file, const char *mark)
{
    return file->length >= strlen(mark) && memcmp(file->bytes, mark, strlen(mark)) == 0;
}

/* Also cuts off a byte order mark. */
static const Importer *choose_importer(ImportFile *file, GError **error)
{
    if (starts_with(file, "\xef\xbb\xbf")) {
        file->bytes += 3;
        file->length -= 3;
    }
    const ImportFile start = {
        .name = file->name, .bytes = file->bytes, .length = MIN(file->length, IMPORT_RECOGNISED_BYTES)};
    const bool binary = start.length > 0 && memchr(start.bytes, '\0', start.length);
    for (size_t i = 0; i < G_N_ELEMENTS(importers) && start.length > 0; i++)
        if (importers[i]->binary == binary && importers[i]->recognise(&start))
            return importers[i];
    if (file->length == 0)
        (void)error_fail(error, "%s is empty", file->name);
    else if (starts_with(file, "\x1f\x8b"))
        (void)error_fail(error, "%s is compressed; pipe it in from zcat, and name '-' as the file",
                         file->name);
    else
        (void)error_fail(error,
                         "%s is not a recording; hotmiss opens its sessions, perf.data and, as UTF-8 text, "
                         "Cachegrind and Callgrind files, folded stacks and VTune's hw-events CSV",
                         file->name);
    return NULL;
}

bool import_recognise(ImportFile start, GError **error)
{
    return choose_importer(&start, error) != NULL;
}

bool import_file(Profile *profile, const ImportFile *file, GError **error)
{
    ImportFile contents = *file;
    const Importer *importer = choose_importer(&contents, error);
    return importer && importer->import(profile, &contents, error);
}

RunId import_add_run(Profile *profile, const char *tool)
{
    return profile_add_run(profile, &(Run){.engine = profile_intern(profile, tool), .state = RUN_ENDED});
}

ContextId import_whole_run(Profile *profile, RunId run)
{
    const Thread thread = {.run = run, .pid = profile_run(profile, run)->pid};
    return profile_put_context(profile, &(Context){.thread = profile_put_thread(profile, &thread)});
}

EventId import_add_event(Profile *profile, RunId run, const char *name, Event details, GError **error)
{
    if (profile_end(profile, TABLE_EVENTS) > PROFILE_MAX_EVENTS)
        return error_fail(error, "there are more than %d events, which is the limit", PROFILE_MAX_EVENTS);
    return profile_add_event(profile, run, name, details);
}

void import_note_progress(const ImportFile *file, const void *at)
{
    if (file->bytes_done)
        atomic_store_explicit(file->bytes_done, (size_t)((const char *)at - file->bytes),
                              memory_order_relaxed);
}
