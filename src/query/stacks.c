#include "query/stacks.h"

#include "base/memory.h"
#include "query/measure.h"
#include "query/state.h"

/* In the order of the nodes, in which the sums lie in memory, and neighbours share most of their callers. */
void query_visit_stacks(Query *query, const size_t *columns, size_t column_count, StackVisitor *visit,
                        void *data)
{
    g_autofree StackId *stack_of_node = memory_with_huge_pages(g_new0(StackId, query->tree.count));
    for (StackId stack = 0; stack < query->tree.stack_count; stack++)
        stack_of_node[query->tree.node_of_stack[stack]] = stack;
    g_autofree double *values = g_new(double, column_count);
    for (uint32_t node = NODE_NO_STACK; node < query->tree.count; node++) {
        const StackId stack = stack_of_node[node];
        if ((!stack && node != NODE_NO_STACK) || !query_has_stack(query, stack))
            continue;
        const Member member = {.node = node, .own = true};
        const Row row = {.selection = query->root.selection, .members = &member, .member_count = 1};
        bool any = false;
        for (size_t i = 0; i < column_count; i++) {
            values[i] = fmax(measure_row(query, &row, columns[i], false, false).value, 0);
            any |= values[i] > 0;
        }
        if (any)
            visit(data, stack, values);
    }
}
