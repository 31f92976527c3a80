#include "session/session.h"

#include <inttypes.h>
#include <zstd.h>

#include "session/decoder.h"

enum {
    MAX_PIECE_ROWS = 4 << 20,
    MAX_WINDOW_LOG = 26,
};

struct SessionReader {
    Profile *profile;
    char *name;
    Decoder *decoder;
    ZSTD_DCtx *decompressor;
    uint8_t header[SESSION_HEADER_BYTES];
    ZSTD_outBuffer piece;
    uint64_t offset;     /* of the next byte */
    uint64_t good_bytes; /* up to the end of the last whole frame */
    uint64_t sequence, weight;
    bool ended;
    GError *refusal; /* it is no session that can be read */
    GError *damage;  /* it is, up to good_bytes */
};

bool session_recognise(const void *start, size_t length)
{
    return length >= SESSION_MAGIC_BYTES && memcmp(start, SESSION_MAGIC, SESSION_MAGIC_BYTES) == 0;
}

SessionReader *session_reader_new(Profile *profile, const char *name)
{
    SessionReader *reader = g_new(SessionReader, 1);
    *reader = (SessionReader){.profile = profile,
                              .name = g_strdup(name),
                              .decoder = decoder_new(profile),
                              .decompressor = ZSTD_createDCtx()};
    ZSTD_DCtx_setParameter(reader->decompressor, ZSTD_d_windowLogMax, MAX_WINDOW_LOG);
    return reader;
}

static bool check_header(const SessionReader *reader, GError **error)
{
    uint32_t version;
    memcpy(&version, reader->header + SESSION_MAGIC_BYTES, sizeof version);
    version = GUINT32_FROM_LE(version);
    if (!session_recognise(reader->header, sizeof reader->header) || version == 0)
        return error_fail(error, "%s is not a hotmiss session", reader->name);
    if (version > SESSION_VERSION)
        return error_fail(error,
                          "%s is a session of format version %u, and hotmiss " HOTMISS_VERSION
                          " reads up to version %d; open it with a newer hotmiss",
                          reader->name, version, SESSION_VERSION);
    return true;
}

static bool check_piece(SessionReader *reader, const Hms__Piece *piece, GError **error)
{
    if (piece->sequence != ++reader->sequence || reader->ended)
        return error_fail(error, "a piece is missing or out of place");
    uint64_t rows = piece->string_count;
    for (size_t i = 0; i < piece->n_blocks; i++)
        rows += piece->blocks[i]->row_count;
    if (rows > MAX_PIECE_ROWS)
        return error_fail(error, "a piece has more than %d rows, which is the limit", MAX_PIECE_ROWS);
    reader->weight += reader->piece.pos + rows * SESSION_ROW_WEIGHT;
    if (reader->weight > reader->offset * SESSION_MAX_EXPANSION)
        return error_fail(error, "it unpacks to more than %d times its size, which is the limit",
                          SESSION_MAX_EXPANSION);
    return true;
}

static bool add_piece(SessionReader *reader, GError **error)
{
    Hms__Piece *piece = hms__piece__unpack(NULL, reader->piece.pos, reader->piece.dst);
    if (!piece)
        return error_fail(error, "a piece is malformed");
    bool added = check_piece(reader, piece, error);
    if (added) {
        profile_lock(reader->profile);
        added = decoder_add(reader->decoder, piece, error);
        profile_unlock(reader->profile);
        reader->ended = piece->last;
    }
    hms__piece__free_unpacked(piece, NULL);
    return added;
}

static bool decompress(SessionReader *reader, ZSTD_inBuffer *input, GError **error)
{
    ZSTD_outBuffer *piece = &reader->piece;
    while (input->pos < input->size || (piece->size > 0 && piece->pos == piece->size)) {
        if (piece->pos == piece->size) {
            if (piece->size >= SESSION_MAX_PIECE_BYTES)
                return error_fail(error, "a piece unpacks to %d MiB or more, which is the limit",
                                  SESSION_MAX_PIECE_BYTES >> 20);
            piece->size = MAX(piece->size * 2, 1 << 16);
            piece->dst = g_realloc(piece->dst, piece->size);
        }
        const size_t before = input->pos;
        const size_t wanted = ZSTD_decompressStream(reader->decompressor, piece, input);
        reader->offset += input->pos - before;
        if (ZSTD_isError(wanted))
            return error_fail(error, "%s", ZSTD_getErrorName(wanted));
        if (wanted > 0)
            continue;
        if (piece->pos > 0 && !add_piece(reader, error))
            return false;
        piece->pos = 0;
        reader->good_bytes = reader->offset;
    }
    return true;
}

bool session_reader_feed(SessionReader *reader, const void *bytes, size_t length)
{
    if (reader->refusal || reader->damage)
        return false;
    ZSTD_inBuffer input = {bytes, length, 0};
    if (reader->offset < SESSION_HEADER_BYTES && length > 0) {
        input.pos = MIN(length, SESSION_HEADER_BYTES - reader->offset);
        memcpy(reader->header + reader->offset, bytes, input.pos);
        reader->good_bytes = reader->offset += input.pos;
        if (reader->offset == SESSION_HEADER_BYTES && !check_header(reader, &reader->refusal))
            return false;
    }
    return decompress(reader, &input, &reader->damage);
}

RunId session_reader_run(const SessionReader *reader)
{
    return decoder_last_run(reader->decoder);
}

/* NULL if the session is whole. */
static char *describe_damage(const SessionReader *reader)
{
    if (reader->damage)
        return g_strdup_printf("%s is damaged after byte %" PRIu64 " (%s)", reader->name, reader->good_bytes,
                               reader->damage->message);
    if (!reader->ended || reader->good_bytes < reader->offset)
        return g_strdup_printf("%s is cut short or still being recorded: it ends at byte %" PRIu64,
                               reader->name, reader->offset);
    return NULL;
}

static bool conclude(SessionReader *reader, GError **error)
{
    if (reader->refusal) {
        g_propagate_error(error, reader->refusal);
        return false;
    }
    if (reader->offset == 0)
        return error_fail(error, "%s is empty", reader->name);
    g_autofree char *damage = describe_damage(reader);
    const RunId run = decoder_last_run(reader->decoder);
    if (!run)
        return damage ? error_fail(error, "%s, and nothing before that can be shown", damage)
                      : error_fail(error, "%s holds no recording", reader->name);
    if (damage) {
        profile_lock(reader->profile);
        profile_set_fact(reader->profile, run, FACT_DAMAGE, damage);
        profile_unlock(reader->profile);
    }
    return true;
}

bool session_reader_finish(SessionReader *reader, GError **error)
{
    const bool usable = conclude(reader, error);
    g_clear_error(&reader->damage);
    g_free(reader->piece.dst);
    ZSTD_freeDCtx(reader->decompressor);
    decoder_free(reader->decoder);
    g_free(reader->name);
    g_free(reader);
    return usable;
}
