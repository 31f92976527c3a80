#include "query/rows.h"

#include "base/memory.h"
#include "base/sorted.h"
#include "query/keys.h"
#include "query/labels.h"
#include "query/ranking.h"
#include "query/reach.h"
#include "query/state.h"

enum {
    MANY_ROWS = 1000
};
#define LOOK_AHEAD ((size_t)12)

static Rows list_rows(Query *query, const Row *rows, size_t count)
{
    const Row **list = query_allocate_for_rows(query, count, sizeof(const Row *));
    for (size_t i = 0; i < count; i++)
        list[i] = &rows[i];
    return (Rows){list, count};
}

/* A row for each id among the candidates, in the order of the ids, with room for its members. Each id's mark
 * is left at its row's position. */
static Row *make_rows(Query *query, const Candidate *candidates, size_t count, size_t *row_count)
{
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(Ranked));
    for (size_t i = 0; i < count; i++)
        if (query->marks[candidates[i].id]++ == 0)
            g_array_append_vals(ids, &(Ranked){.key = candidates[i].id}, 1);
    ranked_sort((Ranked *)ids->data, ids->len);

    Row *rows = query_allocate_for_rows(query, ids->len, sizeof(Row));
    const Member *members = query_allocate_for_rows(query, count, sizeof(Member));
    for (uint32_t i = 0; i < ids->len; i++) {
        const uint32_t id = (uint32_t)g_array_index(ids, Ranked, i).key;
        rows[i] = (Row){.members = members, .member_count = query->marks[id], .position = i, .key.id = id};
        members += rows[i].member_count;
        query->marks[id] = i;
    }
    *row_count = ids->len;
    return rows;
}

typedef struct {
    uint32_t next_member;
    uint32_t counted_end : 30; /* of the nodes in its total so far */
    bool any_own : 1;
    bool ever_called : 1; /* and not only inlined */
} Hand;

/* Deals the candidates out to a row for each id, and leaves that id in the row's key. Siblings are only for
 * rows that will have one selection. */
static Row *deal_members(Query *query, const Candidate *candidates, size_t count, bool as_siblings,
                         size_t *row_count)
{
    Row *rows = make_rows(query, candidates, count, row_count);
    Member *members = (Member *)rows[0].members;
    g_autofree Hand *hands = g_new(Hand, *row_count);
    for (size_t i = 0; i < *row_count; i++)
        hands[i] = (Hand){.next_member = (uint32_t)(rows[i].members - members)};
    Siblings *siblings =
        as_siblings && *row_count > MANY_ROWS ? siblings_new((uint32_t)*row_count, count) : NULL;
    if (siblings)
        g_ptr_array_add(query->siblings, siblings);

    for (size_t i = 0; i < count; i++) {
        if (i + 3 * LOOK_AHEAD < count) {
            __builtin_prefetch(&query->marks[candidates[i + 3 * LOOK_AHEAD].id]);
            __builtin_prefetch(&hands[query->marks[candidates[i + 2 * LOOK_AHEAD].id]], 1);
            __builtin_prefetch(&members[hands[query->marks[candidates[i + LOOK_AHEAD].id]].next_member], 1);
        }
        const Member member = candidates[i].member;
        const uint32_t position = query->marks[candidates[i].id];
        Hand *hand = &hands[position];
        members[hand->next_member++] = member;
        hand->ever_called |= !member.inlined;
        hand->any_own |= member.own;
        const bool outermost = member.node >= hand->counted_end;
        if (outermost)
            hand->counted_end = query->tree.end[member.node] & NODE_MASK;
        if (siblings)
            siblings->nodes[i] = (SiblingNode){member.node, position & NODE_MASK, member.own, outermost};
    }
    for (size_t i = 0; i < *row_count; i++) {
        query->marks[rows[i].key.id] = 0;
        rows[i].siblings = siblings;
        rows[i].only_calls = !hands[i].any_own;
        rows[i].key.inlined = !hands[i].ever_called;
    }
    return rows;
}

