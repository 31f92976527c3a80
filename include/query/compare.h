/* Two queries side by side, as one tree: rows paired by name, and a verdict on each change.
 * With no run A it is simply the tree of run B, so that one table serves single runs and diffs alike.
 *
 * Making one, and asking for children, needs the locks of its profiles; the rest does not. */
#pragma once

#include "query/verdict.h"

typedef struct {
    const Row *rows[SIDE_COUNT]; /* in a diff, no A means new and no B means vanished */
    const RowKey *key;           /* B's, or else A's */
    uint64_t identity;           /* among its siblings; the same in later comparisons of these profiles */
    bool only_calls;             /* all that either run saw lies in its callees or inner loops */
} Pair;

/* The side that its key is from. */
static inline Side pair_side(const Pair *pair)
{
    return pair->rows[SIDE_B] ? SIDE_B : SIDE_A;
}

typedef struct {
    const Pair *const *pairs; /* owned by the comparison, the busiest first */
    size_t count;
    const Pair
        *stored; /* the same as they lie in memory, like their rows: many times quicker to go through */
} Pairs;

typedef struct Comparison Comparison;

/* Makes the queries of two runs, or of B alone if A has no profile. `scopes` may be NULL. On failure both are
 * NULL. */
bool comparison_make_queries(Profile *const profiles[SIDE_COUNT], const Scope *scopes,
                             const char *const *metrics, Query *queries[SIDE_COUNT], GError **error);
/* Calls the function with both items at once, A's in another thread. That one may be NULL, for none. */
void sides_in_parallel(GThreadFunc function, void *a, void *b);

/* `a` may be NULL. The queries outlive the comparison. A diff voids the rows that they gave before, since
 * there their rows of one name (a function's clones, a pool's threads) become one row. */
Comparison *comparison_new(Query *a, Query *b);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

Query *comparison_query(const Comparison *comparison, Side side);
bool comparison_is_diff(const Comparison *comparison);
/* Whether some column is in both runs. */
bool comparison_shares_events(const Comparison *comparison);
/* Whether counts are per second, because a run was watched for a while and not from start to end. */
bool comparison_of_rates(const Comparison *comparison);

/* B's columns under the same numbers, then those that only A has. */
size_t comparison_column_count(const Comparison *comparison);
const Column *comparison_column(const Comparison *comparison, size_t column);
/* NULL if that side lacks it. The sides' sources may differ. */
const Column *comparison_side_column(const Comparison *comparison, Side side, size_t column);
bool comparison_find_column(const Comparison *comparison, const char *name, size_t *column, GError **error);
/* L2 misses or the nearest thing that both runs have, but time while there are none. */
size_t comparison_default_column(const Comparison *comparison);

const Pair *comparison_root(Comparison *comparison);
Pairs comparison_children(Comparison *comparison, const Pair *pair, Grouping grouping);

/* As query_mark() and query_forget_since(), for pairs and their rows. */
typedef struct {
    QueryMark sides[SIDE_COUNT];
    uint32_t blocks, families;
} ComparisonMark;
ComparisonMark comparison_mark(const Comparison *comparison);
void comparison_forget_since(Comparison *comparison, const ComparisonMark *mark, const Pair *pair);

/* These two also take a Pair that the caller has filled with any rows of the two queries, or NULL for the
 * whole runs, as their summaries have them. */
Figure comparison_figure(const Comparison *comparison, const Pair *pair, Side side, size_t column,
                         bool total);
Change comparison_change(const Comparison *comparison, const Pair *pair, size_t column, bool total);

/* The figure's value alone, which is quicker. */
double comparison_value(const Comparison *comparison, const Pair *pair, Side side, size_t column, bool total);

typedef enum {
    SORT_B, /* the only figure of a single run */
    SORT_A,
    SORT_DELTA, /* by its size, whichever its sign */
    SORT_RATIO,
    SORT_VERDICT, /* higher, lower, noise; then by delta */
    SORT_NAME,
    SORT_MODULE,
} SortKey;

typedef struct {
    SortKey key;
    size_t column;
    bool total;
    bool inverted;
} SortOrder;

/* Fills `sorted`: largest first, or from A to Z. Unknown figures come last either way, and ties keep their
 * order. */
void comparison_sort(const Comparison *comparison, Pairs pairs, SortOrder order, const Pair **sorted);
/* The same for a pair's children, as a new array. */
GPtrArray *comparison_sorted_children(Comparison *comparison, const Pair *pair, Grouping grouping,
                                      SortOrder order);
