/* The tasks that a thread is in. Each open task is a sealed record on its stack (hotmiss/task.h), so a
 * sample's copy of the stack holds those of exactly the sample's moment. */
#pragma once

#include <sys/types.h>

#include "profile/profile.h"
#include "unwind/walk.h"

typedef struct Tasks Tasks;

Tasks *tasks_new(Profile *profile);
void tasks_free(Tasks *tasks);

/* Searches the stack that these frames span. What lies beyond the copy is read from the thread, if not 0. */
void tasks_search(Tasks *tasks, const StackCopy *copy, const GArray *frames, pid_t thread, uint64_t time_ns);

/* These need the profile's lock. */

/* The innermost task of the last search, which it then forgets. */
TaskId tasks_take(Tasks *tasks);

/* A replayed window knows its task only for its first instruction. So samples show which call sites always
 * run under the same task, and what a window counts below one of those belongs to that. */
void tasks_learn(Tasks *tasks, StackId stack, TaskId task);
TaskId tasks_under(const Tasks *tasks, StackId stack, TaskId otherwise);
