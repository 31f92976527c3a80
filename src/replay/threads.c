#include "replay/threads.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/proc.h"

static uint64_t number_after(const char *text, const char *label, int base)
{
    return strtoull(proc_field(text, label), NULL, base);
}

static uint64_t stat_number(const char *stat, StatField field)
{
    return strtoull(proc_stat_field(stat, field), NULL, 10);
}

ThreadStatus thread_status(pid_t tid)
{
    ProcFile file;
    ThreadStatus status = {0};
    const char *name = strchr(proc_read(&file, tid, "stat"), '('), *name_end = strrchr(file.text, ')');
    if (!name || !name_end || !name_end[1])
        return status;
    g_strlcpy(status.name, name + 1, MIN((size_t)(name_end - name), sizeof status.name));
    status.state = *proc_stat_field(file.text, STAT_STATE);
    status.cpu = (int)stat_number(file.text, STAT_CPU);
    status.address_space =
        stat_number(file.text, STAT_VIRTUAL_BYTES) + stat_number(file.text, STAT_STACK_START);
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
    return (pid_t)number_after(proc_read(&file, tid, "status"), "TracerPid:", 10);
}

bool thread_ignores_signal(pid_t tid, int signal_number)
{
    ProcFile file;
    const char *status = proc_read(&file, tid, "status");
    const uint64_t bit = UINT64_C(1) << (signal_number - 1);
    const bool by_default = signal_number == SIGCHLD || signal_number == SIGWINCH ||
                            signal_number == SIGURG || signal_number == SIGCONT;
    return number_after(status, "SigIgn:", 16) & bit ||
           (by_default && !(number_after(status, "SigCgt:", 16) & bit));
}

bool thread_blocks_signal(pid_t tid, int signal_number)
{
    ProcFile file;
    return number_after(proc_read(&file, tid, "status"), "SigBlk:", 16) >> (signal_number - 1) & 1;
}

uint64_t thread_cpu_ns(pid_t tid)
{
    ProcFile file;
    return number_after(proc_read(&file, tid, "schedstat"), "", 10);
}

uint64_t thread_transfer_calls(pid_t tid)
{
    ProcFile file;
    const char *io = proc_read(&file, tid, "io");
    return number_after(io, "syscr:", 10) + number_after(io, "syscw:", 10);
}
