#include "base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* These lead to a file that the shell has opened, and renaming one would take it from the whole system. */
static bool names_a_stream(const char *path)
{
    g_autofree char *full = g_canonicalize_filename(path, NULL);
    return g_str_has_prefix(full, "/dev/std") || g_str_has_prefix(full, "/dev/fd/") ||
           g_str_has_prefix(full, "/proc/self/fd/");
}

int output_file_create(const char *path, GError **error)
{
    struct stat status;
    int flags = O_CREAT | O_EXCL;
    if (names_a_stream(path)) {
        flags = O_APPEND;
    } else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        flags = 0;
    } else {
        g_autofree char *old = g_strconcat(path, ".old", NULL);
        if (lstat(path, &status) == 0 && rename(path, old) != 0) {
            (void)error_fail(error, "cannot keep %s as %s: %s; choose another name", path, old,
                             g_strerror(errno));
            return -1;
        }
    }
    const int fd = open(path, O_WRONLY | O_CLOEXEC | flags, S_IRUSR | S_IWUSR);
    if (fd < 0)
        (void)error_fail(error, "cannot create %s: %s; choose another place", path, g_strerror(errno));
    return fd;
}

void output_file_discard(const char *path)
{
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISREG(status.st_mode))
        unlink(path);
}

bool output_file_fail(const char *name, GError **error)
{
    const bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return error_fail(error, "cannot write %s: %s%s", name, g_strerror(errno),
                      full ? "; make room, or choose another place with -o" : "");
}
