#include "cli/load.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "session/session.h"

Profile *load_files(const char *const *paths, GError **error)
{
    g_autoptr(Profile) profile = profile_new();
    for (; *paths; paths++) {
        const int fd = g_str_equal(*paths, "-") ? dup(STDIN_FILENO) : open(*paths, O_RDONLY | O_CLOEXEC);
        if (fd < 0) {
            (void)error_fail(error, "cannot open %s: %s", *paths, g_strerror(errno));
            return NULL;
        }
        const bool loaded = session_read(profile, fd, *paths, error);
        close(fd);
        if (!loaded)
            return NULL;
    }
    return g_steal_pointer(&profile);
}
