/* What the files of a query share. Nothing outside query/ includes this.
 *
 * A row is a selection of contexts (which threads, tasks and objects) and a list of frame tree nodes (which
 * code). Its figures are sums of the selection's series over those nodes, worked out when asked for. */
#pragma once

#include "query/compare.h"
#include "query/formula.h"
#include "query/ranking.h"
#include "query/siblings.h"

enum {
    GROUPING_COUNT = BY_STACK + 1
};

/* How the runs recorded an event. */
typedef struct {
    uint64_t samples;
    uint64_t sampled; /* what those samples add up to */
    GArray *trials;   /* of uint32_t: those in which it is known, rising */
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
    RowSet series;                 /* of SeriesEntry */
    RowSet recorded;               /* a selection and an event that some run of it recorded */
    GArray *parts[GROUPING_COUNT]; /* see partition_parts() */
    GArray *reach; /* of Ranked: each node with each selection that reaches it; made when needed */
};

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
    RowKey key;
};

/* A figure with its two kinds of uncertainty apart. */
typedef struct {
    double value;
    double error;    /* from sampling: half-width of the 95% interval */
    double spread;   /* standard deviation between trials; NAN with only one */
    uint32_t trials; /* the fewest that any part of it rests on */
} Measure;

#define MEASURE_UNKNOWN ((Measure){NAN, NAN, NAN, 0})

typedef struct {
    const Row *row;
    uint32_t event; /* or the complement of a column's number */
    uint16_t total, with_error;

    Measure measure;
} KeptMeasure;

typedef struct {
    const Row *parent;
    uint64_t grouping;

    Rows children;
} Family;

typedef struct {
    Column column;
    EventId event;          /* 0 for a metric */
    const Formula *formula; /* of earlier columns for a metric, of events for a mean; otherwise NULL */
    size_t cost;            /* how many figures that takes */
} QueryColumn;

struct Query {
    const Profile *profile;
    Scope scope;
    uint32_t table_end[TABLE_COUNT]; /* as they were */
    FrameTree tree;
    uint32_t *node_in_scope; /* by stack: its node, or 0 */
    bool *context_in_scope;
    Estimate *estimate; /* NULL without replay */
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
    GPtrArray *partitions, *siblings;
    Row root;
    RowSet families;       /* of Family */
    RowSet *measures;      /* of KeptMeasure */
    GPtrArray *memory;     /* freed with the query */
    GStringChunk *names;   /* made for rows and columns */
    GHashTable *texts;     /* source files, split into lines */
    uint32_t *marks;       /* by node or id; all 0 between uses */
    double *window_counts; /* by window; all 0 between uses */
    struct Timeline *timeline;
};

static inline const QueryColumn *column_at(const Query *query, size_t column)
{
    return &g_array_index(query->columns, QueryColumn, column);
}

/* query.c */

/* From now on, rows of one name are one row. */
void query_merge_namesakes(Query *query);
/* Zeroed memory that lasts as long as the query. */
void *query_allocate(Query *query, size_t count, size_t size);
G_GNUC_PRINTF(2, 3) const char *query_print(Query *query, const char *format, ...);

/* Where the profile's observations end, as far as this query is concerned. */
static inline uint32_t query_observation_end(const Query *query)
{
    return MIN(query->table_end[TABLE_OBSERVATIONS], profile_end(query->profile, TABLE_OBSERVATIONS));
}

/* The node that a record counts at, or 0 if it is out of scope. */
static inline uint32_t query_node_of(const Query *query, StackId stack, ContextId context)
{
    const bool known = stack < query->tree.stack_count && context < query->table_end[TABLE_CONTEXTS];
    return known && query->context_in_scope[context] ? query->node_in_scope[stack] : 0;
}

static inline bool query_covers_time(const Query *query, uint32_t time_ms)
{
    return time_ms >= query->scope.from_ms && (query->scope.to_ms == 0 || time_ms < query->scope.to_ms);
}

