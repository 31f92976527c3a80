/* A line on a terminal's standard error that appears once a job has taken a second, and goes when it ends. */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stddef.h>

typedef struct Progress Progress;

/* The job has this many steps of equal weight. With none, the line shows only the time. One that starts as
 * another ends goes on from its time, since the user has been waiting for both. */
Progress *progress_new(const char *activity, size_t steps);
void progress_free(Progress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_free)
/* Removes the line for good, before something else is written. It takes a Progress or NULL, as a callback. */
void progress_hide(void *data);

/* Starts the next step, and returns where to keep how much of its `size` is done. */
atomic_size_t *progress_start_step(Progress *progress, size_t size);
