#include "query/focus.h"

#include "query/keys.h"
#include "query/state.h"

static bool in_task(const Profile *profile, TaskId task, TaskId outer)
{
    while (task > outer)
        task = profile_task(profile, task)->outer;
    return task == outer;
}

static bool shares_row(Query *query, Grouping grouping, uint32_t id, uint32_t wanted)
{
    if (wanted == 0)
        return true;
    const uint32_t *representative = keys_representatives(query, grouping);
    return representative[id] == representative[wanted];
}

static void select_contexts(Query *query)
{
    const Scope *scope = &query->scope;
    query->context_in_scope = query_allocate(query, query->table_end[TABLE_CONTEXTS], sizeof(bool));
    for (ContextId id = 1; id < query->table_end[TABLE_CONTEXTS]; id++) {
        const Context *context = profile_context(query->profile, id);
        query->context_in_scope[id] = shares_row(query, BY_THREAD, context->thread, scope->thread) &&
                                      shares_row(query, BY_PROCESS, context->thread, scope->process_of) &&
                                      shares_row(query, BY_OBJECT, context->object, scope->object) &&
                                      (!scope->task || in_task(query->profile, context->task, scope->task));
    }
}

/* By node. The tables are gone through first, so that a node's turn takes one lookup in a small array. */
static bool *select_nodes(Query *query)
{
    const Profile *profile = query->profile;
    const FrameTree *tree = &query->tree;
    const Scope *scope = &query->scope;
    g_autofree bool *frames = g_new(bool, query->table_end[TABLE_FRAMES]);
    for (FrameId id = 0; id < query->table_end[TABLE_FRAMES]; id++)
        frames[id] = shares_row(query, BY_FUNCTION, profile_frame(profile, id)->function, scope->under);
    bool *selected = g_new0(bool, tree->count);
    for (uint32_t node = NODE_NO_STACK; node < tree->count;) {
        const uint32_t end = frames[tree->nodes[node].frame] ? tree->end[node] : node;
        if (end > node)
            memset(selected + node, true, end - node);
        node = MAX(end, node + 1);
    }
    if (!scope->module)
        return selected;
    g_autofree bool *locations = g_new(bool, query->table_end[TABLE_LOCATIONS]);
    for (LocationId id = 0; id < query->table_end[TABLE_LOCATIONS]; id++)
        locations[id] = shares_row(query, BY_MODULE, profile_location(profile, id)->module, scope->module);
    for (uint32_t node = NODE_NO_STACK; node < tree->count; node++)
        selected[node] &= locations[tree->nodes[node].location];
    return selected;
}

void focus_select(Query *query)
{
    const FrameTree *tree = &query->tree;
    select_contexts(query);
    query->stacks_in_scope = NULL;
    if (!query->scope.under && !query->scope.module)
        return;
    g_autofree bool *selected = select_nodes(query);
    query->stacks_in_scope = query_allocate(query, tree->stack_count / CHAR_BIT + 1, sizeof(uint8_t));
    for (StackId stack = 0; stack < tree->stack_count; stack++)
        query->stacks_in_scope[stack / CHAR_BIT] |=
            (uint8_t)(selected[tree->node_of_stack[stack]] << stack % CHAR_BIT);
}
