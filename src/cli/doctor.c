#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "sample/descriptors.h"

enum {
    AMPLE_RING_BYTES = 2 << 20,
    YAMA_DESCENDANTS = 1,
    YAMA_ADMIN = 2,
    YAMA_NOBODY = 3,
};

/* The text is a finding and then, after "; ", its fix. */
static void G_GNUC_PRINTF(3, 4) tell(const char *verdict, const char *subject, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(text);
    g_auto(GStrv) parts = g_strsplit(printable, "; ", 2);
    printf("%-4s %-18s %s\n", verdict, subject, parts[0]);
    if (parts[1])
        printf("%-23s fix: %s\n", "", parts[1]);
}

static void check_machine(const Machine *machine)
{
    struct utsname system;
    uname(&system);
    const Core *core = machine->cores[0].core;
    tell("", "machine", "%s (%s%s%s), %u CPUs, Linux %s", machine->cpu_name, machine->cpu_id,
         core ? ", " : "", core ? core_name(core) : "", machine->online->len, system.release);
    CacheGeometry geometry;
    g_autoptr(GError) error = NULL;
    g_autofree char *caches =
        cache_geometry_choose(&geometry, NULL, &error) ? cache_geometry_describe(&geometry) : NULL;
    tell(caches ? "ok" : "no", "caches", "%s", caches ? caches : error->message);
}

static void check_counters(const Machine *machine, Access access)
{
    if (machine->counters_hidden || (!access.refusal && access_try_hardware() != 0)) {
        tell("no", "hardware counters",
             "no PMU, as on most VMs, so misses are modelled by replay; to measure "
             "them, use bare metal or a VM with a virtual PMU (QEMU: -cpu host)");
        return;
    }
    if (access.refusal) {
        tell("no", "hardware counters", "the CPU has them, but they need perf_event_open");
        return;
    }
    tell("ok", "hardware counters", "%s%s%s", machine->cores[0].name, machine->core_count > 1 ? " and " : "",
         machine->core_count > 1 ? machine->cores[1].name : "");
    if (!machine->cores[0].core)
        tell("part", "event names",
             "this CPU is not in hotmiss's table, so it gets the kernel's generic events, "
             "and replay for L2; name its events by their encodings, as in -e r10d1");
    if (access.watchdog)
        tell("part", "free counters", "the NMI watchdog holds one; run 'sudo sysctl kernel.nmi_watchdog=0'");
}

static void check_locked_memory(const Machine *machine, Access access)
{
    SampledEvent time = {.frequency = 1};
    counter_find(&time.counter, machine, EVENT_TIME, NULL);
    const SamplingPlan plan = {
        .events = &time, .event_count = 1, .access = access, .target = TARGET_LAUNCHED};
    Descriptors set;
    descriptors_init(&set, channels_plan(&plan, 0), machine->online, AMPLE_RING_BYTES);
    g_autoptr(GError) error = NULL;
    if (descriptors_add_thread(&set, getpid(), &error) != 0)
        tell("no", "locked memory", "%s", error->message);
    else if (set.ring_bytes < AMPLE_RING_BYTES)
        tell("part", "locked memory",
             "the limit leaves %zu KiB for each CPU's samples, so deep stacks may be cut "
             "or samples lost; raise ulimit -l to %u",
             set.ring_bytes >> 10, machine->online->len * (AMPLE_RING_BYTES >> 10));
    else
        tell("ok", "locked memory", "enough for full stacks");
    descriptors_deinit(&set);
}

static void check_sampling(const Machine *machine, Access access)
{
    const long paranoid = access_setting("perf_event_paranoid", 2);
    if (access.refusal) {
        g_autofree char *cause = access_explain_refusal(access.refusal);
        tell("no", "perf_event_open", "%s", cause);
        tell("part", "sampling",
             "a launched command is sampled through ptrace, but -p, -a and -C do not work");
        return;
    }
    tell("ok", "perf_event_open", "works (kernel.perf_event_paranoid is %ld)", paranoid);
    if (access.kernel)
        tell("ok", "kernel mode", "is sampled");
    else
        tell("no", "kernel mode",
             "kernel.perf_event_paranoid is %ld, which allows user mode only; run hotmiss as "
             "root, or run 'sudo sysctl kernel.perf_event_paranoid=1'",
             paranoid);
    g_autofree char *cause =
        access_try_whole_cpu(g_array_index(machine->online, int, 0)) ? access_explain_whole_cpu() : NULL;
    tell(cause ? "no" : "ok", "whole machine", "%s", cause ? cause : "-a and -C work");
    check_locked_memory(machine, access);
}

static G_NORETURN void wait_to_be_killed(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (;;)
        pause();
}

/* Whether a child of hotmiss can be traced by hotmiss itself, or by another child. Returns 0 or errno. */
static int try_tracing(bool by_sibling)
{
    const pid_t traced = fork();
    if (traced == 0)
        wait_to_be_killed();
    if (traced < 0)
        return errno;
    const pid_t tracer = by_sibling ? fork() : 0;
    int result = tracer == 0 && ptrace(PTRACE_SEIZE, traced, NULL, NULL) == 0 ? 0 : errno;
    if (by_sibling && tracer == 0)
        _exit(result);
    if (tracer > 0 && waitpid(tracer, &result, 0) == tracer)
        result = WIFEXITED(result) ? WEXITSTATUS(result) : EPERM;
    kill(traced, SIGKILL);
    waitpid(traced, NULL, 0);
    return result;
}

static void check_tracing(const char *subject, bool of_stranger)
{
    const int cause = try_tracing(of_stranger);
    const long scope = access_setting("yama/ptrace_scope", 0);
    if (!cause)
        tell("ok", subject, "ptrace works");
    else if (scope >= YAMA_NOBODY)
        tell("no", subject,
             "Yama forbids all tracing (kernel.yama.ptrace_scope is 3); set that to 1 or 0 in "
             "/etc/sysctl.d and reboot, or use --engine exact");
    else if (scope >= (of_stranger ? YAMA_DESCENDANTS : YAMA_ADMIN))
        tell("no", subject,
             "Yama forbids it (kernel.yama.ptrace_scope is %ld); run hotmiss as root, or run "
             "'sudo sysctl kernel.yama.ptrace_scope=%d'",
             scope, !of_stranger);
    else if (prctl(PR_GET_SECCOMP) > 0)
        tell("no", subject,
             "a seccomp filter, as in a container, blocks ptrace; start the container with "
             "--cap-add SYS_PTRACE");
    else
        tell("no", subject,
             "ptrace fails (%s); run hotmiss outside any debugger, or allow it in this machine's "
             "SELinux or AppArmor policy",
             g_strerror(cause));
}

int command_doctor(G_GNUC_UNUSED const Options *options, G_GNUC_UNUSED GError **error)
{
    g_autoptr(Machine) machine = machine_read("/");
    const Access access = access_probe();
    signal(SIGCHLD, SIG_DFL);
    check_machine(machine);
    check_sampling(machine, access);
    check_counters(machine, access);
    check_tracing("replay, launched", false);
    if (!access.refusal)
        check_tracing("replay, attached", true);
    g_autofree char *valgrind = g_find_program_in_path("valgrind");
    tell(valgrind ? "ok" : "no", "exact counts", "%s",
         valgrind ? valgrind : "Valgrind is not in PATH; install it, as with 'sudo apt install valgrind'");
    return 0;
}
