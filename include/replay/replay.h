/* Replay: misses without counters. Now and then it stops a thread, runs a window of its future in a
 * confined helper, and reports what the cache model counted. docs/replay.md has the method. */
#pragma once

#include "base/error.h"
#include "collect/record.h"
#include "profile/profile.h"

typedef struct Replay Replay;

typedef struct {
    CacheGeometry geometry;
    double budget; /* share of the target's time, up to 1; 0 for the default */
    bool launched;
    bool windows;       /* false: only take time samples */
    bool logs_heap;     /* that log is only read every few milliseconds, which a pause then has to outlast */
    bool picked_only;   /* replay only processes named to replay_follow(), not all that are sampled */
    unsigned frequency; /* of time samples */
    /* Where perf_event_open is refused: the event of those samples, which replay then takes through ptrace,
     * along with the records that explain them. 0 otherwise. */
    EventId time_event;
} ReplayConfig;

Replay *replay_new(const ReplayConfig *config, GError **error);

/* Adds the modelled events to a run. */
void replay_add_events(Profile *profile, RunId run);

/* Yama lets a process trace only its descendants, so a launched command starts below the tracer.
 * A forked ancestor of the command calls this, and becomes the tracer. Async-signal-safe. */
G_NORETURN void replay_become_tracer(void *replay);

/* Starts the tracer, unless the command was launched. The sink is called from a thread of replay's own. */
bool replay_start(Replay *replay, RecordSink sink, GError **error);

/* Names a target process; with ptrace alone, its descendants follow. Any thread may call it. */
void replay_follow(Replay *replay, pid_t pid);

/* Shows replay a record of the time sampler as soon as it is read, so that it picks threads in proportion
 * to their time. Never waits. */
void replay_observe(Replay *replay, const Record *record);

/* Delivers the window under way, if the sink was set, and ends the tracer. */
void replay_free(Replay *replay);

/* main() starts with this: the tracer and the helper are this same program under other names, and for
 * them it does not return. */
void replay_run_if_subprocess(int argc, char **argv);
