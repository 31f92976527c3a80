/* A profile's stacks with inlined frames spelled out and addresses forgotten, for exports by name. */
#pragma once

#include "output/export.h"

typedef struct {
    uint32_t parent; /* 0 at a root */
    FunctionId function;
    StringId file;
    uint32_t line;

    uint32_t first_child, next_sibling;
} CallNode;

typedef struct {
    RowSet nodes; /* of CallNode; a parent comes before its children */
    RowSet self;  /* for each node, a double for each of the export's columns */
} CallTree;

/* Without `by_line`, files and lines are 0. */
void call_tree_init(CallTree *tree, const Export *export, bool by_line);
void call_tree_deinit(CallTree *tree);

static inline const CallNode *call_tree_node(const CallTree *tree, uint32_t node)
{
    return row_set_at(&tree->nodes, node);
}

/* Calls `step` on entering each node, and on leaving it after its children. */
void call_tree_walk(const CallTree *tree, void (*step)(void *data, uint32_t node, bool entering), void *data);

/* A copy that is fit for one line of text. Function 0 stands for what was recorded without a stack. */
char *export_function_name(const Profile *profile, FunctionId function);
