#include "query/name_index.h"

#include <string.h>

#include "base/memory.h"

struct NameIndex {
    char *text; /* in lower case, with a NUL after each name, module and file */
    size_t count;
    size_t ends[]; /* of each pair's part */
};

/* GLib's functions would make a call for each letter. */
static char *copy_in_lower_case(char *to, const char *from)
{
    for (; *from; from++)
        *to++ = (char)(*from >= 'A' && *from <= 'Z' ? *from - 'A' + 'a' : *from);
    *to = '\0';
    return to + 1;
}

NameIndex *name_index_new(Pairs pairs)
{
    NameIndex *index = g_malloc(sizeof *index + pairs.count * sizeof(size_t));
    size_t length = 0;
    for (size_t i = 0; i < pairs.count; i++) {
        const RowKey *key = pairs.stored[i].key;
        index->ends[i] = length += strlen(key->name) + strlen(key->module) + strlen(key->file) + 3;
    }
    *index = (NameIndex){memory_with_huge_pages(g_malloc(length)), pairs.count};
    char *at = index->text;
    for (size_t i = 0; i < pairs.count; i++) {
        const RowKey *key = pairs.stored[i].key;
        at =
            copy_in_lower_case(copy_in_lower_case(copy_in_lower_case(at, key->name), key->module), key->file);
    }
    return index;
}

void name_index_free(NameIndex *index)
{
    g_free(index->text);
    g_free(index);
}

bool *name_index_match(const NameIndex *index, const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    const size_t length = strlen(lower);
    const char *all = index->text;
    bool *matches = g_new0(bool, index->count);
    for (size_t i = 0, from = 0; i < index->count; from = index->ends[i++]) {
        /* memmem() takes longer to set up than to search a name. */
        const char *end = all + index->ends[i];
        for (const char *at = all + from; !matches[i] && (at = memchr(at, *lower, (size_t)(end - at))); at++)
            matches[i] = length < 2 || (at[1] == lower[1] && strncmp(at, lower, length) == 0);
    }
    return matches;
}