/* trials.c */

void trials_survey(Query *query);
/* NULL if the run did not record the event. */
const Scaling *trials_scaling(const Query *query, RunId run, EventId event);

/* partition.c */

Partition *partition_for(Query *query, unsigned groupings);
void partition_free(Partition *partition);
/* Of Ranked: the selections of `coarser`, which lacks only this grouping, each with each of its parts. */
const GArray *partition_parts(Partition *partition, const Partition *coarser, Grouping grouping);
const GArray *partition_reach(Query *query, Partition *partition);
/* Finished; NULL if nothing was added to it. */
const Series *selection_series(const Selection *selection, uint32_t trial, EventId event, SeriesKind kind);
bool selection_recorded(const Selection *selection, EventId event);
/* The nodes that anything was seen at or under, rising: an array of uint32_t. */
const GArray *selection_nodes(Query *query, Selection *selection);

/* keys.c */

bool grouping_is_of_contexts(Grouping grouping);
uint32_t keys_end(const Query *query, Grouping grouping);
/* For each id in the grouping's table (frames for lines, threads for processes, nodes for stacks), the one
 * id that stands for its row. */
const uint32_t *keys_representatives(Query *query, Grouping grouping);
uint32_t keys_of_context(Query *query, ContextId id, Grouping grouping);
/* Where the program asked for the memory, past a container's code that was inlined there. */
FrameId keys_allocation_frame(const Profile *profile, const Object *object);
/* "" for none. */
char *keys_object_name(const Profile *profile, ObjectId id);
RowKey keys_describe(Query *query, Grouping grouping, uint32_t id);

/* pairing.c */

/* What a row is known by in another profile. Rows left without a partner try their looser key. */
typedef struct {
    uint64_t strict, loose;
} PairingKey;

/* The length of a function's name without the suffixes that compilers give to its clones. */
size_t pairing_stem_length(const char *name);
uint64_t pairing_hash(uint64_t seed, const char *text, size_t length);
uint64_t pairing_function_hash(const Profile *profile, FunctionId id);
PairingKey pairing_key(Query *query, const RowKey *key);

/* matching.c */

/* An array of Pair. */
GArray *matching_pair_rows(Query *const queries[SIDE_COUNT], const Rows rows[SIDE_COUNT]);

/* rows.c */

typedef struct {
    Member member;
    uint32_t id;
} Candidate;

/* A row for each id among the candidates, which are in the order of their nodes. */
Rows rows_from_candidates(Query *query, Selection *selection, Grouping grouping, const Candidate *candidates,
                          size_t count);

/* One row of the members of several, under the key of the first. */
const Row *rows_join(Query *query, const Row *const *rows, size_t count);

/* measure.c */

/* A NULL row is one in which nothing was seen. Without `with_error` the error may be left out, for speed. */
Measure measure_row(const Query *query, const Row *row, size_t column, bool total, bool with_error);
/* The whole run's, from the counters' own readings where there are any. */
Measure measure_run(const Query *query, size_t column);
Figure measure_figure(Measure measure);

typedef Measure EventMeasurer(const Query *query, const void *subject, EventId event);
Measure measure_column(const Query *query, size_t number, EventMeasurer *measure, const void *subject);

/* advice.c */

/* A sentence on which cache level to look at first, or NULL if no level's misses are known. */
char *advice_on_levels(Query *query);

/* columns.c */

bool columns_build(Query *query, const char *const *metrics, GError **error);
bool columns_lookup(const Query *query, const char *name, size_t *column);

/* source_text.c */

/* The file's lines as the profile has them, tabs expanded; NULL if it has none. */
const GPtrArray *source_text_recorded(Query *query, ModuleId module, StringId file);
/* The same from under one of the folders, whose file is named in `found`. */
GPtrArray *source_text_find(const char *file, const char *source_path, char **found);
