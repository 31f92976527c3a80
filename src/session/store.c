#include "session/store.h"

#include <errno.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/output_file.h"

/* A name is the time in UTC, to the microsecond, then the label: 20270102T154952.123456Z-xz.hms */
#define NAME_PATTERN "^(\\d{8}T\\d{6}\\.\\d{6}Z)-([\\w.+-]*)\\.hms$"

static char *store_folder(void)
{
    return g_build_filename(g_get_user_state_dir(), "hotmiss", "sessions", NULL);
}

static void stored_session_free(gpointer data)
{
    StoredSession *session = data;
    g_free(session->path);
    g_free(session->label);
    g_free(session);
}

static int newest_first(gconstpointer a, gconstpointer b)
{
    return g_strcmp0((*(StoredSession *const *)b)->path, (*(StoredSession *const *)a)->path);
}

/* Empty files belong to runs that have only just started, or never did. */
static GPtrArray *list_files(bool empty_too)
{
    GPtrArray *sessions = g_ptr_array_new_with_free_func(stored_session_free);
    g_autofree char *folder = store_folder();
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    g_autoptr(GRegex) pattern = g_regex_new(NAME_PATTERN, G_REGEX_RAW, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autoptr(GMatchInfo) match = NULL;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (!g_regex_match(pattern, name, 0, &match) || stat(path, &status) != 0 ||
            (status.st_size == 0 && !empty_too))
            continue;
        g_autofree char *stamp = g_match_info_fetch(match, 1);
        g_autoptr(GDateTime) start = g_date_time_new_from_iso8601(stamp, NULL);
        if (!start)
            continue;
        const StoredSession session = {g_steal_pointer(&path), g_match_info_fetch(match, 2),
                                       g_date_time_to_unix(start), (uint64_t)status.st_size};
        g_ptr_array_add(sessions, g_memdup2(&session, sizeof session));
    }
    g_ptr_array_sort(sessions, newest_first);
    return sessions;
}

GPtrArray *store_list(void)
{
    return list_files(false);
}

/* A session that is still being written is locked, and stays however many have started since. */
static void remove_oldest(void)
{
    g_autoptr(GPtrArray) sessions = list_files(true);
    guint kept = 1;
    for (guint i = 0; i < sessions->len; i++) {
        const StoredSession *session = g_ptr_array_index(sessions, i);
        if (session->bytes > 0 && kept++ < STORE_KEPT_SESSIONS)
            continue;
        const int fd = open(session->path, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            continue;
        if (flock(fd, LOCK_EX | LOCK_NB) == 0)
            unlink(session->path);
        close(fd);
    }
}

int store_create(const char *label, char **path, GError **error)
{
    g_autofree char *folder = store_folder();
    if (g_mkdir_with_parents(folder, S_IRWXU) != 0) {
        (void)error_fail(error, "cannot create %s: %s; set XDG_STATE_HOME to a folder that you can write to",
                         folder, g_strerror(errno));
        return -1;
    }
    remove_oldest();
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *stamp = g_date_time_format(now, "%Y%m%dT%H%M%S.%fZ");
    g_autofree char *program = g_path_get_basename(label);
    g_strcanon(program, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS ".+-", '_');
    g_autofree char *created = g_strdup_printf("%s/%s-%.64s.hms", folder, stamp, program);
    const int fd = output_file_create(created, error);
    if (fd >= 0) {
        flock(fd, LOCK_SH);
        *path = g_steal_pointer(&created);
    }
    return fd;
}
