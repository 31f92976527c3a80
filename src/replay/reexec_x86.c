#include "replay/reexec.h"

#include <elf.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include "base/proc.h"
#include "replay/runner.h"

static uint64_t auxiliary_value(pid_t pid, uint64_t type)
{
    gsize bytes = 0;
    g_autofree Elf64_auxv_t *entries = (Elf64_auxv_t *)proc_read_all(pid, "auxv", &bytes);
    for (size_t i = 0; entries && i < bytes / sizeof *entries; i++)
        if (entries[i].a_type == type)
            return entries[i].a_un.a_val;
    return 0;
}

static bool is_deprived(pid_t pid, const char *path, const struct stat *program)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d", pid);
    struct stat process;
    ProcFile file;
    return stat(folder, &process) == 0 &&
           ((program->st_mode & S_ISUID && program->st_uid != process.st_uid) ||
            (program->st_mode & S_ISGID && program->st_gid != process.st_gid) ||
            (getxattr(path, "security.capability", NULL, 0) > 0 &&
             strtoull(proc_field(proc_read(&file, pid, "status"), "CapPrm:"), NULL, 16) == 0));
}

/* A script's name, or a descriptor's, would not lead to the same program again. */
static bool names_program(pid_t pid, uint64_t name_address, const struct stat *program)
{
    char name[PATH_MAX] = "";
    proc_read_memory(pid, name_address, name, sizeof name - 1);
    g_autofree char *path = g_strdup_printf("/proc/%d/%s/%s", pid, name[0] == '/' ? "root" : "cwd", name);
    struct stat named;
    return stat(path, &named) == 0 && named.st_dev == program->st_dev && named.st_ino == program->st_ino;
}

/* Every 64-bit process has the same vDSO, which makes system calls of its own. 0 if there is none. */
static uint64_t find_system_call(pid_t pid)
{
    const Elf64_Ehdr *own = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    const char *found = own ? memmem(own, own->e_shoff, "\x0f\x05", 2) : NULL;
    const uint64_t theirs = auxiliary_value(pid, AT_SYSINFO_EHDR);
    return found && theirs ? theirs + (uint64_t)(found - (const char *)own) : 0;
}

void reexec_if_deprived(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/exe", pid);
    struct stat program;
    if (stat(path, &program) != 0 || !is_deprived(pid, path, &program))
        return;
    const uint64_t name = auxiliary_value(pid, AT_EXECFN), system_call = find_system_call(pid);
    struct user_regs_struct call;
    /* The first exec has yet to write its result to the registers. */
    if (!system_call || !names_program(pid, name, &program) || ptrace(PTRACE_SYSCALL, pid, 0, 0) != 0 ||
        waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WEXITED | WSTOPPED | WNOWAIT | __WALL) != 0 ||
        ptrace(PTRACE_GETREGS, pid, 0, &call) != 0 || call.cs != CODE_SEGMENT_64)
        return;
    const uint64_t argument_count = (uint64_t)ptrace(PTRACE_PEEKDATA, pid, call.rsp, 0);
    call.rip = system_call;
    call.rax = SYS_execve;
    call.rdi = name;
    call.rsi = call.rsp + sizeof(uint64_t);
    call.rdx = call.rsi + (argument_count + 1) * sizeof(uint64_t);
    ptrace(PTRACE_SETREGS, pid, 0, &call);
}
