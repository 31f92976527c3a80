#include "query/partition.h"

#include "query/keys.h"
#include "query/ranking.h"
#include "query/state.h"

#define VARIANCE_LIMIT 1e30 /* sums of these still fit a float */

typedef struct {
    uint32_t selection;
    EventId event;
} Recorded;

/* Where the records of one context and event go. */
typedef struct {
    ContextId context;
    EventId event;
    uint32_t kind;
    uint32_t entry;
    double scale;
} Route;

enum {
    ROUTE_COUNT = 1024,
    LOOK_AHEAD = 32,
    SPARSE_FACTOR = 64, /* nodes for each cell */
};

/* A cell on its way, while its place is fetched from memory. */
typedef struct {
    Cell cell;
    uint32_t entry;
} Waiting;

typedef struct {
    Query *query;
    Waiting waiting[LOOK_AHEAD];
    size_t added;
    Partition *partition;
    Route routes[ROUTE_COUNT]; /* the latest, by a hash */
} Sorter;

static void select_contexts(Query *query, Partition *partition)
{
    RowSet distinct;
    uint32_t keys[GROUPING_COUNT] = {0};
    row_set_init(&distinct, sizeof keys, sizeof keys);
    const ContextId end = query->table_end[TABLE_CONTEXTS];
    partition->selection_of_context = g_new0(uint32_t, end);
    for (ContextId id = 1; partition->groupings && id < end; id++) {
        for (Grouping grouping = 0; grouping < (Grouping)GROUPING_COUNT; grouping++)
            if (partition->groupings >> grouping & 1)
                keys[grouping] = keys_of_context(query, id, grouping);
        partition->selection_of_context[id] = row_set_add(&distinct, keys) - 1;
    }
    partition->selection_count = MAX(distinct.count - 1, 1);
    row_set_deinit(&distinct);

    partition->selections = g_new0(Selection, partition->selection_count);
    for (uint32_t number = 0; number < partition->selection_count; number++)
        partition->selections[number] = (Selection){.partition = partition, .number = number};
    for (ContextId id = 1; id < end; id++) {
        Selection *selection = &partition->selections[partition->selection_of_context[id]];
        selection->context = id;
        selection->has_object = query->scope.object || (partition->groupings >> BY_OBJECT & 1 &&
                                                        profile_context(query->profile, id)->object);
    }
}

/* Runs that add up need not have recorded the same events, and then a host's figure is not 0 but unknown. */
static void note_recorded_events(const Query *query, Partition *partition)
{
    RowSet runs;
    row_set_init(&runs, sizeof(Recorded), sizeof(Recorded));
    for (ContextId id = 1; id < query->table_end[TABLE_CONTEXTS]; id++) {
        const uint32_t selection = partition->selection_of_context[id], known = runs.count;
        const RunId run = profile_context_run(query->profile, id);
        if (row_set_add(&runs, &(Recorded){selection, run}) < known)
            continue;
        for (EventId event = 1; event < query->table_end[TABLE_EVENTS]; event++) {
            const Scaling *scaling = trials_scaling(query, run, event);
            if (scaling && !isnan(scaling->scale))
                row_set_add(&partition->recorded, &(Recorded){selection, event});
        }
    }
    row_set_deinit(&runs);
}

bool selection_recorded(const Selection *selection, EventId event)
{
    return selection->partition->groupings == 0 ||
           row_set_find(&selection->partition->recorded, &(Recorded){selection->number, event});
}

static Route find_route(const Sorter *sorter, ContextId context, EventId event, SeriesKind kind)
{
    const Query *query = sorter->query;
    Partition *partition = sorter->partition;
    const RunId run = profile_context_run(query->profile, context);
    Selection *selection = &partition->selections[partition->selection_of_context[context]];
    const SeriesEntry entry = {
        .selection = selection->number,
        .trial = query->trial_of_run[run],
        .event = event,
        .kind = kind,
        .next = selection->first_series,
        .series = {.node_count = query->tree.count,
                   .dense_from = query->tree.count / (partition->groupings ? 1 : 16),
                   .estimate = kind == SERIES_REPLAYED ? query->estimate : NULL,
                   .grains = query->events[event].grains},
    };
    const uint32_t known = partition->series.count, position = row_set_add(&partition->series, &entry);
    if (position == known)
        selection->first_series = position;
    const Scaling *scaling = trials_scaling(query, run, event);
    return (Route){context, event, kind, position, scaling && !isnan(scaling->scale) ? scaling->scale : 1};
}

static inline const Route *route_to(Sorter *sorter, ContextId context, EventId event, SeriesKind kind)
{
    Route *route = &sorter->routes[(context * 37 + event * 4 + kind) % ROUTE_COUNT];
    if (route->context != context || route->event != event || route->kind != kind)
        *route = find_route(sorter, context, event, kind);
    return route;
}

static inline Series *series_at(const Sorter *sorter, uint32_t entry)
{
    return &((SeriesEntry *)sorter->partition->series.rows)[entry].series;
}

