#include "cli/unattended.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/exact.h"
#include "cli/recording.h"
#include "profile/facts.h"

enum {
    PROBLEM_CHECK_MS = 200
};

static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static sigset_t ending_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        /* A shell makes its background jobs ignore SIGINT, and scripts stop recorders with it all the same.
         */
        if (numbers[i] == SIGINT || !is_ignored(numbers[i]))
            sigaddset(&set, numbers[i]);
    }
    return set;
}

void unattended_hold_signals(void)
{
    const sigset_t set = ending_signals();
    sigprocmask(SIG_BLOCK, &set, NULL);
    signal(SIGPIPE, SIG_IGN);
}

static void answer_signal(Job *job, const RecordOptions *options, int fd)
{
    struct signalfd_siginfo received;
    if (read(fd, &received, sizeof received) != sizeof received)
        return;
    const int number = (int)received.ssi_signo;
    /* The terminal signals the whole process group, so the command has that one already. */
    const bool from_terminal = received.ssi_code == SI_KERNEL && (number != SIGHUP || getsid(0) != getpid());
    if (!options->command || options->ssh_hosts || (is_ignored(number) && !from_terminal))
        job_stop(job);
    else
        job_wind_down(job, from_terminal ? 0 : number);
}

bool unattended_run(Job *job, const RecordOptions *options, Saver *saver, int reader_fd, int *status,
                    GError **error)
{
    if (!job_begin(job, error))
        return false;
    const sigset_t set = ending_signals();
    struct pollfd waited[] = {
        {job_done_fd(job), POLLIN, 0},
        {signalfd(-1, &set, SFD_CLOEXEC), POLLIN, 0},
        {reader_fd, 0, 0},
    };
    while (poll(waited, G_N_ELEMENTS(waited), PROBLEM_CHECK_MS) < 0 || !waited[0].revents) {
        if (waited[1].revents)
            answer_signal(job, options, waited[1].fd);
        if (waited[2].revents) {
            waited[2].fd = -1;
            job_stop(job);
        }
        g_autofree char *problem = saver ? saver_take_problem(saver) : NULL;
        if (problem && options->command) /* which is no reason to harm it */
            command_say("%s. The command runs on, and hotmiss keeps trying", problem);
        else if (problem)
            job_stop(job);
    }
    close(waited[1].fd);
    return job_finish(job, status, error);
}

void unattended_warn(const Profile *profile)
{
    uint64_t lost = 0, throttles = 0;
    for (RunId run = 1; run < profile_end(profile, TABLE_RUNS); run++) {
        lost += profile_run(profile, run)->lost_samples;
        throttles += profile_run(profile, run)->throttles;
    }
    for (uint32_t id = 1; id < profile_end(profile, TABLE_FACTS); id++) {
        const Fact *fact = profile_fact(profile, id);
        const char *name = profile_string(profile, fact->name);
        if (fact->run == 1 && (g_str_equal(name, FACT_ROUNDING) || g_str_equal(name, FACT_UNSAMPLED) ||
                               g_str_equal(name, FACT_CAVEAT)))
            command_say("%s", profile_string(profile, fact->text));
    }
    if (lost)
        command_say("lost %" PRIu64
                    " samples; sample less often (-F, -c), use --no-stacks, or raise ulimit -l",
                    lost);
    if (throttles)
        command_say("the kernel throttled sampling %" PRIu64 " times; sample less often (-F, -c)", throttles);
}
