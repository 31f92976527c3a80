#include "cli/load.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/progress.h"
#include "import/import.h"
#include "session/session.h"

enum {
    STEP_BYTES = 1 << 18,
    MAX_PIPED_BYTES = 1 << 30,
};

static bool fail_to_read(const char *name, GError **error)
{
    return error_fail(error, "cannot read %s: %s%s", name, g_strerror(errno),
                      errno == EACCES ? "; ask its owner for a copy, or for the right to read it" : "");
}

static GBytes *read_pipe(int fd, const char *name, GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    guint8 step[1 << 16];
    for (ssize_t length; (length = TEMP_FAILURE_RETRY(read(fd, step, sizeof step))) != 0;) {
        if (length < 0) {
            fail_to_read(name, error);
            return NULL;
        }
        if (bytes->len + (size_t)length > MAX_PIPED_BYTES) {
            (void)error_fail(error,
                             "%s brings more than %d MiB, which is the limit for a pipe; save it to a file",
                             name, MAX_PIPED_BYTES >> 20);
            return NULL;
        }
        g_byte_array_append(bytes, step, (guint)length);
    }
    return g_byte_array_free_to_bytes(g_steal_pointer(&bytes));
}

static bool read_session(Profile *profile, const ImportFile *file, GError **error)
{
    SessionReader *reader = session_reader_new(profile, file->name);
    for (size_t at = 0; at < file->length; at += STEP_BYTES) {
        *file->bytes_done = at;
        if (!session_reader_feed(reader, file->bytes + at, MIN(STEP_BYTES, file->length - at)))
            break;
    }
    return session_reader_finish(reader, error);
}

static bool load_descriptor(Profile *profile, int fd, const char *name, Progress *progress, GError **error)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return fail_to_read(name, error);
    if (S_ISDIR(status.st_mode))
        return error_fail(error, "%s is a folder; name the files in it", name);
    if (isatty(fd))
        return error_fail(error, "%s is a terminal; name a file, or pipe one in", name);
    g_autoptr(GMappedFile) mapped = status.st_size > 0 ? g_mapped_file_new_from_fd(fd, FALSE, NULL) : NULL;
    g_autoptr(GBytes) bytes = mapped ? g_mapped_file_get_bytes(mapped) : read_pipe(fd, name, error);
    if (!bytes)
        return false;
    ImportFile file = {.name = name, .mapped = mapped != NULL};
    file.bytes = g_bytes_get_data(bytes, &file.length);
    file.bytes_done = progress_start_step(progress, file.length);
    return session_recognise(file.bytes, file.length) ? read_session(profile, &file, error)
                                                      : import_file(profile, &file, error);
}

static bool load_path(Profile *profile, const char *path, Progress *progress, GError **error)
{
    if (g_str_equal(path, "-"))
        return load_descriptor(profile, STDIN_FILENO, "standard input", progress, error);
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return fail_to_read(path, error);
    const bool loaded = load_descriptor(profile, fd, path, progress, error);
    close(fd);
    return loaded;
}

static void show_warnings(const Profile *profile)
{
    for (uint32_t id = 1; id < profile_end(profile, TABLE_FACTS); id++) {
        const Fact *fact = profile_fact(profile, id);
        const char *name = profile_string(profile, fact->name);
        if (g_str_equal(name, FACT_DAMAGE) || g_str_equal(name, FACT_CAVEAT))
            command_say("%s%s", profile_string(profile, fact->text),
                        g_str_equal(name, FACT_DAMAGE) ? "; showing what could be read" : "");
    }
}

Profile *load_files(const char *const *paths, GError **error)
{
    g_autoptr(Profile) profile = profile_new();
    Progress *progress = progress_new("reading", g_strv_length((char **)paths));
    bool loaded = true;
    for (; loaded && *paths; paths++)
        loaded = load_path(profile, *paths, progress, error);
    progress_free(progress);
    if (!loaded)
        return NULL;
    show_warnings(profile);
    return g_steal_pointer(&profile);
}
