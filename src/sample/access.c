#include "sample/access.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int access_open_event(struct perf_event_attr *attr, pid_t pid, int cpu)
{
    attr->size = sizeof *attr;
    return (int)syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static int try_event(struct perf_event_attr attr, pid_t pid, int cpu)
{
    attr.disabled = true;
    const int fd = access_open_event(&attr, pid, cpu);
    if (fd < 0)
        return errno;
    close(fd);
    return 0;
}

static const struct perf_event_attr simplest = {
    .type = PERF_TYPE_SOFTWARE,
    .config = PERF_COUNT_SW_DUMMY,
    .exclude_kernel = true,
    .exclude_hv = true,
};

Access access_probe(void)
{
    struct perf_event_attr in_kernel = simplest, with_lost = simplest;
    in_kernel.exclude_kernel = false;
    with_lost.read_format = PERF_FORMAT_LOST;
    Access access = {.counts_lost = try_event(with_lost, 0, -1) == 0};
    access.refusal = access.counts_lost ? 0 : try_event(simplest, 0, -1);
    access.kernel = !access.refusal && try_event(in_kernel, 0, -1) == 0;
    access.watchdog = access_setting("nmi_watchdog", 0) > 0;
    return access;
}

int access_try_whole_cpu(int cpu)
{
    return try_event(simplest, -1, cpu);
}

int access_try_process(pid_t pid)
{
    return try_event(simplest, pid, -1);
}

int access_try_hardware(void)
{
    struct perf_event_attr attr = simplest;
    attr.type = PERF_TYPE_HARDWARE;
    attr.config = PERF_COUNT_HW_INSTRUCTIONS;
    return try_event(attr, 0, -1);
}

long access_setting(const char *name, long if_absent)
{
    g_autofree char *path = g_build_filename("/proc/sys/kernel", name, NULL);
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_ascii_strtoll(text, NULL, 10) : if_absent;
}

/* The kernel rejects unknown flags before it checks any right, so another answer is a filter's. */
static bool call_is_filtered(void)
{
    return prctl(PR_GET_SECCOMP) > 0 && syscall(SYS_perf_event_open, NULL, 0, -1, -1, ~0UL) < 0 &&
           errno != EINVAL;
}

char *access_explain_refusal(int refusal)
{
    const long paranoid = access_setting("perf_event_paranoid", 0);
    if (call_is_filtered())
        return g_strdup("a seccomp filter, as in a container, blocks perf_event_open; start the container "
                        "with --cap-add PERFMON or --security-opt seccomp=unconfined");
    if (refusal == ENOSYS)
        return g_strdup("this kernel has no perf_event_open; boot one built with CONFIG_PERF_EVENTS");
    if (refusal == EMFILE)
        return g_strdup("no file descriptor is left for perf_event_open; raise ulimit -n");
    if (paranoid > 2)
        return g_strdup_printf("kernel.perf_event_paranoid is %ld, which forbids sampling; run "
                               "'sudo sysctl kernel.perf_event_paranoid=2', or run hotmiss as root",
                               paranoid);
    return g_strdup_printf(
        "perf_event_open fails (%s); allow it in this machine's SELinux or AppArmor policy",
        g_strerror(refusal));
}

char *access_explain_whole_cpu(void)
{
    return g_strdup_printf(
        "kernel.perf_event_paranoid is %ld, which forbids sampling whole CPUs; run hotmiss "
        "as root, or run 'sudo sysctl kernel.perf_event_paranoid=0'",
        access_setting("perf_event_paranoid", 2));
}
