/* What a query holds. Only the files of query/ include this. */
#pragma once

#include "query/columns.h"
#include "query/rows.h"
#include "query/trials.h"

struct Query {
    /* The same under any focus, and borrowed if the query has an origin. */
    const Query *origin;
    const Profile *profile;
    uint32_t table_end[TABLE_COUNT]; /* as they were */
    uint32_t coarsenings;            /* likewise */
    FrameTree tree;
    Estimate *estimate; /* NULL without replay */
    uint8_t *coverage;  /* by observation, from query_judge_coverage(), which is slow */
    bool leaves_out;    /* any of them */
    EventId time_event;

    EventFacts *events;
    TrialFacts *trials;
    uint32_t trial_count;
    uint32_t *trial_of_run;
    RowSet scalings; /* of Scaling */
    uint32_t end_ms; /* of the scope */

    GArray *columns;           /* of QueryColumn */
    GHashTable *column_lookup; /* from a name in lower case to its number plus 1 */

    bool merge_namesakes;
    uint32_t *representatives[GROUPING_COUNT];
    ThreadId *latest_thread[2]; /* by the representative of a process, and of a thread */
    uint64_t *path_hashes;      /* by node, of the names of the functions from the root to it */
    uint32_t *marks;            /* by node or id; all 0 between uses */
    double *window_counts;      /* by window; all 0 between uses */

    /* Its own. */
    Scope scope;
    uint8_t *stacks_in_scope; /* a bit for each, so that they fit the cache; NULL for all */
    bool *context_in_scope;
    GPtrArray *partitions, *siblings;
    Row root;
    RowSet families;  /* of Family */
    RowSet *measures; /* of KeptMeasure */
    GPtrArray *memory, *row_memory;
    GStringChunk *names; /* made for rows and columns */
    GHashTable *texts;   /* source files, split into lines */
    struct Timeline *timeline;
};

static inline const QueryColumn *column_at(const Query *query, size_t column)
{
    return &g_array_index(query->columns, QueryColumn, column);
}

/* From now on, rows of one name are one row. */
void query_merge_namesakes(Query *query);
/* Zeroed memory that lasts as long as the query. */
void *query_allocate(Query *query, size_t count, size_t size);
/* The same, but for query_forget_since(). */
void *query_allocate_for_rows(Query *query, size_t count, size_t size);
G_GNUC_PRINTF(2, 3) const char *query_print(Query *query, const char *format, ...);

/* Where the profile's observations end, as far as this query is concerned. */
static inline uint32_t query_observation_end(const Query *query)
{
    return MIN(query->table_end[TABLE_OBSERVATIONS], profile_end(query->profile, TABLE_OBSERVATIONS));
}

static inline bool query_covers_time(const Query *query, uint32_t time_ms)
{
    return time_ms >= query->scope.from_ms && (query->scope.to_ms == 0 || time_ms < query->scope.to_ms);
}

static inline bool query_has_stack(const Query *query, StackId stack)
{
    return !query->stacks_in_scope || query->stacks_in_scope[stack / CHAR_BIT] >> stack % CHAR_BIT & 1;
}

/* Whether a record is in focus. */
static inline bool query_reaches(const Query *query, StackId stack, ContextId context)
{
    const bool known = stack < query->tree.stack_count && context < query->table_end[TABLE_CONTEXTS];
    return known && query->context_in_scope[context] && query_has_stack(query, stack);
}

static inline bool query_counts(const Query *query, const Observation *seen)
{
    return query_covers_time(query, seen->time_ms) && query_reaches(query, seen->stack, seen->context);
}

/* What replay knows of a sample of time. */
typedef enum {
    COVERAGE_OTHER, /* another event, kernel mode, or a function taken to be like its surroundings */
    COVERAGE_RUN,   /* windows have run its function */
    COVERAGE_LEFT_OUT,
} Coverage;

/* These two are only for a query with an estimate. */
static inline Coverage query_judge_coverage(const Query *query, const Observation *seen)
{
    if (seen->event != query->time_event || !query_covers_time(query, seen->time_ms))
        return COVERAGE_OTHER;
    return estimate_covers(query->estimate, query->profile, seen)       ? COVERAGE_RUN
           : estimate_leaves_out(query->estimate, query->profile, seen) ? COVERAGE_LEFT_OUT
                                                                        : COVERAGE_OTHER;
}

static inline Coverage query_coverage(const Query *query, const Observation *seen)
{
    return query->coarsenings == query->profile->coarsenings
               ? query->coverage[seen - profile_observation(query->profile, 0)]
               : query_judge_coverage(query, seen);
}
