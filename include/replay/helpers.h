/* The tracer's helpers: one for each process that it has replayed lately. */
#pragma once

#include <glib.h>
#include <sys/types.h>

#include "replay/habits.h"
#include "replay/helper.h"
#include "replay/lookout.h"

typedef struct {
    pid_t target, pid;
    int socket;
    uint64_t resident_bytes;
    bool broken;
    /* What the last windows said about the real thread's speed. */
    double ns_per_effort, window_ns;
    Habits habits;
    Lookout lookout;
} HelperLink;

typedef struct {
    GQueue links; /* most recently used first */
    CacheGeometry geometry;
} Helpers;

/* A helper that is ready to explore this thread; or NULL, with errno set. */
HelperLink *helpers_prepare(Helpers *helpers, pid_t pid, pid_t tid);
void helpers_end_all(Helpers *helpers);

/* A helper that fails any of these is broken, and is replaced before the next window. */
bool helper_send(HelperLink *link, const HelperRequest *request);
bool helper_send_input(HelperLink *link, const Input *input);
bool helper_receive(HelperLink *link, GByteArray *answer);
/* For an answer of a known size. */
bool helper_receive_exactly(HelperLink *link, void *answer, size_t bytes);
