/* All the runs that a command line asks for, one after the other into one profile, on a thread of their own:
 * every trial of --repeat and every group of --no-multiplex. */
#pragma once

#include "cli/plan.h"
#include "collect/thinning.h"
#include "sample/launch.h"

typedef struct Job Job;

typedef struct {
    const Options *options;
    Purpose purpose;
    Profile *profile;
    LaunchConfig launch; /* how a command's streams are set up */
    Thinning *thinning;  /* or NULL */
} JobConfig;

/* All that can fail before anything runs. */
Job *job_prepare(const JobConfig *config, GError **error);
bool job_begin(Job *job, GError **error);
/* Stops and waits first, if need be. */
void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

/* The target in a few words, and its pid or 0. */
const char *job_target(const Job *job);
pid_t job_pid(Job *job);

/* Becomes readable when the profile is complete. */
int job_done_fd(const Job *job);

/* Stops recording. A launched command is ended, and an attached one left running. */
void job_stop(Job *job);
/* Starts no further run, and sends the command this signal unless it is 0. */
void job_wind_down(Job *job, int signal_number);

/* Waits until the job is done. The status is that of the first command that failed, as a shell gives it;
 * 0 if recording stopped first or nothing was launched. */
bool job_finish(Job *job, int *status, GError **error);

bool job_replay_process(Job *job, pid_t pid, GError **error);
