/* What is in scope, as a series for each selection of contexts, trial and event. */
#pragma once

#include "query/keys.h"
#include "query/series.h"

typedef enum {
    SERIES_OBSERVED,
    SERIES_REPLAYED,
    SERIES_COVERAGE, /* time that windows stand for, less time that they do not */
    SERIES_REACHED,  /* above 0 wherever a window counted anything */
    SERIES_LEFT_OUT, /* user-mode time that no window stands for */
    SERIES_KERNEL,   /* time in kernel mode, in a query that leaves any out */
} SeriesKind;

typedef struct {
    uint32_t selection, trial;
    EventId event;
    uint32_t kind; /* SeriesKind */

    uint32_t next; /* of the same selection */
    uint32_t cell_count;
    Sum total;
    Series series;
} SeriesEntry;

typedef struct Partition Partition;

/* The contexts that agree in some groupings. */
typedef struct {
    Partition *partition;
    uint32_t number;
    ContextId context; /* any one of them */
    bool has_object;
    uint32_t first_series;
    uint32_t first_filed, filed_end; /* among its partition's observations */
    GArray *nodes;                   /* see reach_of_selection() */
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
    GArray *reach;                 /* see reach_of_partition() */
    uint32_t *observations;        /* their ids, by selection; NULL until one is gathered by node */
    uint32_t coarsenings;          /* of the profile, when those were filed */
};

Partition *partition_for(Query *query, unsigned groupings);
void partition_free(Partition *partition);
/* Of Ranked: the selections of `coarser`, which lacks only this grouping, each with each of its parts. */
const GArray *partition_parts(Partition *partition, const Partition *coarser, Grouping grouping);
/* NULL if nothing was added to it. */
SeriesEntry *selection_entry(const Selection *selection, uint32_t trial, EventId event, SeriesKind kind);
bool selection_recorded(const Selection *selection, EventId event);
