#include "query/gather.h"

#include "base/memory.h"
#include "query/state.h"

#define VARIANCE_LIMIT 1e30 /* sums of these still fit a float */

enum {
    ROUTE_COUNT = 1024,
    LOOK_AHEAD = 32,
    /* Nodes for each cell, below which a series has a place for every node. A split may have many series. */
    DENSE_FACTOR = 16,
    SPLIT_DENSE_FACTOR = 4,
};

typedef enum {
    GATHER_TOTALS = 1,
    GATHER_CELLS = 2,
    GATHER_BOTH = GATHER_TOTALS | GATHER_CELLS,
} Gathering;

/* Where the records of one context and event go. */
typedef struct {
    ContextId context;
    EventId event;
    uint32_t kind;
    uint32_t entry;
    double scale;
} Route;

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
} Gatherer;

static Route find_route(const Gatherer *gatherer, ContextId context, EventId event, SeriesKind kind)
{
    const Query *query = gatherer->query;
    Partition *partition = gatherer->partition;
    const RunId run = profile_context_run(query->profile, context);
    Selection *selection = &partition->selections[partition->selection_of_context[context]];
    const SeriesEntry entry = {
        .selection = selection->number,
        .trial = query->trial_of_run[run],
        .event = event,
        .kind = kind,
        .next = selection->first_series,
        .series = {.node_count = query->tree.count,
                   .dense_from = query->tree.count / (partition->groupings ? 1 : DENSE_FACTOR),
                   .estimate = kind == SERIES_REPLAYED ? query->estimate : NULL,
                   .grains = query->events[event].grains},
    };
    const uint32_t known = partition->series.count, position = row_set_add(&partition->series, &entry);
    if (position == known)
        selection->first_series = position;
    const Scaling *scaling = query->events[event].multiplexed ? trials_scaling(query, run, event) : NULL;
    return (Route){context, event, kind, position, scaling && !isnan(scaling->scale) ? scaling->scale : 1};
}

static inline const Route *route_to(Gatherer *gatherer, ContextId context, EventId event, SeriesKind kind)
{
    Route *route = &gatherer->routes[(context * 131 + event * 8 + kind) % ROUTE_COUNT];
    if (route->context != context || route->event != event || route->kind != kind)
        *route = find_route(gatherer, context, event, kind);
    return route;
}

static inline SeriesEntry *entry_at(const Partition *partition, uint32_t position)
{
    return (SeriesEntry *)partition->series.rows + position;
}

/* Adds the oldest waiting cell to its series, and puts this one in its place. Entry 0 stands for none. */
static inline void queue_cell(Gatherer *gatherer, uint32_t entry, Cell cell)
{
    Waiting *waiting = &gatherer->waiting[gatherer->added++ % LOOK_AHEAD];
    if (waiting->entry)
        series_add(&entry_at(gatherer->partition, waiting->entry)->series, waiting->cell);
    *waiting = (Waiting){cell, entry};
    const Sum *dense = entry_at(gatherer->partition, entry)->series.dense;
    if (dense)
        __builtin_prefetch(&dense[cell.node], 1);
}

static void drain_queue(Gatherer *gatherer)
{
    for (size_t i = 0; i < LOOK_AHEAD; i++)
        queue_cell(gatherer, 0, (Cell){0});
}

static inline void add_cell(Gatherer *gatherer, Gathering what, uint32_t position, Cell cell)
{
    SeriesEntry *entry = entry_at(gatherer->partition, position);
    if (what & GATHER_TOTALS) {
        sum_add(&entry->total, series_weigh(&entry->series, cell));
        entry->cell_count++;
    }
    if (what & GATHER_CELLS)
        queue_cell(gatherer, position, cell);
}

G_ALWAYS_INLINE static inline void add_observation(Gatherer *gatherer, Gathering what,
                                                   const Observation *seen)
{
    const Query *query = gatherer->query;
    if (seen->value == 0 || !query_counts(query, seen))
        return;
    const uint32_t node = what & GATHER_CELLS ? query->tree.node_of_stack[seen->stack] : 0;
    const Route *route = route_to(gatherer, seen->context, seen->event, SERIES_OBSERVED);
    const double value = (double)seen->value * route->scale;
    const double variance = seen->samples ? MIN(value * value / seen->samples, VARIANCE_LIMIT) : 0;
    add_cell(gatherer, what, route->entry, (Cell){value, node, {(float)variance}});
    if (!query->estimate || seen->event != query->time_event)
        return;
    const Coverage coverage = query_coverage(query, seen);
    add_cell(gatherer, what, route_to(gatherer, seen->context, 0, SERIES_COVERAGE)->entry,
             (Cell){coverage == COVERAGE_RUN ? value : -value, node, {0}});
    if (coverage == COVERAGE_LEFT_OUT ||
        (query->leaves_out && profile_context(query->profile, seen->context)->in_kernel))
        add_cell(gatherer, what,
                 route_to(gatherer, seen->context, 0,
                          coverage == COVERAGE_LEFT_OUT ? SERIES_LEFT_OUT : SERIES_KERNEL)
                     ->entry,
                 (Cell){value, node, {0}});
}

static inline void prefetch_node(const Query *query, StackId stack)
{
    if (stack < query->tree.stack_count)
        __builtin_prefetch(&query->tree.node_of_stack[stack]);
}

