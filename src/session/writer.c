#include "session/session.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/output_file.h"
#include "profile/coarsen.h"
#include "session/encoder.h"

struct SessionWriter {
    Profile *profile;
    Encoder *encoder;
    int fd;
    char *name;
    GString *unwritten;
    uint32_t rows_left; /* by the last coarsening */
};

/* Writes all of it, or leaves a file as it was. */
static bool write_whole(int fd, const char *name, const char *bytes, size_t length, GError **error)
{
    const off_t start = lseek(fd, 0, SEEK_CUR);
    for (size_t done = 0; done < length;) {
        const ssize_t written = write(fd, bytes + done, length - done);
        if (written >= 0) {
            done += (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1);
        } else if (errno != EINTR) {
            output_file_fail(name, error);
            if (done > 0 && start >= 0 && ftruncate(fd, start) == 0)
                lseek(fd, start, SEEK_SET);
            return false;
        }
    }
    return true;
}

SessionWriter *session_writer_new(Profile *profile, int fd, const char *name)
{
    GArray *revisions = g_array_new(FALSE, FALSE, sizeof(Revision));
    profile_lock(profile);
    profile->revisions = revisions;
    profile_unlock(profile);
    SessionWriter *writer = g_new(SessionWriter, 1);
    *writer =
        (SessionWriter){profile, encoder_new(profile, revisions), fd, g_strdup(name), g_string_new(""), 0};
    return writer;
}

static bool write_unwritten(SessionWriter *writer, GError **error)
{
    if (!write_whole(writer->fd, writer->name, writer->unwritten->str, writer->unwritten->len, error))
        return false;
    g_string_truncate(writer->unwritten, 0);
    return true;
}

static bool flush(SessionWriter *writer, bool last, GError **error)
{
    for (bool more = true; more;) {
        if (!write_unwritten(writer, error))
            return false;
        profile_lock(writer->profile);
        more = encoder_take(writer->encoder);
        profile_unlock(writer->profile);
        encoder_pack(writer->encoder, last && !more, writer->unwritten);
    }
    return write_unwritten(writer, error);
}

/* What the session holds in full detail need not stay so in memory. The latest rows do, for the screen. */
static void coarsen_saved_rows(SessionWriter *writer)
{
    Profile *profile = writer->profile;
    profile_lock(profile);
    const uint32_t saved = encoder_next_observation(writer->encoder);
    if (saved > COARSEN_FROM_ROWS / 2 && profile_needs_coarsening(profile, writer->rows_left)) {
        const uint32_t old = saved - COARSEN_FROM_ROWS / 16;
        encoder_forget_observations(writer->encoder, old - profile_coarsen(profile, old));
        writer->rows_left = profile_end(profile, TABLE_OBSERVATIONS);
    }
    profile_unlock(profile);
}

bool session_writer_flush(SessionWriter *writer, GError **error)
{
    const bool written = flush(writer, false, error);
    coarsen_saved_rows(writer);
    return written;
}

bool session_writer_close(SessionWriter *writer, GError **error)
{
    bool written = flush(writer, true, error);
    if (close(writer->fd) != 0 && written)
        written = output_file_fail(writer->name, error);
    profile_lock(writer->profile);
    g_clear_pointer(&writer->profile->revisions, g_array_unref);
    profile_unlock(writer->profile);
    encoder_free(writer->encoder);
    g_string_free(writer->unwritten, TRUE);
    g_free(writer->name);
    g_free(writer);
    return written;
}

GBytes *session_encode(Profile *profile)
{
    GString *bytes = g_string_new("");
    profile_lock(profile);
    Encoder *encoder = encoder_new(profile, NULL);
    for (bool more = true; more;) {
        more = encoder_take(encoder);
        encoder_pack(encoder, !more, bytes);
    }
    profile_unlock(profile);
    encoder_free(encoder);
    return g_string_free_to_bytes(bytes);
}

bool session_save(Profile *profile, const char *path, GError **error)
{
    g_autoptr(GBytes) session = session_encode(profile);
    size_t length;
    const char *bytes = g_bytes_get_data(session, &length);
    if (g_str_equal(path, "-"))
        return write_whole(STDOUT_FILENO, "standard output", bytes, length, error);
    const int fd = output_file_create(path, error);
    if (fd < 0)
        return false;
    bool written = write_whole(fd, path, bytes, length, error);
    if (close(fd) != 0 && written)
        written = output_file_fail(path, error);
    if (!written)
        output_file_discard(path);
    return written;
}