Rows rows_from_candidates(Query *query, Selection *selection, Grouping grouping, const Candidate *candidates,
                          size_t count)
{
    size_t row_count;
    Row *rows = deal_members(query, candidates, count, true, &row_count);
    for (size_t i = 0; i < row_count; i++) {
        const bool inlined = rows[i].key.inlined;
        rows[i].selection = selection;
        rows[i].key = labels_describe(query, grouping, rows[i].key.id);
        rows[i].key.inlined = inlined;
    }
    return list_rows(query, rows, row_count);
}

static Member member_at(uint32_t node, uint32_t cursor, bool own)
{
    return (Member){node, cursor & NODE_MASK, own, false};
}

static uint32_t id_at(const Query *query, uint32_t node, Grouping grouping)
{
    const FrameNode *at = &query->tree.nodes[node];
    switch (grouping) {
    case BY_MODULE:
        return profile_location(query->profile, at->location)->module;
    case BY_LOOP:
        return profile_location(query->profile, at->location)->loop;
    case BY_STACK:
        return node;
    case BY_LINE:
        return at->frame;
    case BY_INSTRUCTION:
        return at->location;
    default:
        return profile_frame(query->profile, at->frame)->function;
    }
}

/* Whatever is in a loop also counts in the totals of the loops around it. */
static void add_outer_loops(const Query *query, GArray *candidates)
{
    g_autoptr(GArray) widened = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (guint i = 0; i < candidates->len; i++) {
        Candidate candidate = g_array_index(candidates, Candidate, i);
        for (int depth = 0; depth == 0 || (candidate.id && depth < NESTING_DEPTH_LIMIT); depth++) {
            g_array_append_val(widened, candidate);
            candidate.id = profile_loop(query->profile, candidate.id)->outer;
            candidate.member.own = false;
        }
    }
    g_array_append_vals(g_array_set_size(candidates, 0), widened->data, widened->len);
}

static void list_own_nodes(Query *query, const Row *row, GArray *candidates)
{
    const GArray *nodes = row->members ? NULL : reach_of_selection(query, row->selection);
    memory_to_fill(g_array_set_size(candidates, nodes ? nodes->len : row->member_count)->data);
    for (guint i = 0; i < candidates->len; i++) {
        const ReachedNode at = nodes ? g_array_index(nodes, ReachedNode, i)
                                     : (ReachedNode){row->members[i].node & NODE_MASK, row->members[i].own};
        g_array_index(candidates, Candidate, i).member = member_at(at.node, at.node, at.own);
    }
}

static void list_callers(const Query *query, const Row *row, GArray *candidates)
{
    for (uint32_t i = 0; i < row->member_count; i++) {
        const Member *member = &row->members[i];
        const uint32_t caller = query->tree.nodes[member->cursor].parent;
        if (caller != NODE_ROOT)
            g_array_append_vals(candidates, &(Candidate){member_at(member->node, caller, member->own), 0}, 1);
    }
}

/* The position of the first node that is at least `wanted`. */
static size_t first_node(const GArray *nodes, size_t from, uint32_t wanted)
{
    for (size_t end = nodes->len; from < end;) {
        const size_t middle = from + (end - from) / 2;
        if (g_array_index(nodes, ReachedNode, middle).node < wanted)
            from = middle + 1;
        else
            end = middle;
    }
    return from;
}

static size_t first_ranked(const GArray *items, uint32_t key)
{
    return key ? count_up_to(items->data, items->len, sizeof(Ranked), key - 1) : 0;
}

static void list_callees(Query *query, const Row *row, GArray *candidates)
{
    const GArray *nodes = reach_of_selection(query, row->selection);
    const uint32_t *end = query->tree.end;
    g_autoptr(GArray) callees = g_array_new(FALSE, FALSE, sizeof(Ranked));
    for (uint32_t i = 0; i < (row->members ? row->member_count : 1); i++) {
        const uint32_t node = row->members ? row->members[i].node : NODE_ROOT;
        for (size_t at = first_node(nodes, 0, node + 1); at < nodes->len;) {
            const uint32_t callee = g_array_index(nodes, ReachedNode, at).node;
            if (callee >= end[node])
                break;
            g_array_append_vals(callees, &(Ranked){callee, g_array_index(nodes, ReachedNode, at).own}, 1);
            at = end[callee] == callee + 1 ? at + 1 : first_node(nodes, at, end[callee]);
        }
    }
    ranked_sort((Ranked *)callees->data, callees->len);
    g_array_set_size(candidates, callees->len);
    for (guint i = 0; i < callees->len; i++) {
        const uint32_t callee = (uint32_t)g_array_index(callees, Ranked, i).key;
        g_array_index(candidates, Candidate, i).member =
            member_at(callee, callee, g_array_index(callees, Ranked, i).value);
    }
}

