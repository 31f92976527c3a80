#include "base/proc.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"

typedef struct {
    char text[64];
} Path;

/* The files of a whole process would add up all its threads at each reading. */
static Path path_of(pid_t tid, const char *name)
{
    Path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/task/%d/%s", tid, tid, name);
    return path;
}

static const char *read_path(ProcFile *file, const char *path)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = fd < 0 ? 0 : read(fd, file->text, sizeof file->text - 1);
    if (fd >= 0)
        close(fd);
    file->text[MAX(length, 0)] = '\0';
    return file->text;
}

const char *proc_read(ProcFile *file, pid_t tid, const char *name)
{
    return read_path(file, path_of(tid, name).text);
}

char *proc_read_all(pid_t tid, const char *name, gsize *length)
{
    char *text;
    return g_file_get_contents(path_of(tid, name).text, &text, length, NULL) ? text : NULL;
}

const char *proc_field(const char *text, const char *label)
{
    for (const char *at = text; (at = strstr(at, label)); at++)
        if (at == text || at[-1] == '\n')
            return at + strlen(label) + strspn(at + strlen(label), " \t");
    return "";
}

const char *proc_stat_field(const char *stat, StatField field)
{
    const char *at = strrchr(stat, ')'); /* the end of the name, which may hold any character */
    for (unsigned number = STAT_STATE; at && number <= field; number++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : "";
}

GArray *proc_threads(pid_t pid)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autofree char *path = pid ? g_strdup_printf("/proc/%d/task", pid) : g_strdup("/proc");
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        const pid_t id = (pid_t)strtol(name, NULL, 10);
        if (id > 0)
            g_array_append_val(ids, id);
    }
    return ids;
}

unsigned proc_runnable_threads(void)
{
    ProcFile file;
    const char *slash = strchr(read_path(&file, "/proc/loadavg"), '/');
    const char *space = slash ? memrchr(file.text, ' ', (size_t)(slash - file.text)) : NULL;
    return space ? (unsigned)strtoul(space, NULL, 10) : 0;
}

time_t proc_start_time(pid_t pid)
{
    ProcFile stat;
    const char *ticks = proc_stat_field(proc_read(&stat, pid, "stat"), STAT_START_TIME);
    if (!*ticks)
        return 0;
    const uint64_t boot_ns = clock_read_ns(CLOCK_REALTIME) - clock_read_ns(CLOCK_BOOTTIME);
    return (time_t)(boot_ns / NS_PER_SECOND) + strtoll(ticks, NULL, 10) / sysconf(_SC_CLK_TCK) - 1;
}

size_t proc_read_memory(pid_t pid, uint64_t address, void *bytes, size_t size)
{
    const ssize_t count =
        process_vm_readv(pid, &(struct iovec){bytes, size}, 1, &(struct iovec){(void *)address, size}, 1, 0);
    return count < 0 ? 0 : (size_t)count;
}
