/* Running processes, as /proc lists them. Every list is a GArray of pid_t. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* The processes and all their descendants, each once and parents first, leaving out hotmiss itself. */
GArray *process_families(const pid_t *pids, size_t count);

/* The process that a thread belongs to, or 0 if there is none. */
pid_t process_of_thread(pid_t tid);

/* False once it is gone or only waits to be reaped. */
bool process_runs(pid_t pid);

/* Its arguments as a shell would take them, or its name if it has none. */
char *process_command(pid_t pid);

/* The arguments in one line, quoted where a shell would need it. */
char *process_join_arguments(char *const *arguments);
