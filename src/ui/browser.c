#include "ui/browser.h"

#include "base/clock.h"

static void clear_narrowing(void *narrowing)
{
    g_free(((Narrowing *)narrowing)->label);
}

void browser_init(Browser *browser, const ScreenOps *ops, const UiConfig *config)
{
    *browser = (Browser){.config = config,
                         .narrowings = g_array_new(false, false, sizeof(Narrowing)),
                         .metrics = g_ptr_array_new_null_terminated(1, g_free, true),
                         .picked_events = g_ptr_array_new_with_free_func(g_free),
                         .source_path = g_strdup(config->source_path),
                         .requested_sort = config->sort,
                         .column_names = g_strdup(config->columns),
                         .started_ns = clock_now_ns()};
    screen_init(&browser->screen, ops);
    g_array_set_clear_func(browser->narrowings, clear_narrowing);
    for (const char *const *metric = config->metrics; metric && *metric; metric++)
        g_ptr_array_add(browser->metrics, g_strdup(*metric));
}

static void *free_snapshot(void *snapshot)
{
    snapshot_free(snapshot);
    return NULL;
}

/* Giving a large one's memory back takes longer than a key may. */
static void retire(Browser *browser, Snapshot *snapshot)
{
    if (browser->retiring)
        g_thread_join(browser->retiring);
    browser->retiring = snapshot ? g_thread_try_new("retire", free_snapshot, snapshot, NULL) : NULL;
    if (snapshot && !browser->retiring)
        snapshot_free(snapshot);
}

void browser_deinit(Browser *browser)
{
    g_clear_pointer(&browser->refresh, refresh_discard);
    screen_deinit(&browser->screen);
    for (int tab = 0; tab < TAB_COUNT; tab++)
        view_free(browser->tabs[tab]);
    g_clear_pointer(&browser->snapshot, snapshot_free);
    retire(browser, NULL);
    g_clear_pointer(&browser->columns, g_array_unref);
    g_array_unref(browser->narrowings);
    g_ptr_array_unref(browser->metrics);
    g_ptr_array_unref(browser->picked_events);
    g_free(browser->source_path);
    g_free(browser->sort_column);
    g_free(browser->column_names);
}

static void overlay(Scope *scope, const Scope *over)
{
    scope->from_ms = over->from_ms ? over->from_ms : scope->from_ms;
    scope->to_ms = over->to_ms ? over->to_ms : scope->to_ms;
    scope->thread = over->thread ? over->thread : scope->thread;
    scope->process_of = over->process_of ? over->process_of : scope->process_of;
    scope->module = over->module ? over->module : scope->module;
    scope->under = over->under ? over->under : scope->under;
    scope->object = over->object ? over->object : scope->object;
    scope->task = over->task ? over->task : scope->task;
}

Scope browser_scope(const Browser *browser, Side side)
{
    Scope scope = {0};
    for (guint i = 0; i < browser->narrowings->len; i++)
        overlay(&scope, &g_array_index(browser->narrowings, Narrowing, i).scopes[side]);
    if (side == SIDE_B && browser->frozen && !scope.to_ms)
        scope.to_ms = MAX(browser->frozen_ms, scope.from_ms + 1);
    if (side == SIDE_B && browser->recent) {
        const uint32_t end_ms = scope.to_ms ? scope.to_ms : snapshot_now_ms(browser->snapshot);
        scope.from_ms = MAX(scope.from_ms, end_ms - MIN(end_ms, RECENT_SECONDS * 1000));
    }
    return scope;
}

