/* One run of one target into a profile: sampler and replay -> queue -> collecting thread. */
#pragma once

#include "cli/plan.h"
#include "collect/thinning.h"
#include "sample/launch.h"

#define FACT_UNSAMPLED "not sampled"

typedef struct Recording Recording;

typedef struct {
    const Plan *plan;
    Profile *profile;
    unsigned trial;
    int group;
    LaunchConfig launch; /* how the command's streams are set up; the recording fills in the rest */
    Thinning *thinning;  /* or NULL */
} RecordingConfig;

/* All that can fail before a command runs: it is forked and held, and the events are open. */
Recording *recording_prepare(const RecordingConfig *config, GError **error);
/* Lets the command run. */
bool recording_begin(Recording *recording, GError **error);

/* Reads samples until the target ends, time is up or the descriptor becomes readable. Then it ends a command
 * that still runs and completes the profile. `result` gets the run as it stands there. */
bool recording_follow(Recording *recording, int stop_fd, Run *result, GError **error);

void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

/* Of the command, or of the first attached process; otherwise 0. */
pid_t recording_pid(const Recording *recording);

/* Any thread may call these two. */
void recording_signal_command(Recording *recording, int number);
bool recording_replay_process(Recording *recording, pid_t pid, GError **error);
