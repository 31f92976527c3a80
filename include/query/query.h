/* Figures from a profile, as a tree of rows by columns. Screens, reports and diffs all read this.
 * Order, folding and the cursor belong to whoever shows the rows.
 *
 * A query answers for the profile as it was when the query was made. Making one, and asking for children
 * or a series, needs the profile's lock; reading rows and figures does not. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"
#include "query/figure.h"

#define WELL_COVERED 0.9 /* of user-mode time, by replay */

/* What the children of a row are. */
typedef enum {
    BY_FUNCTION,
    BY_MODULE,
    BY_PROCESS,
    BY_THREAD,
    BY_TASK,
    BY_LOOP,
    BY_LINE,
    BY_OBJECT,
    BY_HOST,
    BY_INSTRUCTION,
    BY_CALLER, /* one step outwards from the row's function */
    BY_CALLEE, /* one step inwards; from a row without a function, the roots of its stacks */
    BY_STACK,  /* the whole chain of callers; see row_stack() */
} Grouping;

/* Which observations count. Zeros mean all. */
typedef struct {
    uint32_t from_ms, to_ms;
    ThreadId thread;     /* and the same thread under other names */
    ThreadId process_of; /* the process of this thread */
    ModuleId module;
    FunctionId under; /* stacks that pass through this function */
    ObjectId object;
    TaskId task;
} Scope;

typedef enum {
    COLUMN_COUNT,
    COLUMN_TIME,  /* nanoseconds */
    COLUMN_RATIO, /* a mean or a metric: it has no shares and no rates */
} ColumnKind;

typedef struct {
    const char *name; /* on the command line and in CSV */
    const char *title;
    const char *description;
    ColumnKind kind;
    EventSource source;
    bool metric, builtin;
    bool detail; /* on screen only when asked for */
    bool multiplexed;
    bool sampled_blindly; /* its figures have an error, which is not known */
    bool share;           /* a ratio that reads as a percentage */
    double threshold;     /* a metric above this is worth a look; 0 if it has none */
    uint64_t samples;
} Column;

typedef struct {
    Grouping grouping;
    uint64_t identity; /* among its siblings; the same in later queries of this profile */
    const char *name;
    const char *module; /* "" where that has no meaning, like file */
    const char *file;
    const char *detail; /* "pid 4127", a loop's instruction set, an object's kind */
    uint32_t line, last_line;
    uint32_t depth;    /* of a loop: 1 for the outermost */
    uint32_t pid, tid; /* 0 where threads of one name share a row */
    uint64_t bytes;
    uint64_t address;
    uint32_t id; /* the FunctionId (for lines too), ModuleId, ThreadId, TaskId, LoopId, ObjectId, RunId or
                    LocationId */
    bool inlined;
} RowKey;

typedef struct Query Query;
typedef struct Row Row;

typedef struct {
    const Row *const *rows; /* owned by the query */
    size_t count;
} Rows;

/* `metrics` may be NULL, or ends at NULL and holds "NAME=FORMULA" to add to the built-in ones. */
Query *query_new(const Profile *profile, const Scope *scope, const char *const *metrics, GError **error);
/* The same profile, time and metrics under another focus, in a fraction of the time. The origin outlives it,
 * and the two are for one thread at a time. NULL if the times differ, or the profile has been coarsened
 * since. */
Query *query_refocus(const Query *origin, const Scope *scope);
void query_free(Query *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Query, query_free)

/* How long the scope lasted. */
double query_seconds(const Query *query);

size_t query_column_count(const Query *query);
const Column *query_column(const Query *query, size_t column);
bool query_find_column(const Query *query, const char *name, size_t *column, GError **error);
/* L2 misses, or the nearest thing that the profile has. */
size_t query_default_column(const Query *query);

/* The row of everything in scope. */
const Row *query_root(Query *query);
Rows query_children(Query *query, const Row *row, Grouping grouping);

/* For going through more rows than are worth keeping: all that were made since the mark become void. They lie
 * under `row`, which may be NULL. */
typedef struct {
    uint32_t blocks, siblings, families, measures;
} QueryMark;
QueryMark query_mark(const Query *query);
void query_forget_since(Query *query, QueryMark mark, const Row *row);

/* The function's own row under the root, or NULL if it is not in scope. Needs the lock. */
const Row *query_function_row(Query *query, FunctionId function);

const RowKey *row_key(const Row *row);
/* For a row BY_STACK, the names of its functions, innermost first. Needs the lock. */
GPtrArray *row_stack(const Query *query, const Row *row);

/* Once very many figures of a list have been asked for, the rest are worked out together, which takes a
 * while. A screen calls this before each picture, so that its few do not add up to that. */
void query_expect_few(const Query *query);

Figure query_self(const Query *query, const Row *row, size_t column);
/* With callees; recursion counts once. */
Figure query_total(const Query *query, const Row *row, size_t column);

/* Whether the figure is surely over its column's threshold. */
static inline bool column_flags(const Column *column, Figure figure)
{
    return column->threshold > 0 &&
           figure.value - (isnan(figure.error) ? 0 : figure.error) > column->threshold;
}

/* The column over equal steps of the scope's time: per second, or the ratio itself. NAN where unknown. */
void query_series(Query *query, size_t column, double *values, size_t steps);
