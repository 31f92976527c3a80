#include "query/stacks.h"

#include "query/measure.h"
#include "query/state.h"

void query_visit_stacks(Query *query, const size_t *columns, size_t column_count, StackVisitor *visit,
                        void *data)
{
    g_autofree double *values = g_new(double, column_count);
    for (StackId stack = 0; stack < query->tree.stack_count; stack++) {
        const Member member = {.node = query->tree.node_of_stack[stack], .own = true};
        const Row row = {.selection = query->root.selection, .members = &member, .member_count = 1};
        bool any = false;
        for (size_t i = 0; query_has_stack(query, stack) && i < column_count; i++) {
            values[i] = fmax(measure_row(query, &row, columns[i], false, false).value, 0);
            any |= values[i] > 0;
        }
        if (any)
            visit(data, stack, values);
    }
}