/* Adds the oldest waiting cell to its series, and puts this one in its place. Entry 0 stands for none. */
static inline void add_cell(Sorter *sorter, uint32_t entry, Cell cell)
{
    Waiting *waiting = &sorter->waiting[sorter->added++ % LOOK_AHEAD];
    if (waiting->entry)
        series_add(series_at(sorter, waiting->entry), waiting->cell);
    *waiting = (Waiting){cell, entry};
    const Sum *dense = series_at(sorter, entry)->dense;
    if (dense)
        __builtin_prefetch(&dense[cell.node], 1);
}

static void sort_observations(Sorter *sorter)
{
    const Query *query = sorter->query;
    const Observation *end = profile_observation(query->profile, query_observation_end(query));
    for (const Observation *seen = profile_observation(query->profile, 1); seen < end; seen++) {
        if (end - seen > LOOK_AHEAD && seen[LOOK_AHEAD].stack < query->tree.stack_count)
            __builtin_prefetch(&query->node_in_scope[seen[LOOK_AHEAD].stack]);
        const uint32_t node = query_node_of(query, seen->stack, seen->context);
        if (!node || seen->value == 0 || !query_covers_time(query, seen->time_ms))
            continue;
        const Route *route = route_to(sorter, seen->context, seen->event, SERIES_OBSERVED);
        const double value = (double)seen->value * route->scale;
        const double variance = seen->samples ? MIN(value * value / seen->samples, VARIANCE_LIMIT) : 0;
        add_cell(sorter, route->entry, (Cell){value, node, {(float)variance}});
        if (query->estimate && seen->event == query->time_event) {
            const bool covered = query_is_covered(query, seen);
            add_cell(sorter, route_to(sorter, seen->context, 0, SERIES_COVERAGE)->entry,
                     (Cell){covered ? value : -value, node, {0}});
        }
    }
}

static void sort_window(Sorter *sorter, uint32_t position)
{
    const Query *query = sorter->query;
    const WeightedWindow *window = &query->estimate->windows[position];
    uint64_t last_reached = 0;
    for (uint32_t id = window->first_count; id < window->end_count; id++) {
        const WindowCount *count = profile_window_count(query->profile, id);
        const uint32_t node = query_node_of(query, count->stack, count->context);
        if (!node || count->value == 0 || !query->events[count->event].modelled)
            continue;
        add_cell(sorter, route_to(sorter, count->context, count->event, SERIES_REPLAYED)->entry,
                 (Cell){(double)count->value, node, {.window = position}});
        const uint64_t reached = (uint64_t)count->context << 32 | node;
        if (reached != last_reached)
            add_cell(sorter, route_to(sorter, count->context, 0, SERIES_REACHED)->entry,
                     (Cell){1, node, {0}});
        last_reached = reached;
    }
}

Partition *partition_for(Query *query, unsigned groupings)
{
    for (guint i = 0; i < query->partitions->len; i++) {
        Partition *known = query->partitions->pdata[i];
        if (known->groupings == groupings)
            return known;
    }
    Partition *partition = g_new0(Partition, 1);
    partition->groupings = groupings;
    row_set_init(&partition->series, sizeof(SeriesEntry), offsetof(SeriesEntry, next));
    row_set_init(&partition->recorded, sizeof(Recorded), sizeof(Recorded));
    g_ptr_array_add(query->partitions, partition);
    select_contexts(query, partition);
    if (groupings)
        note_recorded_events(query, partition);

    if (groupings && partition->selection_count == 1) {
        partition->summed = partition_for(query, 0);
        partition->selections[0].first_series = partition->summed->selections[0].first_series;
        return partition;
    }
    partition->summed = partition;
    Sorter sorter = {.query = query, .partition = partition};
    sort_observations(&sorter);
    for (uint32_t position = 0; query->estimate && position < query->estimate->window_count; position++)
        sort_window(&sorter, position);
    for (size_t i = 0; i < LOOK_AHEAD; i++)
        add_cell(&sorter, 0, (Cell){0});
    return partition;
}

void partition_free(Partition *partition)
{
    for (uint32_t position = 1; position < partition->series.count; position++)
        series_deinit(&((SeriesEntry *)row_set_at(&partition->series, position))->series);
    for (uint32_t number = 0; number < partition->selection_count; number++)
        g_clear_pointer(&partition->selections[number].nodes, g_array_unref);
    for (size_t grouping = 0; grouping < GROUPING_COUNT; grouping++)
        g_clear_pointer(&partition->parts[grouping], g_array_unref);
    g_clear_pointer(&partition->reach, g_array_unref);
    row_set_deinit(&partition->series);
    row_set_deinit(&partition->recorded);
    g_free(partition->selections);
    g_free(partition->selection_of_context);
    g_free(partition);
}

