#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/output_file.h"
#include "cli/commands.h"
#include "cli/output_name.h"
#include "cli/unattended.h"

static void tell_result(const Profile *profile, const char *path)
{
    uint64_t samples = 0, duration_ns = 0;
    for (uint32_t id = 1; id < profile_end(profile, TABLE_OBSERVATIONS); id++)
        samples += profile_observation(profile, id)->samples;
    for (RunId run = 1; run < profile_end(profile, TABLE_RUNS); run++)
        duration_ns += profile_run(profile, run)->duration_ns;
    const double seconds = (double)duration_ns / (double)NS_PER_SECOND;
    if (samples)
        command_say("wrote %s: %" PRIu64 " samples in %.1f s", path, samples, seconds);
    else
        command_say("wrote %s: %.1f s", path, seconds);
}

int command_record(const Options *options, GError **error)
{
    const char *pattern = options->output ? options->output : "hotmiss.hms";
    const bool streaming = g_str_equal(pattern, "-");
    if (streaming && isatty(STDOUT_FILENO))
        return error_set(error, ERROR_USAGE, "a session is binary; redirect standard output, or name a file");
    unattended_hold_signals();
    g_autoptr(Profile) profile = profile_new();
    g_autoptr(Job) job = job_prepare(
        &(JobConfig){options, PURPOSE_RECORD, profile, {.output_to_error = streaming}, NULL}, error);
    g_autofree char *path = job ? output_name_expand(pattern, job_pid(job), error) : NULL;
    if (!path)
        return ERROR_FAILED;
    const int fd = streaming ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : output_file_create(path, error);
    if (fd < 0)
        return ERROR_FAILED;
    if (!options->record.command && !(options->record.duration_seconds > 0) && isatty(STDERR_FILENO))
        command_say("recording %s; Ctrl-C stops", job_target(job));

    Saver *saver = saver_start(profile, fd, streaming ? "standard output" : path);
    int status = 0;
    const bool recorded =
        unattended_run(job, &options->record, saver, streaming ? STDOUT_FILENO : -1, &status, error);
    if (!saver_finish(saver, recorded ? error : NULL) || !recorded)
        return ERROR_FAILED;
    unattended_warn(profile);
    if (!streaming && isatty(STDERR_FILENO))
        tell_result(profile, path);
    return status;
}
