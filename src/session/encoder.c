#include "session/encoder.h"

#include <zstd.h>

#include "session/format.h"

enum {
    PIECE_BYTES =
        256 << 10, /* of rows and strings; keeps the lock brief and the reader's work in the cache */
    /* A growing session comes in small pieces, with time to spare for each. */
    GROWING_LEVEL = 9,
    WHOLE_LEVEL = 3,
    BLOCK_BYTES = 8 << 10,
};

typedef struct {
    GByteArray *rows;
    GArray *ids; /* of uint64_t; for revised rows */
} Taken;

struct Encoder {
    const Profile *profile;
    GArray *revisions;
    GArray *deferred; /* of Revision: rows that went out without their reference to a later row */
    ZSTD_CCtx *compressor;
    uint64_t sequence;
    uint32_t next_string, next_row[TABLE_COUNT];
    /* The piece that is being made. */
    size_t taken_bytes;
    GByteArray *strings;
    GArray *string_lengths; /* of uint64_t */
    Taken added[TABLE_COUNT], revised[TABLE_COUNT];
};

static Taken taken_new(void)
{
    return (Taken){g_byte_array_new(), g_array_new(FALSE, FALSE, sizeof(uint64_t))};
}

static void taken_free(const Taken *taken)
{
    g_byte_array_unref(taken->rows);
    g_array_unref(taken->ids);
}

