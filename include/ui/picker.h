/* The screen of bare `hotmiss`: running processes and recent sessions to pick from. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

typedef struct {
    pid_t pid;
    char *user, *command; /* the picker frees them */
    uint64_t cpu_ns, resident_bytes;
    double cpu_share; /* the picker works it out */
} UiProcess;

typedef struct {
    const char *path, *label;
    int64_t unix_seconds;
    uint64_t bytes;
} UiSession;

typedef struct {
    void (*list_processes)(GArray *processes); /* appends UiProcess */
    const UiSession *sessions;
    size_t session_count;
    GPtrArray *events;   /* gains the names that the user picks */
    const char *problem; /* NULL, or why the last choice came to nothing */
} UiOffer;

/* Neither is set if the user quit. */
typedef struct {
    pid_t pid;
    const UiSession *session;
} UiChoice;

bool ui_pick(const UiOffer *offer, UiChoice *choice, GError **error);
