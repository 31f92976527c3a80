/* Which runs repeat each other, how long they took, and what each recorded. */
#pragma once

#include "query/query.h"

/* How the runs recorded an event. */
typedef struct {
    uint64_t samples;
    uint64_t sampled;     /* what those samples add up to */
    GArray *trials;       /* of uint32_t: those in which it is known, rising */
    float *grains;        /* by window of the estimate: what one pick of a modelled event stands for */
    EventId witnesses[3]; /* of a replayed event: others that cannot happen without it */
    bool modelled, multiplexed;
    bool observed;
    bool has_objects, lacks_objects; /* in some record */
    bool counted_only;               /* a counter was read, but no sample says where */
} EventFacts;

typedef struct {
    bool counts_model; /* modelled events were counted throughout, not replayed */
    bool has_windows;
    uint64_t duration_ns;
} TrialFacts;

/* A run's reading of an event. */
typedef struct {
    RunId run;
    EventId event;

    double scale; /* for multiplexing; NAN if the counter never ran */
    double count; /* scaled; NAN if no counter was read */
} Scaling;

void trials_survey(Query *query);
/* NULL if the run did not record the event. */
const Scaling *trials_scaling(const Query *query, RunId run, EventId event);
