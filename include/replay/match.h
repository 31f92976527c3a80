/* Finds the moments of a replay at which samples caught the real thread. Two such moments say how long the
 * instructions between them really took, and confirm that the replay went the way that the thread did. */
#pragma once

#include "profile/rows.h"
#include "replay/odometer.h"
#include "replay/runner.h"

enum {
    MOST_SNAPSHOTS = 30,
    LATER_SNAPSHOTS = 4,
    SNAPSHOT_STACK_WORDS = 32,
};

/* The real thread, some time after its pause. */
typedef struct {
    uint64_t elapsed_ns; /* of its own user-mode time */
    Registers registers;
    uint32_t stack_words;
    uint64_t stack[SNAPSHOT_STACK_WORDS];
} Snapshot;

typedef struct {
    size_t snapshot;
    uint64_t position; /* in the trace */
} Moment;

typedef struct {
    WindowOutcome outcome;
    Moment first, last; /* what precedes the first only warms the caches */
    Odometers odometers;
} Stretch;

/* Runs the frozen window again, which `explored` describes. The snapshots are in order of time. */
Stretch match_snapshots(Runner *runner, Mirror *mirror, const ThreadState *start, const RunResult *explored,
                        const Snapshot *snapshots, size_t count);

/* Runs on past the window's end, on pages as they are now, to find LATER_SNAPSHOTS that were taken well after
 * the pause. The thread has written to those pages since, so this mostly works for loops whose course does
 * not depend on what they write. Returns the thread's speed there in words per nanosecond, or 0. */
double match_later(Runner *runner, Mirror *mirror, const ThreadState *start, const Snapshot *snapshots);