const char *browser_run_name(const Browser *browser, Side side)
{
    const char *path = side == SIDE_A          ? browser->config->baseline_name
                       : browser->config->live ? "live"
                                               : browser->config->name;
    return !path ? "" : strchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static SnapshotRequest request_of(const Browser *browser)
{
    return (SnapshotRequest){{browser->config->baseline, browser->config->profile},
                             {browser_scope(browser, SIDE_A), browser_scope(browser, SIDE_B)},
                             (const char *const *)browser->metrics->pdata,
                             NULL};
}

const Snapshot *browser_all_time(const Browser *browser)
{
    Snapshot *snapshot = browser->snapshot;
    snapshot->all_time_asked = true;
    snapshot_add_all_time(snapshot, request_of(browser), browser->frozen ? browser->frozen_ms : 0);
    return snapshot->all_time ? snapshot->all_time : snapshot;
}

bool browser_shows_column(const Browser *browser, size_t column)
{
    for (guint i = 0; i < browser->columns->len; i++)
        if (browser_shown_column(browser, i) == column)
            return true;
    return false;
}

static void find_columns(Browser *browser)
{
    const Comparison *comparison = browser->snapshot->comparison;
    g_clear_pointer(&browser->columns, g_array_unref);
    browser->columns = choose_columns(comparison, browser->column_names, false, NULL);
    if (!browser->columns)
        browser->columns = choose_columns(comparison, NULL, false, NULL);
    if (browser_column_count(browser) == 0)
        return;

    SortOrder *order = &browser->order;
    SortOrder requested;
    if (browser->requested_sort && choose_order(comparison, browser->requested_sort, &requested, NULL)) {
        *order = requested;
        browser->requested_sort = NULL;
        browser->sort_column = g_strdup(browser_column(browser, order->column)->name);
    }
    if (!browser->sort_column ||
        !comparison_find_column(comparison, browser->sort_column, &order->column, NULL)) {
        order->column = comparison_default_column(comparison);
        if (browser->columns->len && !browser_shows_column(browser, order->column))
            order->column = browser_shown_column(browser, 0);
        if (!browser->resorts)
            order->key = comparison_side_column(comparison, SIDE_A, order->column) ? SORT_DELTA : SORT_B;
    }
    if (!browser_shows_column(browser, order->column))
        g_array_append_val(browser->columns, order->column);
    screen_invalidate(&browser->screen);
}

static void adopt(Browser *browser, Snapshot *snapshot)
{
    retire(browser, browser->snapshot);
    browser->snapshot = snapshot;
    screen_invalidate(&browser->screen);
    find_columns(browser);
}

bool browser_refresh(Browser *browser, GError **error)
{
    g_clear_pointer(&browser->refresh, refresh_discard);
    const SnapshotRequest request = request_of(browser);
    Snapshot *snapshot = snapshot_new(&request, error);
    if (snapshot)
        adopt(browser, snapshot);
    return snapshot;
}

void browser_begin_refresh(Browser *browser)
{
    const SnapshotRequest request = request_of(browser);
    browser->refresh = refresh_begin(&request, browser->snapshot);
}

bool browser_end_refresh(Browser *browser)
{
    if (!refresh_is_done(browser->refresh))
        return false;
    Snapshot *snapshot = refresh_end(g_steal_pointer(&browser->refresh));
    if (snapshot && browser->frozen)
        snapshot_free(snapshot);
    else if (snapshot)
        adopt(browser, snapshot);
    return true;
}

bool browser_update(Browser *browser)
{
    g_autoptr(GError) error = NULL;
    if (!browser_refresh(browser, &error))
        screen_say(&browser->screen, ROLE_ERROR, "%s", error->message);
    return !error;
}

static void follow_narrowings(Browser *browser)
{
    Snapshot *shown = browser->snapshot, *origin = shown->origin ? shown->origin : shown;
    g_clear_pointer(&browser->refresh, refresh_discard);
    Snapshot *refocused = snapshot_refocus(origin, request_of(browser).scopes);
    if (!refocused) {
        browser_update(browser);
        return;
    }
    /* The origin lives on, as the new snapshot or under it. */
    shown->origin = NULL;
    browser->snapshot = shown == origin ? NULL : shown;
    adopt(browser, refocused);
}

static void narrow(Browser *browser, Narrowing narrowing)
{
    g_array_append_val(browser->narrowings, narrowing);
    follow_narrowings(browser);
}

void browser_select_time(Browser *browser, Narrowing narrowing)
{
    for (guint i = browser->narrowings->len; i-- > 0;) {
        const Scope *scope = &g_array_index(browser->narrowings, Narrowing, i).scopes[SIDE_B];
        if (scope->from_ms || scope->to_ms)
            g_array_remove_index(browser->narrowings, i);
    }
    browser->recent = false;
    narrow(browser, narrowing);
}

static uint32_t *field_for(Scope *scope, Grouping grouping)
{
    switch (grouping) {
    case BY_FUNCTION:
    case BY_CALLER:
    case BY_CALLEE:
        return &scope->under;
    case BY_MODULE:
        return &scope->module;
    case BY_PROCESS:
        return &scope->process_of;
    case BY_THREAD:
        return &scope->thread;
    case BY_TASK:
        return &scope->task;
    case BY_OBJECT:
        return &scope->object;
    default:
        return NULL;
    }
}

void browser_focus(Browser *browser, const Pair *pair)
{
    Narrowing narrowing = {0};
    const RowKey *key = pair->key;
    for (Side side = snapshot_first_side(browser->snapshot); side < SIDE_COUNT; side++) {
        uint32_t *field = field_for(&narrowing.scopes[side], key->grouping);
        if (!field || !key->id) {
            screen_say(&browser->screen, ROLE_WARNING,
                       "Only a function, module, process, thread, task or object can be the focus");
            return;
        }
        if (!pair->rows[side]) {
            screen_say(&browser->screen, ROLE_WARNING, "Run %s has no %s", side_name(side), key->name);
            return;
        }
        *field = row_key(pair->rows[side])->id;
    }
    const char *kind = narrowing.scopes[SIDE_B].under ? "under" : grouping_name(key->grouping);
    narrowing.label = g_strdup_printf("%s %s", kind, key->name);
    narrow(browser, narrowing);
}

void browser_widen(Browser *browser, bool all)
{
    if (!browser->narrowings->len && !browser->recent)
        return;
    browser->recent &= !all && browser->narrowings->len;
    g_array_set_size(browser->narrowings,
                     all || !browser->narrowings->len ? 0 : browser->narrowings->len - 1);
    follow_narrowings(browser);
}

void browser_sort(Browser *browser, SortKey key, size_t column)
{
    if (column >= browser_column_count(browser))
        return;
    browser->order = (SortOrder){.key = key, .column = column, .total = browser->order.total};
    browser->requested_sort = NULL;
    g_free(browser->sort_column);
    browser->sort_column = g_strdup(browser_column(browser, column)->name);
    browser->resorts++;
    find_columns(browser);
}

void browser_show_columns(Browser *browser, char *names)
{
    g_free(browser->column_names);
    browser->column_names = names;
    g_auto(GStrv) list = g_strsplit(names, ",", -1);
    if (browser->sort_column && !g_strv_contains((const char *const *)list, browser->sort_column))
        g_clear_pointer(&browser->sort_column, g_free);
    find_columns(browser);
}

guint browser_sort_position(const Browser *browser)
{
    guint position = 0;
    while (position + 1 < browser->columns->len &&
           browser_shown_column(browser, position) != browser->order.column)
        position++;
    return position;
}

double browser_heat(const Browser *browser, const Pair *pair, bool total)
{
    double most = 0;
    for (Side side = 0; side < SIDE_COUNT && browser->columns->len; side++)
        if (pair->rows[side])
            most = fmax(most, comparison_value(browser->snapshot->comparison, pair, side,
                                               browser->order.column, total));
    return most;
}

void browser_children(const Browser *browser, const Pair *pair, Grouping grouping, bool total,
                      GPtrArray *pairs)
{
    SortOrder order = browser->order;
    order.total = total;
    snapshot_sorted_children(browser->snapshot, pair, grouping, order, pairs);
}
