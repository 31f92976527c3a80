#include "install/bundle.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/self.h"

extern const char gather_script[];

/* Its arguments are the script above, or nothing in a bundle, and the program. */
static const char pack_script[] =
    "set -e; pack() { tar -C \"$1\" -cf - bin/hotmiss lib/hotmiss -I 'gzip -1'; }\n"
    "[ -n \"$1\" ] || { pack \"${2%/*}/../..\"; exit; }\n"
    "folder=$(mktemp -d); trap 'rm -rf \"$folder\"' EXIT\n"
    "sh -c \"$1\" gather \"$folder\" \"$2\" ${3:+\"$3\"}; pack \"$folder\"";

int bundle_pack(GError **error)
{
    g_autofree char *program = self_program_path(), *preload = self_find_companion("libhotmiss-preload.so");
    const char *const arguments[] = {
        "/bin/sh", "-c",    pack_script, "hotmiss", self_is_bundled() ? "" : gather_script,
        program,   preload, NULL};
    const int fd = memfd_create("bundle", MFD_CLOEXEC);
    GPid pid;
    int status = 0;
    if (fd >= 0 &&
        g_spawn_async_with_fds(NULL, (char **)arguments, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &pid,
                               -1, fd, -1, NULL) &&
        TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid && status == 0 && lseek(fd, 0, SEEK_SET) == 0)
        return fd;
    if (fd >= 0)
        close(fd);
    (void)error_fail(error,
                     "cannot pack hotmiss for another machine, which takes ldd, tar, gzip and a temporary "
                     "folder; install it there instead");
    return -1;
}
