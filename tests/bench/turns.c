/* `turns COMMAND WRAPPER...`: how much longer a shell command of one process takes under each wrapper than
 * under the first, in percent. A VM's speed drifts by more than a profiler costs, so the copies run side by
 * side, in turns of some milliseconds. */
#include <glib.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/proc.h"

enum {
    TURN_MS = 20,
    SETTLE_US = 300000, /* for a recorder's own start */
};

typedef struct {
    pid_t pid;
    int end_fd;
    uint64_t taken_ns;
} Copy;

static void await_stop(pid_t pid)
{
    ProcFile stat;
    while (strchr("RSD", *proc_stat_field(proc_read(&stat, pid, "stat"), STAT_STATE)) && *stat.text)
        sched_yield();
}

static Copy start(const char *wrapper, const char *command, const cpu_set_t *cpu)
{
    g_autofree char *script = g_strdup_printf("echo $$; kill -STOP $$; exec %s >/dev/null", command);
    g_autofree char *quoted = g_shell_quote(script), *line = g_strdup_printf("%s sh -c %s", wrapper, quoted);
    g_auto(GStrv) arguments = NULL;
    char text[32] = "";
    int output;
    if (!g_shell_parse_argv(line, NULL, &arguments, NULL) ||
        !g_spawn_async_with_pipes(NULL, arguments, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                  NULL, NULL, NULL, NULL, &output, NULL, NULL) ||
        read(output, text, sizeof text - 1) <= 0)
        g_error("cannot run %s", line);
    const pid_t pid = (pid_t)strtol(text, NULL, 10);
    await_stop(pid);
    sched_setaffinity(pid, sizeof *cpu, cpu);
    return (Copy){pid, pidfd_open(pid, 0), 0};
}

/* False once the copy has ended. */
static gboolean take_turn(Copy *copy)
{
    if (copy->end_fd < 0)
        return FALSE;
    const uint64_t start_ns = clock_now_ns();
    kill(copy->pid, SIGCONT);
    const gboolean ended = poll(&(struct pollfd){copy->end_fd, POLLIN, 0}, 1, TURN_MS) > 0;
    if (ended)
        copy->end_fd = -1;
    else
        kill(copy->pid, SIGSTOP);
    copy->taken_ns += clock_now_ns() - start_ns;
    if (!ended)
        await_stop(copy->pid);
    return !ended;
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    const size_t count = (size_t)argc - 2;
    g_autofree Copy *copies = g_new(Copy, count);
    cpu_set_t cpu; /* one for all, since a VM's differ in speed */
    CPU_ZERO(&cpu);
    CPU_SET((size_t)sched_getcpu(), &cpu);
    for (size_t i = 0; i < count; i++)
        copies[i] = start(argv[i + 2], argv[1], &cpu);
    g_usleep(SETTLE_US);
    for (gboolean any = TRUE; any;) {
        any = FALSE;
        for (size_t i = 0; i < count; i++)
            any |= take_turn(&copies[i]);
    }
    while (wait(NULL) > 0) {
    }
    for (size_t i = 1; i < count; i++)
        printf("%.2f%c", 100 * ((double)copies[i].taken_ns / (double)copies[0].taken_ns - 1),
               i + 1 < count ? ' ' : '\n');
    return 0;
}