static Rows children_by_code(Query *query, const Row *row, Grouping grouping)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    if (grouping == BY_CALLEE)
        list_callees(query, row, candidates);
    else if (grouping == BY_CALLER && row->members)
        list_callers(query, row, candidates);
    else
        list_own_nodes(query, row, candidates);

    const uint32_t *representative = keys_representatives(query, grouping);
    const uint32_t end = keys_end(query, grouping);
    for (guint i = 0; i < candidates->len; i++) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        const uint32_t id = id_at(query, candidate->member.cursor, grouping);
        /* A location may have been given a loop since the query was made. */
        candidate->id = id < end ? id : 0;
        candidate->member.inlined =
            grouping != BY_LOOP && grouping != BY_MODULE &&
            profile_frame(query->profile, query->tree.nodes[candidate->member.cursor].frame)->inlined_into;
    }
    /* A loop of its own, so that the cache misses of each overlap. */
    for (guint i = 0; i < candidates->len; i++)
        g_array_index(candidates, Candidate, i).id =
            representative[g_array_index(candidates, Candidate, i).id];
    if (grouping == BY_LOOP)
        add_outer_loops(query, candidates);
    return rows_from_candidates(query, row->selection, grouping, (Candidate *)candidates->data,
                                candidates->len);
}

static bool is_part_of(const Selection *part, const Selection *whole)
{
    return whole->partition->selection_of_context[part->context] == whole->number;
}

/* A row for each part of the selection that reaches any of the row's nodes. */
static void split_members(Query *query, const Row *row, Partition *partition, GArray *rows)
{
    const GArray *reach = reach_of_partition(query, partition);
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (uint32_t i = 0; i < row->member_count; i++) {
        Member member = row->members[i];
        for (size_t at = first_ranked(reach, member.node);
             at < reach->len && g_array_index(reach, Ranked, at).key == member.node; at++) {
            const uint64_t reached = g_array_index(reach, Ranked, at).value;
            const Selection *part = &partition->selections[reached / 2];
            member.own = row->members[i].own && reached % 2;
            if (is_part_of(part, row->selection))
                g_array_append_vals(candidates, &(Candidate){member, part->number}, 1);
        }
    }
    size_t count;
    Row *dealt = deal_members(query, (Candidate *)candidates->data, candidates->len, false, &count);
    for (size_t i = 0; i < count; i++)
        dealt[i].selection = &partition->selections[dealt[i].key.id];
    g_array_append_vals(rows, dealt, (guint)count);
}

static void split_selection(const Row *row, Partition *partition, Grouping grouping, GArray *rows)
{
    if (partition == row->selection->partition) {
        g_array_append_vals(rows, &(Row){.selection = row->selection}, 1);
        return;
    }
    const GArray *parts = partition_parts(partition, row->selection->partition, grouping);
    const uint32_t whole = row->selection->number;
    for (size_t at = first_ranked(parts, whole);
         at < parts->len && g_array_index(parts, Ranked, at).key == whole; at++)
        g_array_append_vals(
            rows, &(Row){.selection = &partition->selections[g_array_index(parts, Ranked, at).value]}, 1);
}

/* Gives the tasks around each task a row too, and leaves each task's position plus 1 in its mark. */
static void add_outer_tasks(Query *query, GArray *rows)
{
    for (guint i = 0; i < rows->len; i++)
        query->marks[g_array_index(rows, Row, i).key.id] = i + 1;
    for (guint i = 0; i < rows->len; i++) {
        const TaskId outer = profile_task(query->profile, g_array_index(rows, Row, i).key.id)->outer;
        if (outer && !query->marks[outer]) {
            g_array_append_vals(rows, &(Row){.key = labels_describe(query, BY_TASK, outer)}, 1);
            query->marks[outer] = rows->len;
        }
    }
}

