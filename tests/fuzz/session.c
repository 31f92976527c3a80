/* Checksums would stop almost every mutation, so an input is used in three ways: as a stream, as the
 * message inside a sound frame, and as edits to a sound profile that is then saved. */
#include "support/fuzz.h"

#include <zstd.h>

#include "base/bytes.h"
#include "session/format.h"
#include "session/session.h"
#include "support/random_profile.h"

static void read_stream(const void *bytes, size_t size)
{
    g_autoptr(Profile) profile = profile_new();
    SessionReader *reader = session_reader_new(profile, "input");
    session_reader_feed(reader, bytes, size);
    if (session_reader_finish(reader, NULL))
        fuzz_use_profile(profile);
}

static void read_message(const uint8_t *data, size_t size)
{
    g_autoptr(GByteArray) stream = g_byte_array_new();
    g_byte_array_append(stream, (const guint8 *)SESSION_MAGIC "\1\0\0\0", SESSION_HEADER_BYTES);
    g_byte_array_set_size(stream, (guint)(SESSION_HEADER_BYTES + ZSTD_compressBound(size)));
    read_stream(stream->data, SESSION_HEADER_BYTES + ZSTD_compress(stream->data + SESSION_HEADER_BYTES,
                                                                   ZSTD_compressBound(size), data, size, 1));
}

static void read_edited_profile(ByteReader edits)
{
    g_autoptr(Profile) profile = profile_new();
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)bytes_number(&edits, 1));
    random_profile_grow(profile, random, 6);
    while (bytes_left(&edits) > 0) {
        const RowSet *rows = &profile->tables[bytes_number(&edits, 1) % TABLE_COUNT];
        const size_t at = bytes_number(&edits, 2) % ((rows->count - 1) * rows->row_size);
        ((uint8_t *)row_set_at(rows, 1))[at] = (uint8_t)bytes_number(&edits, 1);
    }
    g_autoptr(GBytes) session = session_encode(profile);
    read_stream(g_bytes_get_data(session, NULL), g_bytes_get_size(session));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (session_recognise(data, size))
        read_stream(data, size);
    else if (size > 0 && data[0] == 0xff)
        read_edited_profile((ByteReader){data + 1, data + size, false});
    else
        read_message(data, size);
    return 0;
}
