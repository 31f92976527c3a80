/* Which CPU the tracer and its helper run on. A thread that resumes on another CPU, or after a helper has
 * used its own, finds cold caches and runs slowly just when it is being timed. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Notes the CPUs that may be used, and asks to be run promptly. Threads started afterwards inherit that. */
void placement_init(void);

/* A task of 0 is the calling thread. */
void place_on(pid_t task, int cpu);
/* Does nothing to a task that has no other CPU. */
void place_off(pid_t task, int cpu);
void place_anywhere(pid_t task);

/* Whether a CPU is left when the target's threads and the calling one have theirs. */
bool placement_has_spare_cpu(void);