static void add_observations(Gatherer *gatherer)
{
    const Query *query = gatherer->query;
    const Observation *seen = profile_observation(query->profile, 1),
                      *end = profile_observation(query->profile, query_observation_end(query));
    for (; gatherer->partition->groupings && seen < end; seen++)
        add_observation(gatherer, GATHER_TOTALS, seen);
    for (; seen < end; seen++) {
        if (end - seen > LOOK_AHEAD)
            prefetch_node(query, seen[LOOK_AHEAD].stack);
        add_observation(gatherer, GATHER_CELLS, seen);
    }
}

static void add_window(Gatherer *gatherer, uint32_t position)
{
    const Query *query = gatherer->query;
    const WeightedWindow *window = &query->estimate->windows[position];
    uint64_t last_reached = 0;
    for (uint32_t id = window->first_count; id < window->end_count; id++)
        prefetch_node(query, profile_window_count(query->profile, id)->stack);
    for (uint32_t id = window->first_count; id < window->end_count; id++) {
        const WindowCount *count = profile_window_count(query->profile, id);
        if (!query_reaches(query, count->stack, count->context) || count->value == 0 ||
            !query->events[count->event].modelled)
            continue;
        const uint32_t node = query->tree.node_of_stack[count->stack];
        add_cell(gatherer, GATHER_BOTH,
                 route_to(gatherer, count->context, count->event, SERIES_REPLAYED)->entry,
                 (Cell){(double)count->value, node, {.window = position}});
        const uint64_t reached = (uint64_t)count->context << 32 | node;
        if (reached != last_reached)
            add_cell(gatherer, GATHER_BOTH, route_to(gatherer, count->context, 0, SERIES_REACHED)->entry,
                     (Cell){1, node, {0}});
        last_reached = reached;
    }
}

static bool is_of_observations(const SeriesEntry *entry)
{
    return entry->kind != SERIES_REPLAYED && entry->kind != SERIES_REACHED;
}

void gather_partition(Query *query, Partition *partition)
{
    Gatherer gatherer = {.query = query, .partition = partition};
    add_observations(&gatherer);
    for (uint32_t position = 0; query->estimate && position < query->estimate->window_count; position++)
        add_window(&gatherer, position);
    drain_queue(&gatherer);
    for (uint32_t at = 1; !partition->groupings && at < partition->series.count; at++) {
        SeriesEntry *entry = entry_at(partition, at);
        if (is_of_observations(entry)) {
            series_finish(&entry->series);
            entry->total = entry->series.before[entry->series.count];
        }
    }
}

static Selection *selection_of(const Query *query, const Partition *partition, const Observation *seen)
{
    const bool known = seen->context < query->table_end[TABLE_CONTEXTS];
    return &partition->selections[known ? partition->selection_of_context[seen->context] : 0];
}

/* So that each selection need not go through those of the others. */
static void file_observations(const Query *query, Partition *partition)
{
    const uint32_t end = query_observation_end(query);
    Selection *const first = partition->selections, *const last = first + partition->selection_count;
    for (Selection *selection = first; selection < last; selection++)
        selection->filed_end = 0;
    for (uint32_t id = 1; id < end; id++)
        selection_of(query, partition, profile_observation(query->profile, id))->filed_end++;
    uint32_t filed = 0;
    for (Selection *selection = first; selection < last; selection++) {
        selection->first_filed = filed;
        filed += selection->filed_end;
        selection->filed_end = selection->first_filed;
    }
    partition->observations = memory_with_huge_pages(g_renew(uint32_t, partition->observations, end));
    partition->coarsenings = query->profile->coarsenings;
    for (uint32_t id = 1; id < end; id++)
        partition->observations[selection_of(query, partition, profile_observation(query->profile, id))
                                    ->filed_end++] = id;
}

static bool is_gathered_at_once(const Selection *selection)
{
    return selection->partition->summed->groupings == 0;
}

void gather_by_node(Query *query, const Selection *selection)
{
    Partition *partition = selection->partition;
    if (is_gathered_at_once(selection))
        return;
    if (!partition->observations || partition->coarsenings != query->profile->coarsenings)
        file_observations(query, partition);
    for (uint32_t at = selection->first_series; at; at = entry_at(partition, at)->next) {
        SeriesEntry *entry = entry_at(partition, at);
        /* Dense series are quicker, but too large where all selections are needed at once. */
        entry->series.dense_from = query->tree.count / (partition->reach ? 1 : SPLIT_DENSE_FACTOR);
        if (is_of_observations(entry))
            series_reserve(&entry->series, entry->cell_count);
    }
    Gatherer gatherer = {.query = query, .partition = partition};
    const Observation *all = profile_observation(query->profile, 0);
    const uint32_t *end = partition->observations + selection->filed_end;
    for (const uint32_t *id = partition->observations + selection->first_filed; id < end; id++) {
        if (end - id > LOOK_AHEAD) {
            __builtin_prefetch(&all[id[LOOK_AHEAD]]);
            prefetch_node(query, all[id[LOOK_AHEAD / 2]].stack);
        }
        add_observation(&gatherer, GATHER_CELLS, &all[*id]);
    }
    drain_queue(&gatherer);
}

void gather_forget(const Selection *selection)
{
    const Partition *partition = selection->partition;
    for (uint32_t at = is_gathered_at_once(selection) ? 0 : selection->first_series; at;
         at = entry_at(partition, at)->next)
        if (is_of_observations(entry_at(partition, at)))
            series_clear(&entry_at(partition, at)->series);
}
