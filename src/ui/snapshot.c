#include "ui/snapshot.h"

#include "base/clock.h"

void snapshot_lock(const Snapshot *snapshot)
{
    for (Side side = snapshot_first_side(snapshot); side < SIDE_COUNT; side++)
        profile_lock_shared(snapshot->profiles[side]);
}

void snapshot_unlock(const Snapshot *snapshot)
{
    for (Side side = snapshot_first_side(snapshot); side < SIDE_COUNT; side++)
        profile_unlock_shared(snapshot->profiles[side]);
}

static uint32_t longest_run_ms(const Profile *profile)
{
    uint64_t longest = 0;
    for (RunId run = 1; run < profile_end(profile, TABLE_RUNS); run++)
        longest = MAX(longest, profile_run(profile, run)->duration_ns);
    return (uint32_t)(longest / NS_PER_MS);
}

uint32_t snapshot_now_ms(const Snapshot *snapshot)
{
    snapshot_lock(snapshot);
    const uint32_t now_ms = longest_run_ms(snapshot->profiles[SIDE_B]);
    snapshot_unlock(snapshot);
    return now_ms;
}

static RunFacts facts_of(const Profile *profile)
{
    const uint32_t count = profile_end(profile, TABLE_RUNS) - 1;
    const Run *run = profile_run(profile, count ? 1 : 0);
    return (RunFacts){.command = profile_string(profile, run->command),
                      .cpu_name = profile_string(profile, run->cpu_name),
                      .cpu_id = profile_string(profile, run->cpu_id),
                      .engine = profile_string(profile, run->engine),
                      .pid = run->pid,
                      .run_count = count,
                      .target = run->target};
}

typedef struct {
    Snapshot *snapshot;
    Side side;
} SideOf;

static void for_each_side(Snapshot *snapshot, GThreadFunc function)
{
    sides_in_parallel(function, snapshot_is_diff(snapshot) ? &(SideOf){snapshot, SIDE_A} : NULL,
                      &(SideOf){snapshot, SIDE_B});
}

static void *summarise(void *data)
{
    Snapshot *snapshot = ((const SideOf *)data)->snapshot;
    const Side side = ((const SideOf *)data)->side;
    snapshot->runs[side] = facts_of(snapshot->profiles[side]);
    snapshot->end_ms[side] = longest_run_ms(snapshot->profiles[side]);
    snapshot->summaries[side] = summary_new(snapshot->queries[side]);
    /* The first series takes a pass over the samples, which no key should wait for. */
    query_series(snapshot->queries[side], 0, NULL, 0);
    return NULL;
}

static void compare_and_summarise(Snapshot *snapshot)
{
    snapshot->comparison = comparison_new(snapshot->queries[SIDE_A], snapshot->queries[SIDE_B]);
    snapshot->root = comparison_root(snapshot->comparison);
    for_each_side(snapshot, summarise);
}

static bool fill(Snapshot *snapshot, const SnapshotRequest *request, GError **error)
{
    if (!comparison_make_queries(snapshot->profiles, request->scopes, request->metrics, snapshot->queries,
                                 error))
        return false;
    if (request->cancelled && *request->cancelled)
        return false;
    compare_and_summarise(snapshot);
    snapshot->version = snapshot->profiles[SIDE_B]->version;
    return true;
}

Snapshot *snapshot_new(const SnapshotRequest *request, GError **error)
{
    Snapshot *snapshot = g_new0(Snapshot, 1);
    memcpy(snapshot->profiles, request->profiles, sizeof snapshot->profiles);
    memcpy(snapshot->scopes, request->scopes, sizeof snapshot->scopes);
    snapshot_lock(snapshot);
    const bool filled = fill(snapshot, request, error);
    snapshot_unlock(snapshot);
    if (!filled)
        g_clear_pointer(&snapshot, snapshot_free);
    return snapshot;
}

static void *refocus_query(void *data)
{
    Snapshot *snapshot = ((const SideOf *)data)->snapshot;
    const Side side = ((const SideOf *)data)->side;
    snapshot->queries[side] = query_refocus(snapshot->origin->queries[side], &snapshot->scopes[side]);
    return NULL;
}

