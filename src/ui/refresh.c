#include "ui/refresh.h"

#include <stdatomic.h>

#include "base/clock.h"

struct Refresh {
    SnapshotRequest request;
    bool wants_all_time;
    GStrv metrics;
    Grouping grouping;
    SortOrder order;
    GThread *thread;
    atomic_bool done, cancelled;
};

static void *make_snapshot(void *untyped)
{
    Refresh *refresh = untyped;
    Snapshot *snapshot = snapshot_new(&refresh->request, NULL);
    if (snapshot && !refresh->cancelled &&
        refresh->order.column < comparison_column_count(snapshot->comparison)) {
        g_autoptr(GPtrArray) pairs = g_ptr_array_new();
        snapshot_sorted_children(snapshot, snapshot->root, refresh->grouping, refresh->order, pairs);
        snapshot_trend(snapshot, refresh->order.column);
    }
    if (snapshot && !refresh->cancelled && refresh->wants_all_time)
        snapshot_add_all_time(snapshot, refresh->request, 0);
    if (snapshot)
        snapshot->cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    refresh->done = true;
    return snapshot;
}

Refresh *refresh_begin(const SnapshotRequest *request, const Snapshot *previous)
{
    Refresh *refresh = g_new0(Refresh, 1);
    refresh->metrics = g_strdupv((char **)request->metrics);
    refresh->request = *request;
    refresh->request.metrics = (const char *const *)refresh->metrics;
    refresh->request.cancelled = &refresh->cancelled;
    refresh->wants_all_time = previous->all_time_asked;
    refresh->grouping = previous->latest_top;
    refresh->order = previous->tops[previous->latest_top].order;
    refresh->thread = g_thread_new("refresh", make_snapshot, refresh);
    return refresh;
}

bool refresh_is_done(const Refresh *refresh)
{
    return refresh->done;
}

Snapshot *refresh_end(Refresh *refresh)
{
    Snapshot *snapshot = g_thread_join(refresh->thread);
    g_strfreev(refresh->metrics);
    g_free(refresh);
    return snapshot;
}

void refresh_discard(Refresh *refresh)
{
    refresh->cancelled = true;
    Snapshot *snapshot = refresh_end(refresh);
    if (snapshot)
        snapshot_free(snapshot);
}
