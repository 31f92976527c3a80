#include "query/source_text.h"

#include <sys/stat.h>

#include "query/state.h"

enum {
    TAB_WIDTH = 8,
    SOURCE_BYTE_LIMIT = 64 << 20,
};

static GPtrArray *split_lines(const char *text, size_t length)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t at = 0, column = 0; at < length; at++) {
        if (text[at] == '\t') {
            do
                g_string_append_c(line, ' ');
            while (++column % TAB_WIDTH);
        } else if (text[at] != '\n' && text[at] != '\r') {
            g_string_append_c(line, text[at] ? text[at] : ' ');
            column += (text[at] & 0xc0) != 0x80;
        }
        if (text[at] == '\n' || at + 1 == length) {
            g_ptr_array_add(lines, g_strchomp(g_strdup(line->str)));
            g_string_truncate(line, column = 0);
        }
    }
    return lines;
}

const GPtrArray *source_text_recorded(Query *query, ModuleId module, StringId file)
{
    const uint32_t id =
        profile_find_source_file(query->profile, &(SourceFile){.module = module, .file = file});
    const StringId text = profile_source_file(query->profile, id)->text;
    if (!text)
        return NULL;
    if (!query->texts)
        query->texts = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    GPtrArray *lines = g_hash_table_lookup(query->texts, GUINT_TO_POINTER(text));
    if (!lines) {
        lines = split_lines(profile_bytes(query->profile, text)->text,
                            profile_bytes(query->profile, text)->length);
        g_hash_table_insert(query->texts, GUINT_TO_POINTER(text), lines);
    }
    return lines;
}

static GPtrArray *read_lines(const char *path)
{
    struct stat status;
    g_autofree char *text = NULL;
    gsize length;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > SOURCE_BYTE_LIMIT ||
        !g_file_get_contents(path, &text, &length, NULL))
        return NULL;
    return split_lines(text, length);
}

GPtrArray *source_text_find(const char *file, const char *source_path, char **found)
{
    /* The name comes from a recording, so it must not lead out of the folders. */
    g_autofree char *rooted = g_canonicalize_filename(file, "/");
    g_auto(GStrv) folders = g_strsplit(source_path, ":", -1);
    for (const char *tail = rooted; tail; tail = strchr(tail + 1, '/')) {
        for (char **folder = folders; *folder; folder++) {
            g_autofree char *path = g_build_filename(**folder ? *folder : ".", tail, NULL);
            GPtrArray *lines = read_lines(path);
            if (lines) {
                *found = g_steal_pointer(&path);
                return lines;
            }
        }
    }
    return NULL;
}
