/* The terminal interface. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "profile/profile.h"

/* What the interface may ask of a recording that is under way. */
typedef struct {
    void *recording;
    int output_fd; /* what the command writes to its terminal, without blocking; -1 if none */
    /* Each may be NULL. */
    bool (*save)(void *recording, const char *path, GError **error);
    bool (*replay_process)(void *recording, pid_t pid, GError **error);
    void (*send_input)(void *recording, const char *bytes, size_t length);
    /* A failure since the last call, such as a full disk, to show; the caller frees it. */
    char *(*take_problem)(void *recording);
} UiLive;

typedef struct {
    Profile *profile;
    const char *name;
    Profile *baseline; /* if set, the split view: this is run A, and `profile` run B */
    const char *baseline_name;
    const UiLive *live; /* NULL if nothing more will come */
    /* As on the command line; each may be NULL. */
    const char *by, *sort, *columns, *filter, *source_path;
    const char *const *metrics;
    /* For a profile that is not live; may be NULL. */
    bool (*save)(Profile *profile, const char *path, GError **error);
    /* Called once the first figures are worked out, before the terminal is taken; may be NULL. */
    void (*ready)(void *data);
    void *ready_data;
} UiConfig;

/* Whether there is a terminal to draw on. Redirected standard streams do not matter. */
bool ui_available(void);

/* Finds what would keep ui_run() from starting, such as a mistake in a theme, before a command is launched.
 */
bool ui_check(const UiConfig *config, GError **error);

/* Shows the profile until the user quits or the terminal goes away, and leaves the terminal as it was. */
bool ui_run(const UiConfig *config, GError **error);
