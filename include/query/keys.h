/* Which ids share a row. */
#pragma once

#include "query/query.h"

enum {
    GROUPING_COUNT = BY_STACK + 1,
    NESTING_DEPTH_LIMIT = 64, /* of loops and of tasks, past which outer ones do not count inner ones */
};

bool grouping_is_of_contexts(Grouping grouping);
/* Ids mean nothing from one trial or profile to the next, so there threads go by their names. */
bool keys_go_by_name(const Query *query);
uint32_t keys_end(const Query *query, Grouping grouping);
/* For each id in the grouping's table (frames for lines, threads for processes, nodes for stacks), the one
 * id that stands for its row. */
const uint32_t *keys_representatives(Query *query, Grouping grouping);
uint32_t keys_of_context(Query *query, ContextId id, Grouping grouping);
/* Where the program asked for the memory, past a container's code that was inlined there. */
FrameId keys_allocation_frame(const Profile *profile, const Object *object);
