/* Finds the moments of a replay at which samples caught the real thread. Two such moments say how long the
 * instructions between them really took, and confirm that the replay went the way that the thread did. */
#pragma once

#include "base/clock.h"
#include "profile/rows.h"
#include "replay/odometer.h"
#include "replay/runner.h"

enum {
    /* Enough to warm the caches and count in; the time to simulate more is better spent on another window. */
    MOST_WINDOW_WORDS = 2 << 20,
    MOST_SNAPSHOTS = 30,
    SNAPSHOT_STACK_WORDS = 32,
};
/* Of the helper's time, for running on beyond what the pause explored. */
#define MOST_EXTENSION_NS (8 * NS_PER_MS)

/* The real thread, some time after its pause. */
typedef struct {
    uint64_t elapsed_ns; /* of its own user-mode time */
    Registers registers;
    uint32_t stack_words;
    uint64_t stack[SNAPSHOT_STACK_WORDS];
} Snapshot;

typedef struct {
    WindowOutcome outcome;
    uint64_t from, to;       /* starts of blocks in the trace; what precedes them only warms the caches */
    uint64_t from_ns, to_ns; /* of the thread's user-mode time since the pause */
    Odometers odometers;
} Stretch;

/* Runs the frozen window again, which `explored` describes. The snapshots are in order of time.
 * If the pause ended first, the run goes on, on pages as they are now. The thread has written to those since,
 * so that gets furthest in loops whose course does not depend on what they write; the snapshots tell how far.
 * After a brief pause, `usual_words` is how far that is likely to be, and most of the way must match; else 0.
 */
Stretch match_snapshots(Runner *runner, Mirror *mirror, const ThreadState *start, const RunResult *explored,
                        uint64_t usual_words, const Snapshot *snapshots, size_t count);
