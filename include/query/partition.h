/* One pass over the observations and the windows, into a series for each selection, trial and event. */
#pragma once

#include "query/keys.h"
#include "query/series.h"

typedef enum {
    SERIES_OBSERVED,
    SERIES_REPLAYED,
    SERIES_COVERAGE, /* time that windows stand for, less time that they do not */
    SERIES_REACHED,  /* above 0 wherever a window counted anything */
} SeriesKind;

typedef struct {
    uint32_t selection, trial;
    EventId event;
    uint32_t kind; /* SeriesKind */

    uint32_t next; /* of the same selection */
    Series series;
} SeriesEntry;

typedef struct Partition Partition;

typedef struct {
    uint32_t node : 31;
    bool own : 1; /* something was seen there, and not only under it */
} ReachedNode;

/* The contexts that agree in some groupings. */
typedef struct {
    Partition *partition;
    uint32_t number;
    ContextId context; /* any one of them */
    bool has_object;
    uint32_t first_series;
    GArray *nodes; /* see selection_nodes() */
} Selection;

/* All that is in scope, split by some of the groupings that contexts have. */
struct Partition {
    unsigned groupings; /* a bit for each */
    uint32_t *selection_of_context;
    Selection *selections;
    uint32_t selection_count;
    Partition *summed;             /* whose series it uses: itself, unless it splits nothing */
    RowSet series;                 /* of SeriesEntry */
    RowSet recorded;               /* a selection and an event that some run of it recorded */
    GArray *parts[GROUPING_COUNT]; /* see partition_parts() */
    GArray *reach;                 /* see partition_reach() */
};

Partition *partition_for(Query *query, unsigned groupings);
void partition_free(Partition *partition);
/* Of Ranked: the selections of `coarser`, which lacks only this grouping, each with each of its parts. */
const GArray *partition_parts(Partition *partition, const Partition *coarser, Grouping grouping);
/* Of Ranked: each node with each selection that reaches it, whose number is doubled, plus 1 for `own`. */
const GArray *partition_reach(Query *query, Partition *partition);
/* Finished; NULL if nothing was added to it. */
const Series *selection_series(const Selection *selection, uint32_t trial, EventId event, SeriesKind kind);
bool selection_recorded(const Selection *selection, EventId event);
/* The nodes that anything was seen at or under, rising: an array of ReachedNode. */
const GArray *selection_nodes(Query *query, Selection *selection);
