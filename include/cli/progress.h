/* A line on a terminal's standard error that appears once a job has taken a second, and goes when it ends. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

typedef struct Progress Progress;

/* The job has this many steps of equal weight. With none, the line shows only the time. */
Progress *progress_new(const char *activity, size_t steps);
void progress_free(Progress *progress);

/* Starts the next step, and returns where to keep how much of its `size` is done. */
atomic_size_t *progress_start_step(Progress *progress, size_t size);
