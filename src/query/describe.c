/* A few words on a row, beside its name. */
#include "query/measure.h"
#include "query/state.h"

static void add_phrase(GString *text, const char *phrase)
{
    if (*phrase)
        g_string_append_printf(text, "%s%s", text->len ? ", " : "", phrase);
}

static double modelled_count(const Query *query, const Row *row, const char *name)
{
    const EventId event = profile_event_named(query->profile, name, SOURCE_MODELLED);
    for (size_t column = 0; event && column < query_column_count(query); column++)
        if (column_at(query, column)->event == event)
            return measure_row(query, row, column, true, false).value;
    return NAN;
}

const char *row_access_pattern(const Query *query, const Row *row)
{
    /* L1 sees every miss that L2 does, and those of a buffer that fits in L2 as well. */
    const double all = modelled_count(query, row, "l1d-miss");
    const double sequential = modelled_count(query, row, "l1d-sequential");
    const double strided = modelled_count(query, row, "l1d-strided");
    const double irregular = all - sequential - strided;
    if (!(all > 0) || isnan(irregular))
        return "";
    return irregular > fmax(sequential, strided) ? "irregular"
           : strided > sequential                ? "strided"
                                                 : "sequential";
}

const char *row_fits_l2(const Query *query, const Row *row)
{
    if (!row->selection || row->key.bytes == 0)
        return "";
    const RunId run = profile_context_run(query->profile, row->selection->context);
    const uint32_t l2_bytes = profile_run(query->profile, run)->geometry.l2.bytes;
    return l2_bytes == 0 ? "" : row->key.bytes <= l2_bytes ? "yes" : "no";
}

static void describe_object(const Query *query, const Row *row, GString *text)
{
    g_autofree char *size = g_format_size_full(row->key.bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_auto(GStrv) words = g_strsplit(size, "\u00a0", -1); /* GLib's space is no ASCII */
    g_autofree char *plain_size = g_strjoinv(" ", words);
    const char *fits = row_fits_l2(query, row);
    add_phrase(text, row->key.bytes ? plain_size : "");
    add_phrase(text, row_access_pattern(query, row));
    add_phrase(text, !*fits ? "" : *fits == 'y' ? "fits L2" : "exceeds L2");
    if (!strstr(row->key.name, row->key.detail))
        add_phrase(text, row->key.detail);
}

char *row_describe(const Query *query, const Row *row)
{
    const RowKey *key = &row->key;
    GString *text = g_string_new(NULL);
    if (key->grouping == BY_OBJECT && key->id) {
        describe_object(query, row, text);
    } else {
        const char *slash = strrchr(key->file, '/');
        add_phrase(text, key->detail);
        add_phrase(text, key->grouping != BY_LOOP ? "" : slash ? slash + 1 : key->file);
    }
    return g_string_free(text, FALSE);
}