Snapshot *snapshot_refocus(Snapshot *origin, const Scope scopes[SIDE_COUNT])
{
    if (memcmp(scopes, origin->scopes, sizeof origin->scopes) == 0)
        return origin;
    Snapshot *snapshot = g_new(Snapshot, 1);
    *snapshot = (Snapshot){.version = origin->version, .origin = origin};
    memcpy(snapshot->profiles, origin->profiles, sizeof snapshot->profiles);
    memcpy(snapshot->scopes, scopes, sizeof snapshot->scopes);
    snapshot_lock(origin);
    for_each_side(snapshot, refocus_query);
    const bool made = snapshot->queries[snapshot_first_side(snapshot)] && snapshot->queries[SIDE_B];
    if (made)
        compare_and_summarise(snapshot);
    snapshot_unlock(origin);
    if (made)
        return snapshot;
    snapshot->origin = NULL;
    snapshot_free(snapshot);
    return NULL;
}

void snapshot_free(Snapshot *snapshot)
{
    g_clear_pointer(&snapshot->all_time, snapshot_free);
    for (TopLevel *top = snapshot->tops; top < snapshot->tops + G_N_ELEMENTS(snapshot->tops); top++) {
        g_clear_pointer(&top->names, name_index_free);
        g_clear_pointer(&top->sorted, g_ptr_array_unref);
    }
    g_clear_pointer(&snapshot->comparison, comparison_free);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        g_clear_pointer(&snapshot->summaries[side], summary_free);
        g_clear_pointer(&snapshot->queries[side], query_free);
    }
    g_clear_pointer(&snapshot->origin, snapshot_free);
    g_free(snapshot);
}

void snapshot_add_all_time(Snapshot *snapshot, SnapshotRequest request, uint32_t to_ms)
{
    if (snapshot->all_time || (request.scopes[SIDE_B].from_ms == 0 && request.scopes[SIDE_B].to_ms == to_ms))
        return;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        request.scopes[side].from_ms = 0;
        request.scopes[side].to_ms = side == SIDE_B ? to_ms : 0;
    }
    snapshot->all_time = snapshot_new(&request, NULL);
}

bool snapshot_is_current(const Snapshot *snapshot)
{
    snapshot_lock(snapshot);
    const bool current = snapshot->version == snapshot->profiles[SIDE_B]->version;
    snapshot_unlock(snapshot);
    return current;
}

Pairs snapshot_children(const Snapshot *snapshot, const Pair *pair, Grouping grouping)
{
    snapshot_lock(snapshot);
    const Pairs children = comparison_children(snapshot->comparison, pair, grouping);
    snapshot_unlock(snapshot);
    return children;
}

static bool same_order(SortOrder a, SortOrder b)
{
    return a.key == b.key && a.column == b.column && a.total == b.total && a.inverted == b.inverted;
}

void snapshot_sorted_children(Snapshot *snapshot, const Pair *pair, Grouping grouping, SortOrder order,
                              GPtrArray *pairs)
{
    TopLevel *top = pair == snapshot->root ? &snapshot->tops[snapshot->latest_top = grouping] : NULL;
    if (top && top->sorted && same_order(order, top->order)) {
        g_ptr_array_extend(pairs, top->sorted, NULL, NULL);
        return;
    }
    const Pairs children = snapshot_children(snapshot, pair, grouping);
    g_ptr_array_set_size(pairs, (gint)children.count);
    comparison_sort(snapshot->comparison, children, order, (const Pair **)pairs->pdata);
    if (top) {
        g_clear_pointer(&top->sorted, g_ptr_array_unref);
        *top = (TopLevel){g_ptr_array_copy(pairs, NULL, NULL), order, top->names};
    }
}

bool *snapshot_match_children(Snapshot *snapshot, const Pair *pair, Grouping grouping, const char *text)
{
    g_autoptr(NameIndex) passing = NULL;
    NameIndex **names = pair == snapshot->root ? &snapshot->tops[grouping].names : &passing;
    if (!*names)
        *names = name_index_new(snapshot_children(snapshot, pair, grouping));
    return name_index_match(*names, text);
}

void snapshot_series(const Snapshot *snapshot, Side side, size_t column, double *values, size_t steps)
{
    const Column *own = comparison_side_column(snapshot->comparison, side, column);
    size_t number;
    for (size_t i = 0; i < steps; i++)
        values[i] = NAN;
    snapshot_lock(snapshot);
    if (own && query_find_column(snapshot->queries[side], own->name, &number, NULL))
        query_series(snapshot->queries[side], number, values, steps);
    snapshot_unlock(snapshot);
}

const double *snapshot_trend(Snapshot *snapshot, size_t column)
{
    if (snapshot->trend_column != comparison_column(snapshot->comparison, column))
        snapshot_series(snapshot, SIDE_B, column, snapshot->trend, TREND_STEPS);
    snapshot->trend_column = comparison_column(snapshot->comparison, column);
    return snapshot->trend;
}
