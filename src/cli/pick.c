#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/proc.h"
#include "cli/commands.h"
#include "sample/process.h"
#include "session/store.h"
#include "ui/picker.h"
#include "ui/ui.h"

/* False for what cannot be watched: the kernel's threads, and other people's processes. */
static bool describe_process(pid_t pid, UiProcess *process)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/statm", pid);
    g_autofree char *sizes = NULL;
    struct stat status;
    clockid_t clock;
    if (pid == getpid() || stat(path, &status) != 0 || (geteuid() != 0 && status.st_uid != geteuid()) ||
        !g_file_get_contents(path, &sizes, NULL, NULL) || clock_getcpuclockid(pid, &clock) != 0)
        return false;
    const uint64_t resident_pages = g_ascii_strtoull(strchrnul(sizes, ' '), NULL, 10);
    struct timespec used;
    if (!resident_pages || clock_gettime(clock, &used) != 0)
        return false;
    const struct passwd *user = getpwuid(status.st_uid);
    *process = (UiProcess){.pid = pid,
                           .user = user ? g_strdup(user->pw_name) : g_strdup_printf("%u", status.st_uid),
                           .command = process_command(pid),
                           .cpu_ns = (uint64_t)used.tv_sec * NS_PER_SECOND + (uint64_t)used.tv_nsec,
                           .resident_bytes = resident_pages * (uint64_t)getpagesize()};
    return true;
}

static void list_processes(GArray *processes)
{
    g_autoptr(GArray) pids = proc_threads(0);
    for (guint i = 0; i < pids->len; i++) {
        UiProcess process;
        if (describe_process(g_array_index(pids, pid_t, i), &process))
            g_array_append_val(processes, process);
    }
}

static int follow(Options options, UiChoice choice, const GPtrArray *events, GError **error)
{
    if (choice.pid) {
        options.record.events = events->len ? (char **)events->pdata : NULL;
        return command_watch_process(&options, choice.pid, error);
    }
    options.operands = (char *[]){(char *)choice.session->path, NULL};
    return command_open(&options, error);
}

int command_pick(const Options *options, GError **error)
{
    if (!ui_available()) {
        (void)error_set(
            error, ERROR_USAGE,
            "there is no terminal to pick from a list on; name a command, a pid or a file (see --help)");
        return ERROR_USAGE;
    }
    g_autoptr(GPtrArray) stored = store_list();
    g_autofree UiSession *sessions = g_new(UiSession, stored->len);
    for (guint i = 0; i < stored->len; i++) {
        const StoredSession *session = stored->pdata[i];
        sessions[i] = (UiSession){session->path, session->label, session->unix_seconds, session->bytes};
    }
    g_autoptr(GPtrArray) events = g_ptr_array_new_null_terminated(1, g_free, true);
    for (char **event = options->record.events; event && *event; event++)
        g_ptr_array_add(events, g_strdup(*event));
    /* A process that has just ended, or is someone else's, leads back to the list. */
    g_autoptr(GError) problem = NULL;
    for (UiChoice choice;;) {
        const UiOffer offer = {list_processes, sessions, stored->len, events,
                               problem ? problem->message : NULL};
        if (!ui_pick(&offer, &choice, error))
            return ERROR_FAILED;
        if (!choice.pid && !choice.session)
            return 0;
        g_clear_error(&problem);
        const int status = follow(*options, choice, events, &problem);
        if (!problem)
            return status;
    }
}
