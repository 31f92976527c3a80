#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/job.h"
#include "cli/load.h"
#include "cli/saver.h"
#include "cli/stat.h"
#include "cli/viewing.h"
#include "session/session.h"
#include "session/store.h"
#include "ui/ui.h"

enum {
    OWN_MAPPING_BYTES = 256 << 10
};

typedef struct {
    Profile *profile;
    Job *job;
    Saver *saver;
    LaunchTerminal terminal;
    char *problem;
} Watch;

static bool save(void *data, const char *path, GError **error)
{
    const Watch *watch = data;
    return session_save(watch->profile, path, error);
}

static bool replay_process(void *data, pid_t pid, GError **error)
{
    const Watch *watch = data;
    return job_replay_process(watch->job, pid, error);
}

static void send_input(void *data, const char *bytes, size_t length)
{
    Watch *watch = data;
    if (write(watch->terminal.master, bytes, length) != (ssize_t)length && !watch->problem)
        watch->problem = g_strdup("the command is not reading its input");
}

static char *take_problem(void *data)
{
    Watch *watch = data;
    g_autoptr(GError) error = NULL;
    int status;
    if (watch->problem)
        return g_steal_pointer(&watch->problem);
    if (poll(&(struct pollfd){job_done_fd(watch->job), POLLIN, 0}, 1, 0) > 0 &&
        !job_finish(watch->job, &status, &error))
        return g_strdup(error->message);
    return watch->saver ? saver_take_problem(watch->saver) : NULL;
}

/* A run that cannot be kept is still worth watching. */
static void start_keeping(Watch *watch)
{
    g_autofree char *path = NULL;
    g_autoptr(GError) error = NULL;
    const int fd = store_create(job_target(watch->job), &path, &error);
    if (fd >= 0)
        watch->saver = saver_start(watch->profile, fd, path);
    else
        watch->problem = g_strdup(error->message);
}

/* Threads inherit the mask, which leaves all signals to the thread that draws. */
static bool start(Watch *watch, const Options *options, GError **error)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    const LaunchConfig launch = {.terminal = watch->terminal.master >= 0 ? &watch->terminal : NULL};
    watch->job = job_prepare(&(JobConfig){options, PURPOSE_WATCH, watch->profile, launch, NULL}, error);
    const bool started = watch->job && job_begin(watch->job, error);
    if (started)
        start_keeping(watch);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

static bool show(Watch *watch, UiConfig config, GError **error)
{
    const UiLive live = {
        .recording = watch,
        .output_fd = watch->terminal.master,
        .save = save,
        .replay_process = replay_process,
        .send_input = watch->terminal.master >= 0 ? send_input : NULL,
        .take_problem = take_problem,
    };
    config.live = &live;
    config.name = job_target(watch->job);
    return ui_run(&config, error);
}

/* A command that is being ended may have more to say than its terminal holds. */
static void stop(Watch *watch)
{
    struct pollfd waited[] = {{job_done_fd(watch->job), POLLIN, 0}, {watch->terminal.master, POLLIN, 0}};
    char unread[4096];
    job_stop(watch->job);
    while (poll(waited, G_N_ELEMENTS(waited), -1) < 0 || !waited[0].revents)
        if (waited[1].revents && read(waited[1].fd, unread, sizeof unread) <= 0)
            waited[1].fd = -1;
}

int command_watch(const Options *options, GError **error)
{
    if (!ui_available())
        return options->record.baseline
                   ? error_fail(error,
                                "--baseline needs a terminal; without one, use hotmiss record and diff")
                   : stat_print(options, PURPOSE_RECORD, error);
    const char *baseline_path = options->record.baseline;
    g_autoptr(Profile) baseline =
        baseline_path ? load_files((const char *[]){baseline_path, NULL}, LOAD_ALL, error) : NULL;
    g_autoptr(Profile) profile = profile_new();
    UiConfig config = viewing_config(&options->table, profile, NULL);
    config.baseline = baseline;
    config.baseline_name = baseline_path;
    Watch watch = {.profile = profile, .terminal = {-1, -1}};
    const bool writes = options->record.command || options->record.ssh_hosts;
    if ((baseline_path && !baseline) || !ui_check(&config, error) ||
        (writes && !launch_terminal_open(&watch.terminal, error)))
        return ERROR_FAILED;
    signal(SIGPIPE, SIG_IGN);
    /* Each refresh wants slightly larger arrays than the last, which in malloc's arenas would leave ever more
     * holes. */
    mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_BYTES);

    const bool started = start(&watch, options, error), shown = started && show(&watch, config, error);
    if (started)
        stop(&watch);
    job_free(watch.job);
    if (watch.saver)
        saver_finish(watch.saver, shown ? error : NULL);
    if (writes)
        launch_terminal_close(&watch.terminal);
    g_free(watch.problem);
    return 0;
}

int command_watch_process(const Options *options, pid_t pid, GError **error)
{
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof pid);
    Options attached = *options;
    attached.record.pids = g_array_append_val(pids, pid);
    return command_watch(&attached, error);
}
