#include "query/reach.h"

#include "query/gather.h"
#include "query/ranking.h"
#include "query/state.h"

enum {
    SPARSE_FACTOR = 64, /* nodes for each cell */
};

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

const GArray *reach_of_selection(Query *query, Selection *selection)
{
    if (selection->nodes)
        return selection->nodes;
    gather_by_node(query, selection);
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

const GArray *reach_of_partition(Query *query, Partition *partition)
{
    if (partition->reach)
        return partition->reach;
    partition->reach = g_array_new(FALSE, FALSE, sizeof(Ranked));
    for (uint32_t number = 0; number < partition->selection_count; number++) {
        const GArray *nodes = reach_of_selection(query, &partition->selections[number]);
        for (guint i = 0; i < nodes->len; i++) {
            const ReachedNode reached = g_array_index(nodes, ReachedNode, i);
            g_array_append_vals(partition->reach, &(Ranked){reached.node, (uint64_t)number * 2 + reached.own},
                                1);
        }
    }
    ranked_sort((Ranked *)partition->reach->data, partition->reach->len);
    return partition->reach;
}

void reach_forget(Selection *selection)
{
    if (!selection->nodes || selection->partition->reach)
        return;
    g_clear_pointer(&selection->nodes, g_array_unref);
    gather_forget(selection);
}
