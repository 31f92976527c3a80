/* A few words on a row, beside its name. */
#include "query/internals.h"

static void add_phrase(GString *text, const char *phrase)
{
    if (*phrase)
        g_string_append_printf(text, "%s%s", text->len ? ", " : "", phrase);
}

char *row_describe(const Query *query, const Row *row)
{
    (void)query;
    GString *text = g_string_new(NULL);
    add_phrase(text, row->key.detail);
    return g_string_free(text, FALSE);
}
