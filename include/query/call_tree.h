/* A profile's stacks as one tree, with a node for every frame, inlined or not. Nodes are numbered depth
 * first, so that everything a node calls is the range of numbers up to its `end`. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

typedef struct {
    uint32_t parent;
    FrameId frame;
    LocationId location;
} CallNode;

enum {
    CALL_ROOT,     /* above all stacks */
    CALL_NO_STACK, /* stands for stack 0 */
};

typedef struct {
    CallNode *nodes;
    uint32_t *end;
    uint32_t count;
    uint32_t *node_of_stack; /* the innermost of its location's nodes */
    uint32_t stack_count;
} CallTree;

bool call_tree_init(CallTree *tree, const Profile *profile, GError **error);
void call_tree_deinit(CallTree *tree);
