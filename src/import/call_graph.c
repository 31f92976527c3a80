#include "import/call_graph.h"

#include "profile/limits.h"

enum {
    /* A part of the total below which a cost is not worth spreading over several paths. */
    FINEST_SHARE = 8192,
    /* The limit on paths, which could otherwise grow with the square of the file. */
    FREE_PATHS = 1 << 22,
    PATHS_PER_COST = 32,
};

/* A line's own cost, or a call. Its costs are kept apart, event by event. */
typedef struct {
    uint32_t from, to; /* nodes; `to` is 0 for a line's own cost */
    LocationId location;
} Item;

typedef struct {
    uint32_t item;
    uint64_t cost;
} Cost;

typedef struct {
    StackId callers;
    uint64_t cost, left;
} Path;

/* A function. */
typedef struct {
    uint32_t first_cost, end_cost; /* for the event at hand */
    uint32_t rank;                 /* callees come before their callers; 0 until visited */
    uint32_t depth;
    uint64_t called; /* by the file's account */
    uint64_t spent;  /* by its lines and calls */
    bool has_callers;
    GArray *paths; /* of Path */
} Node;

struct CallGraph {
    Profile *profile;
    RowSet functions; /* of FunctionId; their positions are the nodes */
    RowSet items;
    GPtrArray *costs; /* for each event, an array of Cost */
    int64_t paths_left;
};

/* The work for one event. */
typedef struct {
    CallGraph *graph;
    Node *nodes;
    uint32_t *spenders, spender_count; /* the nodes that have a cost of it */
    uint32_t *order, ordered;
    Cost *costs; /* by node */
    uint64_t finest;
    Observation observation;
} Flow;

CallGraph *call_graph_new(Profile *profile)
{
    CallGraph *graph = g_new0(CallGraph, 1);
    graph->profile = profile;
    row_set_init(&graph->functions, sizeof(FunctionId), sizeof(FunctionId));
    row_set_init(&graph->items, sizeof(Item), sizeof(Item));
    graph->costs = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    return graph;
}

void call_graph_free(CallGraph *graph)
{
    row_set_deinit(&graph->functions);
    row_set_deinit(&graph->items);
    g_ptr_array_unref(graph->costs);
    g_free(graph);
}

void call_graph_add(CallGraph *graph, LocationId location, FunctionId callee, const uint64_t *costs,
                    size_t count)
{
    const FunctionId function = profile_outer_function(graph->profile, location);
    Item item = {.from = row_set_add(&graph->functions, &function), .location = location};
    item.to = callee ? row_set_add(&graph->functions, &callee) : 0;
    const uint32_t id = row_set_add(&graph->items, &item);
    while (graph->costs->len < count)
        g_ptr_array_add(graph->costs, g_array_new(FALSE, FALSE, sizeof(Cost)));
    for (size_t event = 0; event < count; event++) {
        GArray *list = graph->costs->pdata[event];
        if (list->len > 0 && g_array_index(list, Cost, list->len - 1).item == id)
            g_array_index(list, Cost, list->len - 1).cost += costs[event];
        else if (costs[event] > 0)
            g_array_append_vals(list, &(Cost){id, costs[event]}, 1);
    }
}

static const Item *item_of(const Flow *flow, const Cost *cost)
{
    return row_set_at(&flow->graph->items, cost->item);
}

static void group_by_node(Flow *flow, const GArray *list)
{
    const Cost *costs = (const void *)list->data;
    for (guint i = 0; i < list->len; i++) {
        const Item *item = item_of(flow, &costs[i]);
        if (flow->nodes[item->from].end_cost++ == 0)
            flow->spenders[flow->spender_count++] = item->from;
        flow->nodes[item->to].has_callers |= item->to != item->from;
        flow->finest += item->to ? 0 : costs[i].cost;
    }
    flow->finest = flow->finest / FINEST_SHARE + 1;
    for (uint32_t i = 0, next = 0; i < flow->spender_count; i++) {
        Node *node = &flow->nodes[flow->spenders[i]];
        node->first_cost = next;
        next += node->end_cost;
        node->end_cost = node->first_cost;
    }
    for (guint i = 0; i < list->len; i++)
        flow->costs[flow->nodes[item_of(flow, &costs[i])->from].end_cost++] = costs[i];
}

/* Orders the functions below this one, dropping the calls that close a cycle. False if it is too deep. */
static bool visit(Flow *flow, uint32_t id, uint32_t depth)
{
    Node *node = &flow->nodes[id];
    if (depth > PROFILE_MAX_DEPTH)
        return false;
    node->depth = 1;
    for (uint32_t i = node->first_cost; i < node->end_cost; i++) {
        const uint32_t to = item_of(flow, &flow->costs[i])->to;
        Node *callee = &flow->nodes[to];
        if (to && !callee->depth && !visit(flow, to, depth + 1))
            return false;
        if (to && !callee->rank) {
            flow->costs[i].cost = 0;
        } else if (to) {
            callee->called += flow->costs[i].cost;
            node->depth = MAX(node->depth, callee->depth + 1);
        }
    }
    flow->order[flow->ordered++] = id;
    node->rank = flow->ordered;
    return node->depth <= PROFILE_MAX_DEPTH;
}