static bool nests_too_deep(const Profile *profile, TaskId task)
{
    for (int depth = 0; task && depth < NESTING_DEPTH_LIMIT; depth++)
        task = profile_task(profile, task)->outer;
    return task != 0;
}

static void link_inner_tasks(const Query *query, Row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const TaskId outer = profile_task(query->profile, rows[i].key.id)->outer;
        if (outer && !nests_too_deep(query->profile, outer)) {
            Row *around = &rows[query->marks[outer] - 1];
            rows[i].next_inner = around->first_inner;
            around->first_inner = &rows[i];
        }
    }
    for (size_t i = 0; i < count; i++)
        query->marks[rows[i].key.id] = 0;
}

static Rows children_by_context(Query *query, const Row *row, Grouping grouping)
{
    Partition *partition = partition_for(query, row->selection->partition->groupings | 1U << grouping);
    GArray *found = g_array_new(FALSE, FALSE, sizeof(Row));
    if (row->members)
        split_members(query, row, partition, found);
    else
        split_selection(row, partition, grouping, found);
    for (guint i = 0; i < found->len; i++) {
        Row *child = &g_array_index(found, Row, i);
        child->key =
            labels_describe(query, grouping, keys_of_context(query, child->selection->context, grouping));
    }
    if (grouping == BY_TASK)
        add_outer_tasks(query, found);

    const size_t count = found->len;
    Row *rows = (Row *)g_array_free(found, FALSE);
    g_ptr_array_add(query->row_memory, rows);
    if (grouping == BY_TASK)
        link_inner_tasks(query, rows, count);
    return list_rows(query, rows, count);
}

Rows query_children(Query *query, const Row *row, Grouping grouping)
{
    Family family = {.parent = row, .grouping = grouping};
    const uint32_t known = row_set_find(&query->families, &family);
    if (known)
        return ((const Family *)row_set_at(&query->families, known))->children;
    if (row->selection && grouping_is_of_contexts(grouping))
        family.children = children_by_context(query, row, grouping);
    else if (row->selection)
        family.children = children_by_code(query, row, grouping);
    row_set_add(&query->families, &family);
    return family.children;
}

QueryMark query_mark(const Query *query)
{
    return (QueryMark){query->row_memory->len, query->siblings->len, query->families.count,
                       query->measures->count};
}

void query_forget_since(Query *query, QueryMark mark, const Row *row)
{
    g_ptr_array_set_size(query->row_memory, (gint)mark.blocks);
    g_ptr_array_set_size(query->siblings, (gint)mark.siblings);
    row_set_truncate(&query->families, mark.families);
    row_set_truncate(query->measures, mark.measures);
    if (row && row->selection && !row->members)
        reach_forget(row->selection);
}

const Row *query_function_row(Query *query, FunctionId function)
{
    const Rows functions = query_children(query, &query->root, BY_FUNCTION);
    if (function >= query->table_end[TABLE_FUNCTIONS])
        return NULL;
    const FunctionId wanted = keys_representatives(query, BY_FUNCTION)[function];
    for (size_t i = 0; i < functions.count; i++)
        if (functions.rows[i]->key.id == wanted)
            return functions.rows[i];
    return NULL;
}

const Row *rows_join(Query *query, const Row *const *rows, size_t count)
{
    if (count == 1)
        return rows[0];
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(Ranked));
    for (size_t i = 0; i < count; i++)
        for (const Member *member = rows[i]->members; member < rows[i]->members + rows[i]->member_count;
             member++)
            g_array_append_vals(order, &(Ranked){member->node, (uintptr_t)member}, 1);
    ranked_sort((Ranked *)order->data, order->len);
    Member *members = query_allocate_for_rows(query, order->len, sizeof(Member));
    for (guint i = 0; i < order->len; i++)
        members[i] = *(const Member *)g_array_index(order, Ranked, i).value;
    Row *joined = query_allocate_for_rows(query, 1, sizeof(Row));
    *joined = (Row){
        .key = rows[0]->key, .selection = rows[0]->selection, .members = members, .member_count = order->len};
    return joined;
}
