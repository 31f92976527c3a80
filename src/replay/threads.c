#include "replay/threads.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    /* Fields of /proc/PID/stat, counted from the state. */
    FIELD_VIRTUAL_BYTES = 20,
    FIELD_STACK_START = 25,
    FIELD_CPU = 36,
};

typedef struct {
    char text[8192];
} ProcFile;

static const char *read_file(ProcFile *file, const char *path)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = fd < 0 ? 0 : read(fd, file->text, sizeof file->text - 1);
    close(fd);
    file->text[MAX(length, 0)] = '\0';
    return file->text;
}

static const char *read_of_thread(ProcFile *file, pid_t tid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", tid, tid, name);
    return read_file(file, path);
}

static uint64_t number_after(const char *text, const char *label, int base)
{
    const char *found = strstr(text, label);
    return found ? strtoull(found + strlen(label), NULL, base) : 0;
}

ThreadStatus thread_status(pid_t tid)
{
    ProcFile file;
    ThreadStatus status = {0};
    const char *name = strchr(read_of_thread(&file, tid, "stat"), '('), *name_end = strrchr(file.text, ')');
    if (!name || !name_end || !name_end[1])
        return status;
    g_strlcpy(status.name, name + 1, MIN((size_t)(name_end - name), sizeof status.name));
    status.state = name_end[2];
    char *next = (char *)name_end + 3;
    for (int field = 1; field <= FIELD_CPU; field++) {
        const uint64_t value = strtoull(next, &next, 10);
        if (field == FIELD_VIRTUAL_BYTES || field == FIELD_STACK_START)
            status.address_space += value;
        else if (field == FIELD_CPU)
            status.cpu = (int)value;
    }
    return status;
}

bool thread_is_alive(pid_t tid)
{
    const char state = thread_status(tid).state;
    return state && state != 'Z' && state != 'X';
}

bool thread_is_own(pid_t tid)
{
    return tgkill(getpid(), tid, 0) == 0;
}

pid_t thread_tracer(pid_t tid)
{
    ProcFile file;
    return (pid_t)number_after(read_of_thread(&file, tid, "status"), "\nTracerPid:", 10);
}

bool thread_ignores_signal(pid_t tid, int signal_number)
{
    ProcFile file;
    const char *status = read_of_thread(&file, tid, "status");
    const uint64_t bit = UINT64_C(1) << (signal_number - 1);
    const bool by_default = signal_number == SIGCHLD || signal_number == SIGWINCH ||
                            signal_number == SIGURG || signal_number == SIGCONT;
    return number_after(status, "\nSigIgn:", 16) & bit ||
           (by_default && !(number_after(status, "\nSigCgt:", 16) & bit));
}

bool thread_blocks_signal(pid_t tid, int signal_number)
{
    ProcFile file;
    return number_after(read_of_thread(&file, tid, "status"), "\nSigBlk:", 16) >> (signal_number - 1) & 1;
}

uint64_t thread_cpu_ns(pid_t tid)
{
    ProcFile file;
    return number_after(read_of_thread(&file, tid, "schedstat"), "", 10);
}

uint64_t thread_transfer_calls(pid_t tid)
{
    ProcFile file;
    const char *io = read_of_thread(&file, tid, "io");
    return number_after(io, "syscr:", 10) + number_after(io, "syscw:", 10);
}

unsigned threads_runnable(void)
{
    ProcFile file;
    const char *slash = strchr(read_file(&file, "/proc/loadavg"), '/');
    const char *space = slash ? memrchr(file.text, ' ', (size_t)(slash - file.text)) : NULL;
    return space ? (unsigned)strtoul(space, NULL, 10) : 0;
}
