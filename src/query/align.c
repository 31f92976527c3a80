/* Two versions of a function's source, side by side. */
#include "query/annotate.h"
#include "query/pairing.h"
#include "query/state.h"

enum {
    TABLE_LIMIT = 1 << 22 /* cells for the longest common subsequence; longer texts go piece by piece */
};

typedef struct {
    const SourceLine *lines;
    const uint64_t *hashes;
    size_t count;
} Text;

/* Indentation does not count. A line without text is known by its number. */
static uint64_t *hash_lines(const Annotation *annotation, bool by_text)
{
    uint64_t *hashes = g_new(uint64_t, annotation->line_count);
    for (size_t i = 0; i < annotation->line_count; i++) {
        const char *text = by_text ? annotation->lines[i].text : NULL;
        text = text ? text + strspn(text, " ") : NULL;
        hashes[i] = text ? pairing_hash(0, text, strlen(text)) : annotation->lines[i].number;
    }
    return hashes;
}

static void advance(Text *text, size_t count)
{
    if (count > 0) /* an empty text has no arrays */
        *text = (Text){text->lines + count, text->hashes + count, text->count - count};
}

/* Lines that differ stand beside each other as far as they go, since one was likely edited into the other. */
static void add_lines(GArray *aligned, Text *a, size_t a_count, Text *b, size_t b_count, bool changed)
{
    for (size_t i = 0; i < MAX(a_count, b_count); i++) {
        AlignedLine line = {i < a_count ? &a->lines[i] : NULL, i < b_count ? &b->lines[i] : NULL, changed};
        if (line.a && line.b && changed && !(line.a->text && line.b->text)) {
            g_array_append_vals(aligned, &(AlignedLine){line.a, NULL, true}, 1);
            line.a = NULL;
        }
        g_array_append_val(aligned, line);
    }
    advance(a, a_count);
    advance(b, b_count);
}

/* Aligns the first lines of both, and leaves what follows their last common line unless there is none. */
static void align_piece(GArray *aligned, Text *a, Text *b)
{
    const size_t side = (size_t)sqrt(TABLE_LIMIT), rows = MIN(a->count, side), columns = MIN(b->count, side);
    const size_t width = columns + 1;
    g_autofree uint16_t *common = g_new0(uint16_t, (rows + 1) * width);
    for (size_t i = rows; i-- > 0;)
        for (size_t j = columns; j-- > 0;)
            common[i * width + j] = a->hashes[i] == b->hashes[j]
                                        ? (uint16_t)(common[(i + 1) * width + j + 1] + 1)
                                        : MAX(common[(i + 1) * width + j], common[i * width + j + 1]);
    if (common[0] == 0)
        add_lines(aligned, a, rows, b, columns, true);
    for (size_t i = 0, j = 0, done_i = 0, done_j = 0; common[i * width + j] > 0;) {
        if (a->hashes[i - done_i] == b->hashes[j - done_j]) {
            add_lines(aligned, a, i - done_i, b, j - done_j, true);
            add_lines(aligned, a, 1, b, 1, false);
            done_i = ++i;
            done_j = ++j;
        } else if (common[(i + 1) * width + j] >= common[i * width + j + 1]) {
            i++;
        } else {
            j++;
        }
    }
}

GArray *annotation_align(const Annotation *a, const Annotation *b)
{
    const bool by_text = a->has_source && b->has_source;
    g_autofree uint64_t *a_hashes = hash_lines(a, by_text);
    g_autofree uint64_t *b_hashes = hash_lines(b, by_text);
    Text a_text = {a->lines, a_hashes, a->line_count}, b_text = {b->lines, b_hashes, b->line_count};
    GArray *aligned = g_array_new(FALSE, FALSE, sizeof(AlignedLine));
    while (a_text.count > 0 || b_text.count > 0)
        align_piece(aligned, &a_text, &b_text);
    return aligned;
}