Encoder *encoder_new(const Profile *profile, GArray *revisions)
{
    Encoder *encoder = g_new(Encoder, 1);
    *encoder = (Encoder){.profile = profile,
                         .revisions = revisions,
                         .deferred = g_array_new(FALSE, FALSE, sizeof(Revision)),
                         .compressor = ZSTD_createCCtx(),
                         .next_string = 1,
                         .strings = g_byte_array_new(),
                         .string_lengths = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    ZSTD_CCtx_setParameter(encoder->compressor, ZSTD_c_compressionLevel,
                           revisions ? GROWING_LEVEL : WHOLE_LEVEL);
    ZSTD_CCtx_setParameter(encoder->compressor, ZSTD_c_checksumFlag, 1);
    for (TableKind table = 0; table < TABLE_COUNT; table++) {
        encoder->next_row[table] = 1;
        encoder->added[table] = taken_new();
        encoder->revised[table] = taken_new();
    }
    return encoder;
}

void encoder_free(Encoder *encoder)
{
    for (TableKind table = 0; table < TABLE_COUNT; table++) {
        taken_free(&encoder->added[table]);
        taken_free(&encoder->revised[table]);
    }
    g_array_unref(encoder->string_lengths);
    g_byte_array_unref(encoder->strings);
    g_array_unref(encoder->deferred);
    ZSTD_freeCCtx(encoder->compressor);
    g_free(encoder);
}

static bool has_room(const Encoder *encoder)
{
    return encoder->taken_bytes < PIECE_BYTES;
}

static void take_strings(Encoder *encoder)
{
    while (encoder->next_string < encoder->profile->strings->len && has_room(encoder)) {
        const ProfileString *string = profile_bytes(encoder->profile, encoder->next_string++);
        const uint64_t length = MIN(string->length, SESSION_MAX_STRING_BYTES);
        g_byte_array_append(encoder->strings, (const guint8 *)string->text, (guint)length);
        g_array_append_val(encoder->string_lengths, length);
        encoder->taken_bytes += length + sizeof length;
    }
}

/* New rows refer only backwards in a session, so a reference ahead follows as a revision. */
static void defer_references_ahead(Encoder *encoder, TableKind table, uint32_t first, uint32_t end)
{
    const TableSchema *schema = &profile_schema[table];
    for (const FieldSchema *field = schema->fields; field->name; field++) {
        for (uint32_t id = first; id < end && field_may_refer_ahead(table, field); id++) {
            void *row = encoder->added[table].rows->data + (id - first) * schema->row_size;
            if (field_get(field, row) >= id) {
                field_set(field, row, 0);
                g_array_append_vals(encoder->deferred, &(Revision){table, id}, 1);
            }
        }
    }
}

static void take_rows(Encoder *encoder, TableKind table)
{
    const Profile *profile = encoder->profile;
    const RowSet *rows = &profile->tables[table];
    const uint32_t first = encoder->next_row[table];
    const size_t room = (PIECE_BYTES - encoder->taken_bytes) / rows->row_size + 1;
    uint32_t end = (uint32_t)MIN(rows->count, first + room);
    /* A reader may add another session's piece next, which must not split a window. */
    while (table == TABLE_WINDOW_COUNTS && end < rows->count &&
           profile_window_count(profile, end)->window == profile_window_count(profile, end - 1)->window)
        end++;
    const guint bytes = (end - first) * rows->row_size;
    g_byte_array_append(encoder->added[table].rows, row_set_at(rows, first), bytes);
    encoder->taken_bytes += bytes;
    encoder->next_row[table] = end;
    defer_references_ahead(encoder, table, first, end);
}

static void take_revisions(Encoder *encoder, GArray *revisions)
{
    guint done = 0;
    for (; done < revisions->len && has_room(encoder); done++) {
        const Revision revision = g_array_index(revisions, Revision, done);
        const RowSet *rows = &encoder->profile->tables[revision.table];
        const guint just_added = encoder->added[revision.table].rows->len / rows->row_size;
        if (revisions != encoder->deferred && revision.id >= rows->count - just_added)
            continue;
        Taken *taken = &encoder->revised[revision.table];
        g_byte_array_append(taken->rows, row_set_at(rows, revision.id), rows->row_size);
        g_array_append_vals(taken->ids, &(uint64_t){revision.id}, 1);
        encoder->taken_bytes += rows->row_size;
    }
    g_array_remove_range(revisions, 0, done);
}

/* Each step starts only if those before it took everything, so all that it refers to has gone out. */
bool encoder_take(Encoder *encoder)
{
    take_strings(encoder);
    for (TableKind table = 0; table < TABLE_COUNT && has_room(encoder); table++)
        take_rows(encoder, table);
    take_revisions(encoder, encoder->deferred);
    if (encoder->revisions)
        take_revisions(encoder, encoder->revisions);
    return !has_room(encoder);
}

uint32_t encoder_next_observation(const Encoder *encoder)
{
    return encoder->next_row[TABLE_OBSERVATIONS];
}

void encoder_forget_observations(Encoder *encoder, uint32_t count)
{
    encoder->next_row[TABLE_OBSERVATIONS] -= count;
}

/* `parts` keeps what the message points to. Returns NULL for a column of zeros. */
static Hms__Column *new_column(GPtrArray *parts, const char *field, uint64_t *values, size_t count)
{
    Hms__Column column = HMS__COLUMN__INIT;
    column.field = (char *)field;
    column_pack(&column, values, count);
    if (column.planes.len == 0)
        return NULL;
    Hms__Column *kept = g_memdup2(&column, sizeof column);
    g_ptr_array_add(parts, column.planes.data);
    g_ptr_array_add(parts, kept);
    return kept;
}

static Hms__Block pack_block(GPtrArray *parts, const TableSchema *schema, const Taken *taken)
{
    Hms__Block block = HMS__BLOCK__INIT;
    block.table = (char *)schema->name;
    block.row_count = (uint32_t)(taken->rows->len / schema->row_size);
    block.revised_ids = new_column(parts, "", (void *)taken->ids->data, taken->ids->len);
    GPtrArray *columns = g_ptr_array_new();
    g_autofree uint64_t *values = g_new(uint64_t, block.row_count);
    for (const FieldSchema *field = schema->fields; field->name; field++) {
        if (block.revised_ids && field->offset < schema->key_size)
            continue;
        for (size_t i = 0; i < block.row_count; i++)
            values[i] = field_get(field, taken->rows->data + i * schema->row_size);
        Hms__Column *column = new_column(parts, field->name, values, block.row_count);
        if (column)
            g_ptr_array_add(columns, column);
    }
    block.n_columns = columns->len;
    block.columns = (Hms__Column **)g_ptr_array_free(columns, FALSE);
    g_ptr_array_add(parts, block.columns);
    g_byte_array_set_size(taken->rows, 0);
    g_array_set_size(taken->ids, 0);
    return block;
}

static void append_word(GString *bytes, uint32_t word)
{
    word = GUINT32_TO_LE(word);
    g_string_append_len(bytes, (const char *)&word, sizeof word);
}

/* Each plane has statistics of its own, which small blocks can follow. */
static char *compress(ZSTD_CCtx *compressor, const uint8_t *bytes, size_t size, size_t *length)
{
    const size_t room = ZSTD_compressBound(BLOCK_BYTES) * (size / BLOCK_BYTES + 1);
    ZSTD_outBuffer output = {g_malloc(room), room, 0};
    ZSTD_CCtx_setPledgedSrcSize(compressor, size);
    for (ZSTD_inBuffer input = {bytes, 0, 0}; input.size < size;) {
        input.size = MIN(size, input.size + BLOCK_BYTES);
        const size_t left =
            ZSTD_compressStream2(compressor, &output, &input, input.size < size ? ZSTD_e_flush : ZSTD_e_end);
        if (left != 0)
            g_error("cannot compress a session: %s", ZSTD_getErrorName(left));
    }
    *length = output.pos;
    return output.dst;
}

static void append_frame(Encoder *encoder, const Hms__Piece *piece, size_t row_count, GString *bytes)
{
    const size_t size = hms__piece__get_packed_size(piece);
    g_autofree uint8_t *message = g_malloc(size + 1);
    hms__piece__pack(piece, message);
    size_t length;
    g_autofree char *frame = compress(encoder->compressor, message, size, &length);

    /* Very regular data would look like a decompression bomb without some padding. */
    const size_t least = (size + row_count * SESSION_ROW_WEIGHT) / SESSION_MAX_EXPANSION + 1;
    if (length < least) {
        append_word(bytes, ZSTD_MAGIC_SKIPPABLE_START);
        append_word(bytes, (uint32_t)(least - length));
        for (size_t i = length; i < least; i++)
            g_string_append_c(bytes, '\0');
    }
    g_string_append_len(bytes, frame, (gssize)length);
}

void encoder_pack(Encoder *encoder, bool last, GString *bytes)
{
    if (encoder->taken_bytes == 0 && !last)
        return;
    if (encoder->sequence == 0) {
        g_string_append_len(bytes, SESSION_MAGIC, SESSION_MAGIC_BYTES);
        append_word(bytes, SESSION_VERSION);
    }
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    Hms__Block blocks[2 * TABLE_COUNT], *block_list[2 * TABLE_COUNT];
    Hms__Piece piece = HMS__PIECE__INIT;
    piece.sequence = ++encoder->sequence;
    piece.last = last;
    piece.string_count = encoder->string_lengths->len;
    piece.string_lengths = new_column(parts, "", (void *)encoder->string_lengths->data, piece.string_count);
    piece.strings = (ProtobufCBinaryData){encoder->strings->len, encoder->strings->data};
    piece.blocks = block_list;
    size_t row_count = piece.string_count;
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++) {
        const Taken *taken = &(i < TABLE_COUNT ? encoder->added : encoder->revised)[i % TABLE_COUNT];
        if (taken->rows->len == 0)
            continue;
        blocks[i] = pack_block(parts, &profile_schema[i % TABLE_COUNT], taken);
        block_list[piece.n_blocks++] = &blocks[i];
        row_count += blocks[i].row_count;
    }
    append_frame(encoder, &piece, row_count, bytes);
    g_byte_array_set_size(encoder->strings, 0);
    g_array_set_size(encoder->string_lengths, 0);
    encoder->taken_bytes = 0;
}
