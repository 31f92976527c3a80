/* The figures of one or two profiles at one moment, and the locking that asking for more of them needs. */
#pragma once

#include <stdatomic.h>

#include "query/compare.h"
#include "query/name_index.h"
#include "query/summary.h"

enum {
    TREND_STEPS = 20
};

/* Of a profile's first run, so that drawing needs no lock. */
typedef struct {
    const char *command, *cpu_name, *cpu_id, *engine;
    uint32_t pid, run_count;
    TargetKind target;
} RunFacts;

/* The root's children as last sorted, which each letter of a filter asks for again. */
typedef struct {
    GPtrArray *sorted; /* NULL until they are asked for */
    SortOrder order;
    NameIndex *names; /* NULL until the first letter */
} TopLevel;

typedef struct Snapshot {
    Profile *profiles[SIDE_COUNT]; /* no A, unless it is a diff */
    Query *queries[SIDE_COUNT];
    Summary *summaries[SIDE_COUNT];
    RunFacts runs[SIDE_COUNT];
    uint32_t end_ms[SIDE_COUNT]; /* of the whole run */
    Comparison *comparison;
    const Pair *root;
    uint64_t version;            /* of B */
    uint64_t cost_ns;            /* CPU time, if it was made in the background */
    TopLevel tops[BY_STACK + 1]; /* by grouping, in which the views differ */
    Grouping latest_top;
    double trend[TREND_STEPS];
    const Column *trend_column;
    struct Snapshot *all_time; /* the same without its range of time, if that was needed */
    bool all_time_asked;
    Scope scopes[SIDE_COUNT];
    struct Snapshot *origin; /* what it borrows from, if it was refocused; freed with it */
} Snapshot;

typedef struct {
    Profile *profiles[SIDE_COUNT];
    Scope scopes[SIDE_COUNT];
    const char *const *metrics;
    const atomic_bool *cancelled; /* may be NULL; once set, making it may fail early, without an error */
} SnapshotRequest;

Snapshot *snapshot_new(const SnapshotRequest *request, GError **error);
/* The same moment under another focus, which is much quicker than a new one. It is the origin itself if that
 * has these scopes, and NULL if that cannot serve. */
Snapshot *snapshot_refocus(Snapshot *origin, const Scope scopes[SIDE_COUNT]);
void snapshot_free(Snapshot *snapshot);

/* Unless it has that already. `request` is the one that it was made for, and run B ends at `to_ms` unless
 * that is 0. */
void snapshot_add_all_time(Snapshot *snapshot, SnapshotRequest request, uint32_t to_ms);

void snapshot_lock(const Snapshot *snapshot);
void snapshot_unlock(const Snapshot *snapshot);

/* These take the locks themselves. */
bool snapshot_is_current(const Snapshot *snapshot);
/* How far run B has come, which may be past this snapshot. */
uint32_t snapshot_now_ms(const Snapshot *snapshot);
Pairs snapshot_children(const Snapshot *snapshot, const Pair *pair, Grouping grouping);
void snapshot_sorted_children(Snapshot *snapshot, const Pair *pair, Grouping grouping, SortOrder order,
                              GPtrArray *pairs);
/* For each of the stored children, whether it holds the text: a new array. */
bool *snapshot_match_children(Snapshot *snapshot, const Pair *pair, Grouping grouping, const char *text);
/* Run B in TREND_STEPS values. */
const double *snapshot_trend(Snapshot *snapshot, size_t column);
/* All NAN if that side lacks the column. */
void snapshot_series(const Snapshot *snapshot, Side side, size_t column, double *values, size_t steps);

static inline bool snapshot_is_diff(const Snapshot *snapshot)
{
    return snapshot->profiles[SIDE_A];
}

static inline Side snapshot_first_side(const Snapshot *snapshot)
{
    return snapshot_is_diff(snapshot) ? SIDE_A : SIDE_B;
}

static inline const char *side_name(Side side)
{
    return side == SIDE_A ? "A" : "B";
}
