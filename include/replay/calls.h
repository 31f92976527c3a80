/* The calls that a trace makes, as a tree. */
#pragma once

#include "collect/window.h"

enum {
    MOST_OPEN_CALLS = 1024
};

typedef struct {
    RowSet tree;      /* of WindowCall, where a root's caller is 0 */
    uint32_t current; /* row of the tree */
    uint32_t depth;
    struct {
        uint64_t slot; /* of the return address */
        uint32_t caller;
    } open[MOST_OPEN_CALLS];
} Calls;

void calls_init(Calls *calls);
void calls_deinit(Calls *calls);
void calls_reset(Calls *calls, uint64_t sp);

void calls_enter(Calls *calls, uint64_t call_address, uint64_t slot);
void calls_return(Calls *calls, uint64_t slot);

/* The calls that the picks are in, and their callers. Renumbers the picks' calls to match. */
GArray *calls_extract(const Calls *calls, GArray *picks);
