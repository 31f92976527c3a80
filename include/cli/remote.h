/* A job that runs on other hosts. Their sessions add up in the local profile as they arrive. */
#pragma once

#include "cli/job.h"

typedef struct Remote Remote;

Remote *remote_connect(const JobConfig *config, GError **error);
void remote_free(Remote *remote);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Remote, remote_free)

/* Starts the job on all hosts. */
bool remote_begin(Remote *remote, GError **error);

/* Until every host is done. When the descriptor becomes readable they are asked to stop. A host that fails
 * leaves all that it sent, and the others go on. */
bool remote_follow(Remote *remote, int stop_fd, int *status, GError **error);

const char *remote_target(const Remote *remote);
