#include "query/frame_tree.h"

#include "base/memory.h"

/* How many nodes each location makes. */
static uint32_t *location_depths(const Profile *profile)
{
    g_autofree uint32_t *frame_depth = g_new0(uint32_t, profile_end(profile, TABLE_FRAMES));
    for (FrameId id = 1; id < profile_end(profile, TABLE_FRAMES); id++)
        frame_depth[id] = frame_depth[profile_frame(profile, id)->inlined_into] + 1;
    uint32_t *depth = g_new0(uint32_t, profile_end(profile, TABLE_LOCATIONS));
    for (LocationId id = 0; id < profile_end(profile, TABLE_LOCATIONS); id++)
        depth[id] = MAX(frame_depth[profile_location(profile, id)->frame], 1);
    return depth;
}

/* On entry `next` holds the size of each stack's subtree. A stack's entry then becomes the number of its
 * next callee, which works because callers come before their callees. */
static void place_nodes(FrameTree *tree, const Profile *profile, const uint32_t *depth, uint32_t *next)
{
    tree->nodes[NODE_ROOT] = tree->nodes[NODE_NO_STACK] = (FrameNode){0};
    tree->end[NODE_ROOT] = tree->count;
    tree->end[NODE_NO_STACK] = next[0] = NODE_NO_STACK + 1;
    tree->node_of_stack[0] = NODE_ROOT;
    for (StackId id = 1; id < tree->stack_count; id++) {
        const Stack *stack = profile_stack(profile, id);
        const uint32_t first = next[stack->caller], end = first + next[id];
        next[stack->caller] = end;
        next[id] = first + depth[stack->location];
        tree->node_of_stack[id] = next[id] - 1;

        FrameId frame = profile_location(profile, stack->location)->frame;
        for (uint32_t node = next[id] - 1; node > first; node--) {
            tree->nodes[node] = (FrameNode){node - 1, frame, stack->location};
            tree->end[node] = end;
            frame = profile_frame(profile, frame)->inlined_into;
        }
        tree->nodes[first] = (FrameNode){tree->node_of_stack[stack->caller], frame, stack->location};
        tree->end[first] = end;
    }
    tree->node_of_stack[0] = NODE_NO_STACK;
}

bool frame_tree_init(FrameTree *tree, const Profile *profile, GError **error)
{
    *tree = (FrameTree){.stack_count = profile_end(profile, TABLE_STACKS)};
    g_autofree uint32_t *depth = location_depths(profile);
    g_autofree uint32_t *size = memory_to_fill(g_new0(uint32_t, tree->stack_count));
    uint64_t count = NODE_NO_STACK + 1;
    for (StackId id = tree->stack_count - 1; id > 0; id--) {
        const Stack *stack = profile_stack(profile, id);
        count += depth[stack->location];
        size[id] += depth[stack->location];
        size[stack->caller] += size[id];
    }
    if (count > NODE_MASK)
        return error_fail(error, "the profile's stacks hold more than %u frames; record with --no-stacks",
                          NODE_MASK);

    tree->count = (uint32_t)count;
    tree->nodes = memory_to_fill(g_new(FrameNode, count));
    tree->end = memory_to_fill(g_new(uint32_t, count));
    tree->node_of_stack = memory_to_fill(g_new(uint32_t, tree->stack_count));
    place_nodes(tree, profile, depth, size);
    return true;
}

void frame_tree_deinit(FrameTree *tree)
{
    g_free(tree->nodes);
    g_free(tree->end);
    g_free(tree->node_of_stack);
}
