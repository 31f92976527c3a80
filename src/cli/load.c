#include "cli/load.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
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

/* An endless stream of something else is refused by its start. */
static bool grow_pipe_buffer(char **bytes, size_t *room, const char *name, GError **error)
{
    if (*room == IMPORT_RECOGNISED_BYTES && !session_recognise(*bytes, *room) &&
        !import_recognise((ImportFile){.name = name, .bytes = *bytes, .length = *room}, error))
        return false;
    if (*room == MAX_PIPED_BYTES)
        return error_fail(error, "%s brings %d MiB or more, which is the limit for a pipe; save it to a file",
                          name, MAX_PIPED_BYTES >> 20);
    *room = MAX(2 * *room, IMPORT_RECOGNISED_BYTES);
    char *grown = g_try_realloc(*bytes, *room);
    *bytes = grown ? grown : *bytes;
    return grown || error_fail(error, "%s brings more than there is memory for; save it to a file", name);
}

static GBytes *read_pipe(int fd, const char *name, GError **error)
{
    g_autofree char *bytes = NULL;
    size_t length = 0, room = 0;
    for (ssize_t step = 1; step > 0; length += (size_t)step) {
        if (length == room && !grow_pipe_buffer(&bytes, &room, name, error))
            return NULL;
        step = TEMP_FAILURE_RETRY(read(fd, bytes + length, room - length));
        if (step < 0) {
            fail_to_read(name, error);
            return NULL;
        }
    }
    return g_bytes_new_take(g_steal_pointer(&bytes), length);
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

typedef struct {
    Profile *profile;
    Progress *progress;
    LoadDetail detail;
    GPtrArray *contents; /* of GBytes: those of the recording at hand */
} Loader;

static bool take_contents(const Loader *loader, int fd, ImportFile *file, GError **error)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return fail_to_read(file->name, error);
    if (isatty(fd))
        return error_fail(error, "%s is a terminal; name a file, or pipe one in", file->name);
    g_autoptr(GMappedFile) mapped = status.st_size > 0 ? g_mapped_file_new_from_fd(fd, FALSE, NULL) : NULL;
    GBytes *bytes = mapped ? g_mapped_file_get_bytes(mapped) : read_pipe(fd, file->name, error);
    if (!bytes)
        return false;
    g_ptr_array_add(loader->contents, bytes);
    file->bytes = g_bytes_get_data(bytes, &file->length);
    file->mapped = mapped != NULL;
    return true;
}

static bool open_file(const Loader *loader, const char *path, ImportFile *file, GError **error)
{
    const bool standard = g_str_equal(path, "-");
    *file =
        (ImportFile){.name = standard ? "standard input" : path, .names_only = loader->detail == LOAD_NAMES};
    const int fd = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return fail_to_read(file->name, error);
    const bool opened = take_contents(loader, fd, file, error);
    close(fd);
    return opened;
}

static bool add_file(const Loader *loader, ImportFile *file, GError **error)
{
    file->bytes_done = progress_start_step(loader->progress, file->length);
    return session_recognise(file->bytes, file->length) ? read_session(loader->profile, file, error)
                                                        : import_file(loader->profile, file, error);
}

/* With --threads or --kcore, perf writes a folder of the files data, data.0, data.1... */
static bool load_folder(const Loader *loader, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(ImportFile));
    for (guint i = 0;; i++) {
        char *path = i ? g_strdup_printf("%s/data.%u", folder, i - 1) : g_strdup_printf("%s/data", folder);
        g_ptr_array_add(paths, path);
        if (access(path, F_OK) != 0 && errno == ENOENT)
            break;
        ImportFile file;
        if (!open_file(loader, path, &file, error))
            return false;
        if (i == 0 || file.length > 0)
            g_array_append_val(files, file);
    }
    if (files->len == 0)
        return error_fail(error, "%s is a folder; name the files in it", folder);
    ImportFile *first = &g_array_index(files, ImportFile, 0);
    first->parts = first + 1;
    first->part_count = files->len - 1;
    return add_file(loader, first, error);
}

static bool load_path(const Loader *loader, const char *path, GError **error)
{
    g_ptr_array_set_size(loader->contents, 0);
    if (!g_str_equal(path, "-") && g_file_test(path, G_FILE_TEST_IS_DIR))
        return load_folder(loader, path, error);
    ImportFile file;
    return open_file(loader, path, &file, error) && add_file(loader, &file, error);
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

LoadDetail load_detail_for(const char *by)
{
    return by && strstr(by, "loop") ? LOAD_ALL : LOAD_NAMES;
}

Profile *load_files(const char *const *paths, LoadDetail detail, GError **error)
{
    if (detail == LOAD_NAMES)
        memory_use_huge_heap();
    g_autoptr(Profile) profile = profile_new();
    Progress *progress = progress_new("reading", g_strv_length((char **)paths));
    g_autoptr(GPtrArray) contents = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    const Loader loader = {profile, progress, detail, contents};
    bool loaded = true;
    for (; loaded && *paths; paths++)
        loaded = load_path(&loader, *paths, error);
    progress_free(progress);
    if (!loaded)
        return NULL;
    show_warnings(profile);
    return g_steal_pointer(&profile);
}
