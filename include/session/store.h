/* The sessions of recent live runs, kept under the XDG state folder. To keep one for good, see
 * session_save(). */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

enum {
    STORE_KEPT_SESSIONS = 20
};

typedef struct {
    char *path;
    char *label;          /* the program's name, fit to show */
    int64_t unix_seconds; /* when it started */
    uint64_t bytes;
} StoredSession;

/* Opens a new session file named after the time and `label` (a command or a process's name), and removes
 * the oldest beyond the limit. Returns the descriptor and a path to free, or -1. */
int store_create(const char *label, char **path, GError **error);

/* Of StoredSession, newest first. */
GPtrArray *store_list(void);
