/* A profile's stacks with inlined frames spelled out and addresses forgotten, for exports by name. */
#pragma once

#include "output/export.h"

typedef struct {
    uint32_t parent; /* 0 at a root */
    FunctionId function;
    StringId file;
    uint32_t line;

    uint32_t first_child, next_sibling;
} NameNode;

typedef struct {
    RowSet nodes; /* of NameNode; a parent comes before its children */
    RowSet self;  /* for each node, a double for each of the export's columns */
} NameTree;

/* Without `by_line`, files and lines are 0. */
void name_tree_init(NameTree *tree, const Export *export, bool by_line);
void name_tree_deinit(NameTree *tree);

static inline const NameNode *name_tree_node(const NameTree *tree, uint32_t node)
{
    return row_set_at(&tree->nodes, node);
}

/* Calls `step` on entering each node, and on leaving it after its children. */
void name_tree_walk(const NameTree *tree, void (*step)(void *data, uint32_t node, bool entering), void *data);

/* A copy that is fit for one line of text. Function 0 stands for what was recorded without a stack. */
char *export_function_name(const Profile *profile, FunctionId function);