const Series *selection_series(const Selection *selection, uint32_t trial, EventId event, SeriesKind kind)
{
    const uint32_t key[] = {selection->number, trial, event, kind};
    const uint32_t position = row_set_find(&selection->partition->summed->series, key);
    if (!position)
        return NULL;
    SeriesEntry *entry = row_set_at(&selection->partition->summed->series, position);
    series_finish(&entry->series);
    return &entry->series;
}

static bool says_where(const SeriesEntry *entry)
{
    return entry->kind == SERIES_OBSERVED || entry->kind == SERIES_REACHED;
}

enum {
    MARK_OWN = 1,
    MARK_CALLER = 2,
};

static ReachedNode reached_node(uint32_t node, uint32_t mark)
{
    return (ReachedNode){node & NODE_MASK, mark & MARK_OWN};
}

/* Callees come after their callers, so one pass backwards marks those. */
static void sweep_for_nodes(const Query *query, const GPtrArray *series, GArray *nodes)
{
    g_autofree uint8_t *marks = g_new0(uint8_t, query->tree.count);
    for (guint i = 0; i < series->len; i++)
        series_mark_nodes(series->pdata[i], marks);
    guint count = 0;
    for (uint32_t node = query->tree.count - 1; node > NODE_ROOT; node--) {
        marks[query->tree.nodes[node].parent] |= marks[node] ? MARK_CALLER : 0;
        count += marks[node] != 0;
    }
    ReachedNode *next = (ReachedNode *)g_array_set_size(nodes, count)->data;
    for (uint32_t node = NODE_ROOT + 1; node < query->tree.count; node++)
        if (marks[node])
            *next++ = reached_node(node, marks[node]);
}

/* For a selection of few cells, whose time must not grow with the tree. */
static void climb_for_nodes(const Query *query, const GPtrArray *series, GArray *nodes)
{
    g_autoptr(GArray) marked = g_array_new(FALSE, FALSE, sizeof(Ranked));
    for (guint i = 0; i < series->len; i++) {
        const Series *sparse = series->pdata[i];
        for (uint32_t cell = 0; cell < sparse->count; cell++) {
            for (uint32_t node = sparse->cells[cell].node; node != NODE_ROOT && !query->marks[node];
                 node = query->tree.nodes[node].parent) {
                query->marks[node] = MARK_CALLER;
                g_array_append_vals(marked, &(Ranked){.key = node}, 1);
            }
            query->marks[sparse->cells[cell].node] = MARK_OWN;
        }
    }
    ranked_sort((Ranked *)marked->data, marked->len);
    g_array_set_size(nodes, marked->len);
    for (guint i = 0; i < marked->len; i++) {
        const uint32_t node = (uint32_t)g_array_index(marked, Ranked, i).key;
        g_array_index(nodes, ReachedNode, i) = reached_node(node, query->marks[node]);
        query->marks[node] = 0;
    }
}

const GArray *selection_nodes(Query *query, Selection *selection)
{
    if (selection->nodes)
        return selection->nodes;
    g_autoptr(GPtrArray) series = g_ptr_array_new();
    uint64_t cells = 0;
    for (uint32_t position = selection->first_series; position;) {
        SeriesEntry *entry = row_set_at(&selection->partition->summed->series, position);
        position = entry->next;
        if (says_where(entry)) {
            g_ptr_array_add(series, &entry->series);
            cells += entry->series.cells ? entry->series.count : query->tree.count;
        }
    }
    selection->nodes = g_array_new(FALSE, FALSE, sizeof(ReachedNode));
    (cells > query->tree.count / SPARSE_FACTOR ? sweep_for_nodes : climb_for_nodes)(query, series,
                                                                                    selection->nodes);
    return selection->nodes;
}

const GArray *partition_reach(Query *query, Partition *partition)
{
    if (partition->reach)
        return partition->reach;
    partition->reach = g_array_new(FALSE, FALSE, sizeof(Ranked));
    for (uint32_t number = 0; number < partition->selection_count; number++) {
        const GArray *nodes = selection_nodes(query, &partition->selections[number]);
        for (guint i = 0; i < nodes->len; i++) {
            const ReachedNode reached = g_array_index(nodes, ReachedNode, i);
            g_array_append_vals(partition->reach, &(Ranked){reached.node, (uint64_t)number * 2 + reached.own},
                                1);
        }
    }
    ranked_sort((Ranked *)partition->reach->data, partition->reach->len);
    return partition->reach;
}

const GArray *partition_parts(Partition *partition, const Partition *coarser, Grouping grouping)
{
    if (partition->parts[grouping])
        return partition->parts[grouping];
    GArray *parts = partition->parts[grouping] = g_array_new(FALSE, FALSE, sizeof(Ranked));
    for (uint32_t number = 0; number < partition->selection_count; number++) {
        const Selection *part = &partition->selections[number];
        if (part->first_series)
            g_array_append_vals(parts, &(Ranked){coarser->selection_of_context[part->context], number}, 1);
    }
    ranked_sort((Ranked *)parts->data, parts->len);
    return parts;
}
