/* A row is a selection of contexts (which threads, tasks and objects) and a list of frame tree nodes (which
 * code). Its figures are sums of the selection's series over those nodes, worked out when asked for. */
#pragma once

#include "query/partition.h"
#include "query/siblings.h"

/* A node of a row. */
typedef struct {
    uint32_t node;
    uint32_t cursor : 30; /* how far out a row of callers has come; otherwise the node */
    bool own : 1;         /* counts in self, as well as in the total */
    bool inlined : 1;     /* the frame at the cursor is */
} Member;

struct Row {
    Selection *selection;  /* NULL for a task that only holds other tasks */
    const Member *members; /* by node; NULL for all of the selection */
    uint32_t member_count;
    uint32_t position;                   /* among its siblings */
    Siblings *siblings;                  /* if they are many */
    const Row *first_inner, *next_inner; /* tasks within this task, which count in its total */
    bool only_calls;                     /* no member is `own` */
    RowKey key;
};

typedef struct {
    const Row *parent;
    uint64_t grouping;

    Rows children;
} Family;

typedef struct {
    Member member;
    uint32_t id;
} Candidate;

/* A row for each id among the candidates, which are in the order of their nodes. */
Rows rows_from_candidates(Query *query, Selection *selection, Grouping grouping, const Candidate *candidates,
                          size_t count);

/* One row of the members of several, under the key of the first. */
const Row *rows_join(Query *query, const Row *const *rows, size_t count);
