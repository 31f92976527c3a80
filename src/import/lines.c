#include "import/lines.h"

#include <string.h>

#include "import/importer.h"

Lines lines_of(const ImportFile *file)
{
    const char line_end = memchr(file->bytes, '\n', file->length) ? '\n' : '\r';
    return (Lines){.file = file, .at = file->bytes, .line_end = line_end, .copy = g_string_new(NULL)};
}

void lines_clear(Lines *lines)
{
    g_string_free(lines->copy, TRUE);
}

char *lines_next(Lines *lines)
{
    const char *file_end = lines->file->bytes + lines->file->length;
    while (lines->at < file_end) {
        const char *start = lines->start = lines->at;
        const char *end = memchr(start, lines->line_end, (size_t)(file_end - start));
        lines->at = end ? end + 1 : file_end;
        lines->number++;
        for (end = lines->at; end > start && g_ascii_isspace(end[-1]);)
            end--;
        while (start < end && g_ascii_isspace(*start))
            start++;
        if (start == end || (start[0] == '#' && (start + 1 == end || start[1] == ' ')))
            continue;
        import_note_progress(lines->file, start);
        return g_string_append_len(g_string_truncate(lines->copy, 0), start, end - start)->str;
    }
    return NULL;
}
