#include "query/name_index.h"

#include <string.h>

struct NameIndex {
    GString *text; /* in lower case, with a NUL after each name, module and file */
    size_t count;
    size_t ends[]; /* of each pair's part */
};

NameIndex *name_index_new(Pairs pairs)
{
    NameIndex *index = g_malloc(sizeof *index + pairs.count * sizeof(size_t));
    *index = (NameIndex){g_string_new(NULL), pairs.count};
    for (size_t i = 0; i < pairs.count; i++) {
        const RowKey *key = pairs.stored[i].key;
        const char *const parts[] = {key->name, key->module, key->file};
        for (size_t part = 0; part < G_N_ELEMENTS(parts); part++)
            if (*parts[part])
                g_string_append_len(index->text, parts[part], (gssize)strlen(parts[part]) + 1);
        index->ends[i] = index->text->len;
    }
    g_string_ascii_down(index->text);
    return index;
}

void name_index_free(NameIndex *index)
{
    g_string_free(index->text, true);
    g_free(index);
}

bool *name_index_match(const NameIndex *index, const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    const size_t length = strlen(lower);
    const char *all = index->text->str;
    bool *matches = g_new0(bool, index->count);
    for (size_t i = 0, from = 0; i < index->count; from = index->ends[i++]) {
        /* memmem() takes longer to set up than to search a name. */
        const char *end = all + index->ends[i];
        for (const char *at = all + from; !matches[i] && (at = memchr(at, *lower, (size_t)(end - at))); at++)
            matches[i] = length < 2 || (at[1] == lower[1] && strncmp(at, lower, length) == 0);
    }
    return matches;
}
