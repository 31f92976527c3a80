#include "query/describe.h"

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

static const char *access_pattern(const Query *query, const Row *row)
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

static const char *fits_l2(const Query *query, const Row *row)
{
    if (!row->selection || row->key.bytes == 0)
        return "";
    const RunId run = profile_context_run(query->profile, row->selection->context);
    const uint32_t l2_bytes = profile_run(query->profile, run)->geometry.l2.bytes;
    return l2_bytes == 0 ? "" : row->key.bytes <= l2_bytes ? "yes" : "no";
}

static char *format_size(uint64_t bytes)
{
    g_autofree char *size = bytes ? g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS) : g_strdup("");
    g_auto(GStrv) words = g_strsplit(size, "\u00a0", -1); /* GLib's space is no ASCII */
    return g_strjoinv(" ", words);
}

char *row_trait(const Query *query, const Row *row, Trait trait)
{
    switch (trait) {
    case TRAIT_SIZE:
        return format_size(row->key.bytes);
    case TRAIT_PATTERN:
        return g_strdup(access_pattern(query, row));
    case TRAIT_FITS_L2:
        return g_strdup(fits_l2(query, row));
    case TRAIT_DEPTH:
        return row->key.depth ? g_strdup_printf("%u", row->key.depth) : g_strdup("");
    default:
        return g_strdup(row->key.detail);
    }
}

static void describe_object(const Query *query, const Row *row, GString *text)
{
    g_autofree char *size = format_size(row->key.bytes);
    const char *fits = fits_l2(query, row);
    add_phrase(text, size);
    add_phrase(text, access_pattern(query, row));
    add_phrase(text, !*fits ? "" : *fits == 'y' ? "fits L2" : "exceeds L2");
    if (!strstr(row->key.name, row->key.detail))
        add_phrase(text, row->key.detail);
}

static void describe_loop(const RowKey *key, GString *text)
{
    const char *slash = strrchr(key->file, '/');
    g_autofree char *depth = g_strdup_printf("depth %u", key->depth);
    add_phrase(text, key->detail);
    add_phrase(text, depth);
    add_phrase(text, slash ? slash + 1 : key->file);
}

char *row_describe(const Query *query, const Row *row)
{
    const RowKey *key = &row->key;
    GString *text = g_string_new(NULL);
    if (key->grouping == BY_OBJECT && key->id)
        describe_object(query, row, text);
    else if (key->grouping == BY_LOOP && key->id)
        describe_loop(key, text);
    else
        add_phrase(text, key->detail);
    return g_string_free(text, FALSE);
}
