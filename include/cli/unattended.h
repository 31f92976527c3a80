/* Running a job without the screen: the command keeps the terminal, and signals mean what they would to it.
 */
#pragma once

#include "cli/job.h"
#include "cli/saver.h"

/* Call it before any thread starts. From then on the signals that would end hotmiss wait for the next. */
void unattended_hold_signals(void);

/* Begins the job and sees it through. `saver` may be NULL. `reader_fd` is a pipe whose reader's going stops
 * the job, or -1. */
bool unattended_run(Job *job, const RecordOptions *options, Saver *saver, int reader_fd, int *status,
                    GError **error);

/* Says on standard error what a reader of the figures should know at once, such as lost samples. */
void unattended_warn(const Profile *profile);
