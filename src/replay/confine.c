#include "replay/confine.h"

#include <glib.h>
#include <grp.h>
#include <linux/capability.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    NOBODY = 65534
};

static const int allowed_calls[] = {
    SCMP_SYS(read),       SCMP_SYS(pread64),       SCMP_SYS(write),
    SCMP_SYS(recvfrom),   SCMP_SYS(sendmsg),       SCMP_SYS(ppoll),
    SCMP_SYS(brk),        SCMP_SYS(munmap),        SCMP_SYS(mremap),
    SCMP_SYS(futex),      SCMP_SYS(rt_sigreturn),  SCMP_SYS(getrusage),
    SCMP_SYS(exit_group), SCMP_SYS(clock_gettime), SCMP_SYS(restart_syscall),
    SCMP_SYS(sysinfo), /* qsort asks */
};

static bool drop_rights(void)
{
    /* A user namespace may have no other user to become, and then its root owns no more than the target. */
    if (geteuid() == 0 && setgroups(0, NULL) == 0 && setresgid(NOBODY, NOBODY, NOBODY) == 0 &&
        setresuid(NOBODY, NOBODY, NOBODY) != 0)
        return false;
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    const struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capset, &header, none) == 0;
}

static bool filter_system_calls(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);
    /* Slowing speculation down, as kernels before 5.16 do with a filter, would halve a window. */
    seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
    int failed = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(mmap), 2,
                                  SCMP_A2(SCMP_CMP_EQ, PROT_READ | PROT_WRITE),
                                  SCMP_A3(SCMP_CMP_EQ, MAP_PRIVATE | MAP_ANONYMOUS));
    for (size_t i = 0; !failed && i < G_N_ELEMENTS(allowed_calls); i++)
        failed = seccomp_rule_add(filter, SCMP_ACT_ALLOW, allowed_calls[i], 0);
    return !failed && seccomp_load(filter) == 0;
}

bool confine_process(void)
{
    const pid_t parent = getppid();
    /* Not dumpable, since it holds the target's memory. A change of user resets both settings. */
    return drop_rights() && prctl(PR_SET_DUMPABLE, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
           getppid() == parent && filter_system_calls();
}