static bool order_nodes(Flow *flow)
{
    for (int roots_only = 1; roots_only >= 0; roots_only--)
        for (const uint32_t *id = flow->spenders; id < flow->spenders + flow->spender_count; id++)
            if (!flow->nodes[*id].depth && !(roots_only && flow->nodes[*id].has_callers) &&
                !visit(flow, *id, 1))
                return false;
    return true;
}

static uint64_t share(uint64_t amount, uint64_t part, uint64_t whole)
{
    return part >= whole ? amount : (uint64_t)((unsigned __int128)amount * part / whole);
}

/* Makes the calls to each function add up to what it spent, which they do already unless there is recursion.
 */
static void balance_calls(Flow *flow)
{
    for (uint32_t rank = 0; rank < flow->ordered; rank++) {
        Node *node = &flow->nodes[flow->order[rank]];
        for (Cost *cost = flow->costs + node->first_cost; cost < flow->costs + node->end_cost; cost++) {
            const uint32_t to = item_of(flow, cost)->to;
            if (to && cost->cost > 0) {
                Node *callee = &flow->nodes[to];
                const uint64_t recorded = cost->cost;
                cost->cost = share(callee->spent, recorded, callee->called);
                callee->spent -= cost->cost;
                callee->called -= recorded;
            }
            node->spent += cost->cost;
        }
    }
}

static void add_path(Flow *flow, Node *node, StackId callers, uint64_t cost)
{
    if (!node->paths)
        node->paths = g_array_new(FALSE, FALSE, sizeof(Path));
    g_array_append_vals(node->paths, &(Path){callers, cost, cost}, 1);
    flow->graph->paths_left--;
}

static void spend(Flow *flow, Cost *cost, Path *path, uint64_t amount)
{
    if (amount == 0)
        return;
    const Item *item = item_of(flow, cost);
    const StackId stack = profile_put_stack(flow->graph->profile, &(Stack){path->callers, item->location});
    cost->cost -= amount;
    path->left -= MIN(amount, path->left);
    if (item->to) {
        add_path(flow, &flow->nodes[item->to], stack, amount);
    } else {
        flow->observation.stack = stack;
        flow->observation.value = amount;
        profile_put_observation(flow->graph->profile, &flow->observation);
    }
}

/* Large costs go to each large path in proportion. What remains fills the paths one after another. */
static void spread(Flow *flow, Node *node)
{
    if (!node->paths)
        add_path(flow, node, 0, node->spent);
    Path *paths = (void *)node->paths->data, *last = paths + node->paths->len - 1;
    Cost *first = flow->costs + node->first_cost, *end = flow->costs + node->end_cost;
    uint64_t whole = 0;
    for (const Path *path = paths; path <= last; path++)
        whole += path->cost;
    for (Cost *cost = first; cost < end && paths < last; cost++) {
        const uint64_t amount = cost->cost;
        for (Path *path = paths; path <= last && amount >= flow->finest; path++)
            if (path->cost >= flow->finest && share(amount, path->cost, whole) >= flow->finest)
                spend(flow, cost, path, MIN(cost->cost, share(amount, path->cost, whole)));
    }
    Path *path = paths;
    for (Cost *cost = first; cost < end; cost++) {
        while (cost->cost > 0) {
            path += path < last && path->left == 0;
            spend(flow, cost, path, path < last ? MIN(cost->cost, path->left) : cost->cost);
        }
    }
}

/* Takes and leaves the nodes as zeros, and touches only those that the event reaches. */
static bool observe_event(CallGraph *graph, Node *nodes, const GArray *list, Observation observation,
                          GError **error)
{
    g_autofree uint32_t *spenders = g_new(uint32_t, list->len),
                        *order = g_new(uint32_t, 2 * (size_t)list->len);
    g_autofree Cost *costs = g_new(Cost, list->len);
    Flow flow = {.graph = graph,
                 .nodes = nodes,
                 .spenders = spenders,
                 .order = order,
                 .costs = costs,
                 .observation = observation};
    group_by_node(&flow, list);
    if (!order_nodes(&flow))
        return error_fail(error, "calls nest more than %d deep, which is the limit", PROFILE_MAX_DEPTH);
    balance_calls(&flow);
    while (flow.ordered-- > 0) {
        Node *node = &nodes[order[flow.ordered]];
        if (graph->paths_left >= 0)
            spread(&flow, node);
        g_clear_pointer(&node->paths, g_array_unref);
        *node = (Node){0};
    }
    return graph->paths_left >= 0 ||
           error_fail(error, "its calls make more than %d paths for each cost, which is the limit",
                      PATHS_PER_COST);
}

bool call_graph_observe(CallGraph *graph, const EventId *events, ContextId context, GError **error)
{
    g_autofree Node *nodes = g_new0(Node, graph->functions.count);
    graph->paths_left = FREE_PATHS;
    for (guint i = 0; i < graph->costs->len; i++)
        graph->paths_left += (int64_t)((const GArray *)graph->costs->pdata[i])->len * PATHS_PER_COST;
    for (guint i = 0; i < graph->costs->len; i++) {
        const GArray *list = graph->costs->pdata[i];
        const Observation observation = {.context = context, .event = (uint16_t)events[i]};
        if (list->len > 0 && !observe_event(graph, nodes, list, observation, error))
            return false;
    }
    return true;
}
