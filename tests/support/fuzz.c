#include "support/fuzz.h"

#include "output/export.h"
#include "session/session.h"

static void check_round_trip(Profile *profile)
{
    g_autoptr(GBytes) session = session_encode(profile);
    g_autoptr(Profile) copy = profile_new();
    SessionReader *reader = session_reader_new(copy, "copy");
    const bool whole =
        session_reader_feed(reader, g_bytes_get_data(session, NULL), g_bytes_get_size(session));
    if (!session_reader_finish(reader, NULL) || !whole)
        g_error("the profile does not read back");
}

void fuzz_use_profile(Profile *profile)
{
    check_round_trip(profile);
    g_autoptr(Query) query = query_new(profile, &(Scope){0}, NULL, NULL);
    /* Exports take far longer than parsing, so only some profiles get them. */
    if (!query || query_column_count(query) == 0 || profile->version % 8 != 0)
        return;
    g_autoptr(Comparison) comparison = comparison_new(NULL, query);
    const size_t column = query_default_column(query);
    const Export export = {comparison, profile, &column, 1, true, NULL, fopen("/dev/null", "we")};
    if (query_column(query, column)->kind != COLUMN_RATIO) {
        export_folded(&export);
        export_callgrind(&export);
        export_pprof(&export);
    }
    export_html(&export);
    fclose(export.stream);
}

int fuzz_importer(const Importer *importer, const uint8_t *data, size_t size)
{
    const ImportFile file = {.name = "input", .bytes = (const char *)data, .length = size};
    if (size == 0 || !importer->recognise(&file))
        return 0;
    g_autoptr(Profile) profile = profile_new();
    g_autoptr(GError) error = NULL;
    if (importer->import(profile, &file, &error))
        fuzz_use_profile(profile);
    else if (!error)
        g_error("a refusal has no message");
    return 0;
}
