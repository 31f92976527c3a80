/* A profile's stacks as one tree, with a node for every frame, inlined or not. Nodes are numbered depth
 * first, so that everything a node calls is the range of numbers up to its `end`. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

typedef struct {
    uint32_t parent;
    FrameId frame;
    LocationId location;
} FrameNode;

enum {
    NODE_ROOT,     /* above all stacks */
    NODE_NO_STACK, /* stands for stack 0 */
};

#define NODE_MASK 0xfffffffU /* every node's number fits */

typedef struct {
    FrameNode *nodes;
    uint32_t *end;
    uint32_t count;
    uint32_t *node_of_stack; /* the innermost of its location's nodes */
    uint32_t stack_count;
} FrameTree;

bool frame_tree_init(FrameTree *tree, const Profile *profile, GError **error);
void frame_tree_deinit(FrameTree *tree);
