#include "cli/job.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/recording.h"
#include "cli/remote.h"
#include "sample/evict.h"

enum {
    STATUS_OF_SIGNAL = 128
};

struct Job {
    JobConfig config;
    Remote *remote; /* if set, there is no plan and no recording here */
    Plan *plan;
    char *target;
    unsigned run_count;
    off_t input_start; /* where standard input stood, if it is a file; otherwise -1 */
    int stop_fd, done_fd;
    atomic_bool last_run;
    GThread *thread;
    int status;
    GError *error;
    GMutex lock; /* against the replacing of `current` */
    Recording *current;
};

static bool check_input(Job *job, GError **error)
{
    struct stat input;
    job->input_start = -1;
    if (job->run_count == 1 || fstat(STDIN_FILENO, &input) != 0)
        return true;
    if (S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode))
        return error_set(error, ERROR_USAGE,
                         "standard input is a pipe, which only the first of %u runs could read; redirect it "
                         "from a file or from /dev/null",
                         job->run_count);
    job->input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    return true;
}

static void set_current(Job *job, Recording *recording)
{
    g_mutex_lock(&job->lock);
    Recording *previous = job->current;
    job->current = recording;
    g_mutex_unlock(&job->lock);
    recording_free(previous);
}

static bool prepare_run(Job *job, unsigned number, GError **error)
{
    set_current(job, NULL);
    if (job->input_start >= 0)
        lseek(STDIN_FILENO, job->input_start, SEEK_SET);
    if (job->plan->options->cold)
        evict_caches(&job->plan->geometry);
    /* Each run is a trial of its own, since runs of one trial would add up. */
    const RecordingConfig config = {
        job->plan,          job->config.profile, number, (int)(number % job->plan->group_count),
        job->config.launch, job->config.thinning};
    set_current(job, recording_prepare(&config, error));
    return job->current;
}

Job *job_prepare(const JobConfig *config, GError **error)
{
    g_autoptr(Job) job = g_new0(Job, 1);
    job->config = *config;
    job->stop_fd = eventfd(0, EFD_CLOEXEC);
    job->done_fd = eventfd(0, EFD_CLOEXEC);
    g_mutex_init(&job->lock);
    if (job->done_fd < 0) {
        (void)error_fail(error, "cannot start: %s; raise ulimit -n", g_strerror(errno));
        return NULL;
    }
    if (config->options->record.ssh_hosts) {
        job->remote = remote_connect(config, error);
        return job->remote ? g_steal_pointer(&job) : NULL;
    }
    job->plan = plan_new(&config->options->record, config->purpose, error);
    if (!job->plan)
        return NULL;
    job->target = plan_describe_target(job->plan);
    job->run_count = MAX(config->options->record.repeat, 1) * job->plan->group_count;
    return check_input(job, error) && prepare_run(job, 0, error) ? g_steal_pointer(&job) : NULL;
}

static void run_here(Job *job)
{
    for (unsigned next = 1;; next++) {
        Run run;
        const bool recorded = recording_follow(job->current, job->stop_fd, &run, &job->error);
        /* A later run must not hide that an earlier one failed. */
        if (!job->status)
            job->status = (int)run.status + (run.state == RUN_KILLED ? STATUS_OF_SIGNAL : 0);
        if (!recorded || next == job->run_count || job->last_run || !prepare_run(job, next, &job->error) ||
            !recording_begin(job->current, &job->error))
            return;
    }
}

static gpointer run_all(gpointer data)
{
    Job *job = data;
    if (job->remote)
        remote_follow(job->remote, job->stop_fd, &job->status, &job->error);
    else
        run_here(job);
    eventfd_write(job->done_fd, 1);
    return NULL;
}

bool job_begin(Job *job, GError **error)
{
    if (job->remote ? !remote_begin(job->remote, error) : !recording_begin(job->current, error))
        return false;
    job->thread = g_thread_new("sampler", run_all, job);
    return true;
}

bool job_finish(Job *job, int *status, GError **error)
{
    g_clear_pointer(&job->thread, g_thread_join);
    *status = job->status;
    if (!job->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&job->error));
    return false;
}

void job_free(Job *job)
{
    if (!job)
        return;
    job_stop(job);
    g_clear_pointer(&job->thread, g_thread_join);
    recording_free(job->current);
    plan_free(job->plan);
    remote_free(job->remote);
    close(job->stop_fd);
    close(job->done_fd);
    g_clear_error(&job->error);
    g_mutex_clear(&job->lock);
    g_free(job->target);
    g_free(job);
}

const char *job_target(const Job *job)
{
    return job->remote ? remote_target(job->remote) : job->target;
}

pid_t job_pid(Job *job)
{
    g_mutex_lock(&job->lock);
    const pid_t pid = job->current ? recording_pid(job->current) : 0;
    g_mutex_unlock(&job->lock);
    return pid;
}

int job_done_fd(const Job *job)
{
    return job->done_fd;
}

void job_stop(Job *job)
{
    job->last_run = true;
    eventfd_write(job->stop_fd, 1);
}

void job_wind_down(Job *job, int signal_number)
{
    job->last_run = true;
    g_mutex_lock(&job->lock);
    if (job->current && signal_number)
        recording_signal_command(job->current, signal_number);
    g_mutex_unlock(&job->lock);
}

bool job_replay_process(Job *job, pid_t pid, GError **error)
{
    g_mutex_lock(&job->lock);
    const bool picked =
        job->current
            ? recording_replay_process(job->current, pid, error)
            : error_fail(error, "%s",
                         job->remote ? "to replay a process on another host, attach to it with --ssh and -p"
                                     : "nothing is being recorded just now");
    g_mutex_unlock(&job->lock);
    return picked;
}
