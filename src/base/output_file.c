#include "base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int output_file_create(const char *path, GError **error)
{
    struct stat status;
    int flags = O_CREAT | O_EXCL;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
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
