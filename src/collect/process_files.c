#include "collect/process_files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/proc.h"

enum {
    NOBODY = 65534
};

Rights rights_own(void)
{
    return (Rights){.uid = geteuid(), .gid = getegid()};
}

/* The numbers on one line of /proc/PID/status. */
static unsigned read_numbers(const char *status, const char *label, unsigned *numbers, unsigned most)
{
    unsigned count = 0;
    for (const char *at = proc_field(status, label);
         count < most && g_ascii_isdigit(at[strspn(at, " \t")]);) {
        char *end;
        numbers[count++] = (unsigned)strtoul(at, &end, 10);
        at = end;
    }
    return count;
}

bool rights_of_process(pid_t pid, Rights *rights)
{
    *rights = (Rights){.pid = pid, .inner_pid = pid, .uid = NOBODY, .gid = NOBODY};
    ProcFile file;
    const char *status = proc_read(&file, pid, "status");
    if (!*status)
        return false;
    read_numbers(status, "Uid:", &rights->uid, 1);
    read_numbers(status, "Gid:", &rights->gid, 1);
    rights->group_count = read_numbers(status, "Groups:", rights->groups, RIGHTS_MOST_GROUPS);
    unsigned pids[32];
    const unsigned levels = read_numbers(status, "NStgid:", pids, G_N_ELEMENTS(pids));
    if (levels > 0)
        rights->inner_pid = (pid_t)pids[levels - 1];
    return true;
}

/* Takes an O_PATH descriptor. */
static int reopen_if_regular(int handle)
{
    if (handle < 0)
        return -1;
    struct stat status;
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", handle);
    const int descriptor = fstat(handle, &status) == 0 && S_ISREG(status.st_mode)
                               ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                               : -1;
    close(handle);
    return descriptor;
}

int open_regular(const char *path)
{
    return reopen_if_regular(open(path, O_PATH | O_CLOEXEC));
}

static int open_below(int root, const char *path)
{
    if (root < 0 || *path != '/')
        return open_regular(path);
    const struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    const int handle = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    const bool unsupported = handle < 0 && (errno == ENOSYS || errno == EPERM);
    return reopen_if_regular(unsupported ? openat(root, path + strspn(path, "/"), O_PATH | O_CLOEXEC)
                                         : handle);
}

/* These calls change only this thread, unlike the C library's setgroups(). */
static int open_below_as(int root, const char *path, const Rights *rights)
{
    const int count = getgroups(0, NULL);
    gid_t *groups = g_new(gid_t, (size_t)count + 1);
    const bool regrouped =
        getgroups(count, groups) == count && syscall(SYS_setgroups, rights->group_count, rights->groups) == 0;
    const gid_t gid = (gid_t)setfsgid(rights->gid);
    const uid_t uid = (uid_t)setfsuid(rights->uid);
    const int descriptor = (uid_t)setfsuid(rights->uid) == rights->uid ? open_below(root, path) : -1;
    setfsuid(uid);
    setfsgid(gid);
    if (regrouped)
        syscall(SYS_setgroups, count, groups);
    g_free(groups);
    return descriptor;
}

int open_as(const Rights *rights, const char *path)
{
    g_autofree char *root_path = g_strdup_printf("/proc/%d/root", rights->pid);
    const int root = open(root_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    const int descriptor =
        geteuid() == 0 && rights->uid != 0 ? open_below_as(root, path, rights) : open_below(root, path);
    if (root >= 0)
        close(root);
    return descriptor;
}
