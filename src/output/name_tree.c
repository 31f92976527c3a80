#include "output/name_tree.h"

#include <string.h>

#include "base/text.h"
#include "query/stacks.h"

typedef struct {
    NameTree *tree;
    const Export *export;
    bool by_line;
    uint32_t *stack_nodes; /* by StackId */
    RowSet siblings;       /* of Sibling */
} Builder;

typedef struct {
    NameNode node;
    uint32_t id;
} Sibling;

/* The id of the sibling like this one, which is `id` if there was none. */
static uint32_t find_sibling(Builder *builder, NameNode node, uint32_t id)
{
    return ((const Sibling *)row_set_at(&builder->siblings,
                                        row_set_add(&builder->siblings, &(Sibling){node, id})))
        ->id;
}

/* Most nodes are only children, which need no place in a hash table. */
static uint32_t add_node(Builder *builder, NameNode node)
{
    NameTree *tree = builder->tree;
    const uint32_t end = tree->nodes.count, newest = name_tree_node(tree, node.parent)->first_child;
    if (newest && memcmp(name_tree_node(tree, newest), &node, offsetof(NameNode, first_child)) == 0)
        return newest;
    if (newest && !name_tree_node(tree, newest)->next_sibling)
        find_sibling(builder, *name_tree_node(tree, newest), newest);
    const uint32_t id = newest ? find_sibling(builder, node, end) : end;
    if (id == end) {
        node.next_sibling = newest;
        row_set_add(&tree->nodes, &node);
        ((NameNode *)row_set_at(&tree->nodes, node.parent))->first_child = id;
        memset(row_set_extend(&tree->self, 1), 0, tree->self.row_size);
    }
    return id;
}

static uint32_t add_frame(Builder *builder, uint32_t parent, FrameId id)
{
    const Frame *frame = profile_frame(builder->export->profile, id);
    NameNode node = {.parent = frame->inlined_into ? add_frame(builder, parent, frame->inlined_into) : parent,
                     .function = frame->function};
    if (builder->by_line) {
        node.file = frame->file;
        node.line = frame->line;
    }
    return add_node(builder, node);
}

static uint32_t add_stack(Builder *builder, StackId id)
{
    const Profile *profile = builder->export->profile;
    const Stack *stack = profile_stack(profile, id);
    if (!builder->stack_nodes[id])
        builder->stack_nodes[id] = add_frame(builder, stack->caller ? add_stack(builder, stack->caller) : 0,
                                             profile_location(profile, stack->location)->frame);
    return builder->stack_nodes[id];
}

static void add_values(void *data, StackId stack, const double *values)
{
    Builder *builder = data;
    const uint32_t node = add_stack(builder, stack);
    double *self = row_set_at(&builder->tree->self, node);
    for (size_t i = 0; i < builder->export->column_count; i++)
        self[i] += values[i];
}

void name_tree_init(NameTree *tree, const Export *export, bool by_line)
{
    row_set_init(&tree->nodes, sizeof(NameNode), 0);
    row_set_init(&tree->self, export->column_count * sizeof(double), 0);
    g_autofree uint32_t *stack_nodes = g_new0(uint32_t, profile_end(export->profile, TABLE_STACKS));
    Builder builder = {tree, export, by_line, stack_nodes, {0}};
    row_set_init(&builder.siblings, sizeof(Sibling), offsetof(NameNode, first_child));
    query_visit_stacks(comparison_query(export->comparison, SIDE_B), export->columns, export->column_count,
                       add_values, &builder);
    row_set_deinit(&builder.siblings);
}

void name_tree_deinit(NameTree *tree)
{
    row_set_deinit(&tree->nodes);
    row_set_deinit(&tree->self);
}

void name_tree_walk(const NameTree *tree, void (*step)(void *data, uint32_t node, bool entering), void *data)
{
    bool entering = true;
    for (uint32_t id = name_tree_node(tree, 0)->first_child; id != 0;) {
        const NameNode *node = name_tree_node(tree, id);
        step(data, id, entering);
        if (entering && !node->first_child) {
            entering = false;
        } else if (entering) {
            id = node->first_child;
        } else {
            entering = node->next_sibling != 0;
            id = entering ? node->next_sibling : node->parent;
        }
    }
}

char *export_function_name(const Profile *profile, FunctionId function)
{
    const char *name = profile_string(profile, profile_function(profile, function)->name);
    return text_printable(*name ? name : "[unknown]");
}
