/* Starts a command, held before its exec so that events can be opened on it first.
 *
 * The command gets the signal dispositions, the mask, the limits and the descriptors that hotmiss got. Its
 * parent is a small waiter that passes its status on, so it needs hotmiss for nothing. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

typedef struct Launch Launch;

/* A pseudo-terminal of the size of the real one. Its master does not block. */
typedef struct {
    int master, slave;
} LaunchTerminal;

bool launch_terminal_open(LaunchTerminal *terminal, GError **error);
void launch_terminal_close(LaunchTerminal *terminal);

typedef struct {
    char *const *arguments;
    char *const *environment; /* NULL for hotmiss's own */
    /* If set, the command gets a session of its own there, and its streams that were on a terminal go there.
     */
    const LaunchTerminal *terminal;
    bool output_to_error; /* standard output is taken, so the command's goes to standard error */
    /* If set, a forked ancestor of the command calls it, and it does not return. */
    void (*become_ancestor)(void *argument);
    void *ancestor_argument;
} LaunchConfig;

/* Notes what commands will inherit. Call it before changing any of that. */
void launch_remember_inheritance(void);

/* Fails as the exec would for a command that is missing or not executable, without running anything. */
bool launch_check_command(const char *name, GError **error);

Launch *launch_prepare(const LaunchConfig *config, GError **error);
/* Lets the command exec, and waits until it has. */
bool launch_release(Launch *launch, GError **error);
/* A command that was never released does not run. One that runs is left running. */
void launch_free(Launch *launch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Launch, launch_free)

pid_t launch_pid(const Launch *launch);

/* Becomes readable when the command has ended. */
int launch_end_fd(const Launch *launch);

enum {
    LAUNCH_STATUS_UNKNOWN = -1 /* the waiter was killed */
};
/* Whether the command ends within the time (-1: any). `status`, which may be NULL, gets its wait status.
 * Any thread may call this and the next. */
bool launch_wait(Launch *launch, int timeout_ms, int *status);

/* Asks the command and its descendants to end, and kills them if the command has not after a while. */
void launch_end(Launch *launch);
