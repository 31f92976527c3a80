#include "query/compare.h"

#include "base/memory.h"
#include "query/matching.h"
#include "query/measure.h"
#include "query/state.h"

#define NO_COLUMN SIZE_MAX

/* Runs that were watched for lengths this close are compared as they are. */
#define SAME_LENGTH 0.01

typedef struct {
    size_t numbers[SIDE_COUNT];
} ColumnPair;

typedef struct {
    const Pair *parent;
    uint64_t grouping;

    Pairs children;
} PairFamily;

struct Comparison {
    Query *queries[SIDE_COUNT];
    GArray *columns;            /* of ColumnPair */
    double seconds[SIDE_COUNT]; /* what counts are divided by; 0 unless they are rates */
    Pair root;
    RowSet families; /* of PairFamily */
    GPtrArray *memory;
};

/* Whether the figures are of a stretch of time, and not of a job from its start to its end. */
static bool is_excerpt(const Query *query)
{
    for (RunId id = 1; id < query->table_end[TABLE_RUNS]; id++) {
        const Run *run = profile_run(query->profile, id);
        if (run->target == TARGET_ATTACHED || run->target == TARGET_MACHINE ||
            (run->target == TARGET_LAUNCHED && (run->state == RUN_RECORDING || run->state == RUN_DETACHED)))
            return true;
    }
    return query->scope.from_ms || query->scope.to_ms;
}

static void choose_rates(Comparison *comparison)
{
    const Query *a = comparison->queries[SIDE_A], *b = comparison->queries[SIDE_B];
    const double a_seconds = query_seconds(a), b_seconds = query_seconds(b);
    const bool same_length = fabs(a_seconds - b_seconds) <= SAME_LENGTH * a_seconds &&
                             profile_run(b->profile, b->table_end[TABLE_RUNS] - 1)->state != RUN_RECORDING;
    if ((is_excerpt(a) || is_excerpt(b)) && a_seconds > 0 && b_seconds > 0 && !same_length) {
        comparison->seconds[SIDE_A] = a_seconds;
        comparison->seconds[SIDE_B] = b_seconds;
    }
}

static void pair_columns(Comparison *comparison)
{
    const Query *a = comparison->queries[SIDE_A], *b = comparison->queries[SIDE_B];
    GArray *columns = comparison->columns = g_array_new(FALSE, FALSE, sizeof(ColumnPair));
    for (size_t number = 0; number < query_column_count(b); number++)
        g_array_append_vals(columns, &(ColumnPair){{NO_COLUMN, number}}, 1);
    for (size_t number = 0; a && number < query_column_count(a); number++) {
        size_t in_b;
        if (columns_lookup(b, query_column(a, number)->name, &in_b))
            g_array_index(columns, ColumnPair, in_b).numbers[SIDE_A] = number;
        else
            g_array_append_vals(columns, &(ColumnPair){{number, NO_COLUMN}}, 1);
    }
}

void sides_in_parallel(GThreadFunc function, void *a, void *b)
{
    GThread *thread = a ? g_thread_try_new("run-a", function, a, NULL) : NULL;
    function(b);
    if (thread)
        g_thread_join(thread);
    else if (a)
        function(a);
}

typedef struct {
    const Profile *profile;
    const Scope *scope;
    const char *const *metrics;
    bool for_diff;
    Query *query;
    GError *error;
} QueryJob;

static void *make_query(void *data)
{
    QueryJob *job = data;
    job->query = query_new(job->profile, job->scope, job->metrics, &job->error);
    if (job->query && job->for_diff)
        query_merge_namesakes(job->query);
    return NULL;
}

bool comparison_make_queries(Profile *const profiles[SIDE_COUNT], const Scope *scopes,
                             const char *const *metrics, Query *queries[SIDE_COUNT], GError **error)
{
    QueryJob jobs[SIDE_COUNT];
    for (Side side = SIDE_A; side < SIDE_COUNT; side++)
        jobs[side] =
            (QueryJob){profiles[side], scopes ? &scopes[side] : NULL, metrics, profiles[SIDE_A], NULL, NULL};
    sides_in_parallel(make_query, profiles[SIDE_A] ? &jobs[SIDE_A] : NULL, &jobs[SIDE_B]);
    const GError *failure = jobs[SIDE_A].error ? jobs[SIDE_A].error : jobs[SIDE_B].error;
    const bool made = !failure;
    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    for (Side side = SIDE_A; side < SIDE_COUNT; side++) {
        queries[side] = made ? g_steal_pointer(&jobs[side].query) : NULL;
        query_free(jobs[side].query);
        g_clear_error(&jobs[side].error);
    }
    return made;
}

Comparison *comparison_new(Query *a, Query *b)
{
    Comparison *comparison = g_new(Comparison, 1);
    *comparison = (Comparison){.queries = {a, b}, .memory = g_ptr_array_new_with_free_func(g_free)};
    row_set_init(&comparison->families, sizeof(PairFamily), offsetof(PairFamily, children));
    pair_columns(comparison);
    if (a) {
        query_merge_namesakes(a);
        query_merge_namesakes(b);
        choose_rates(comparison);
    }
    comparison->root = (Pair){{a ? query_root(a) : NULL, query_root(b)}, row_key(query_root(b)), 0, false};
    return comparison;
}

void comparison_free(Comparison *comparison)
{
    if (!comparison)
        return;
    g_array_unref(comparison->columns);
    g_ptr_array_unref(comparison->memory);
    row_set_deinit(&comparison->families);
    g_free(comparison);
}

Query *comparison_query(const Comparison *comparison, Side side)
{
    return comparison->queries[side];
}

bool comparison_is_diff(const Comparison *comparison)
{
    return comparison->queries[SIDE_A];
}

bool comparison_shares_events(const Comparison *comparison)
{
    return comparison_is_diff(comparison) &&
           comparison->columns->len < query_column_count(comparison->queries[SIDE_A]) +
                                          query_column_count(comparison->queries[SIDE_B]);
}

bool comparison_of_rates(const Comparison *comparison)
{
    return comparison->seconds[SIDE_B] > 0;
}

size_t comparison_column_count(const Comparison *comparison)
{
    return comparison->columns->len;
}

static size_t side_number(const Comparison *comparison, Side side, size_t column)
{
    return column < comparison->columns->len
               ? g_array_index(comparison->columns, ColumnPair, column).numbers[side]
               : NO_COLUMN;
}

const Column *comparison_side_column(const Comparison *comparison, Side side, size_t column)
{
    const size_t number = side_number(comparison, side, column);
    return number == NO_COLUMN ? NULL : query_column(comparison->queries[side], number);
}

const Column *comparison_column(const Comparison *comparison, size_t column)
{
    const Column *of_b = comparison_side_column(comparison, SIDE_B, column);
    return of_b ? of_b : comparison_side_column(comparison, SIDE_A, column);
}

bool comparison_find_column(const Comparison *comparison, const char *name, size_t *column, GError **error)
{
    const Query *a = comparison->queries[SIDE_A];
    size_t in_a;
    if (a && columns_lookup(a, name, &in_a))
        for (*column = 0; *column < comparison->columns->len; ++*column)
            if (side_number(comparison, SIDE_A, *column) == in_a)
                return true;
    return query_find_column(comparison->queries[SIDE_B], name, column, error);
}

static size_t preferred_column(const Comparison *comparison)
{
    const size_t preferred = query_default_column(comparison->queries[SIDE_B]);
    if (!comparison_is_diff(comparison) || comparison_side_column(comparison, SIDE_A, preferred))
        return preferred;
    for (size_t column = 0; column < query_column_count(comparison->queries[SIDE_B]); column++)
        if (comparison_side_column(comparison, SIDE_A, column))
            return column;
    return preferred;
}

size_t comparison_default_column(const Comparison *comparison)
{
    size_t column = preferred_column(comparison);
    double sum = 0;
    for (Side side = SIDE_A; side < SIDE_COUNT; side++)
        sum += comparison->queries[side] ? comparison_value(comparison, &comparison->root, side, column, true)
                                         : 0;
    if (!(sum > 0))
        comparison_find_column(comparison, EVENT_TIME, &column, NULL);
    return column;
}

const Pair *comparison_root(Comparison *comparison)
{
    return &comparison->root;
}

/* Busiest first, which is then how ties in any other order come out. */
static Pairs list_pairs(Comparison *comparison, GArray *pairs, bool by_total)
{
    const size_t count = pairs->len;
    const Pair *first = (const Pair *)pairs->data,
               **list = memory_with_huge_pages(g_new(const Pair *, count));
    g_ptr_array_add(comparison->memory, g_array_free(pairs, FALSE));
    g_ptr_array_add(comparison->memory, list);
    for (size_t i = 0; i < count; i++)
        list[i] = &first[i];
    const Pairs listed = {list, count, first};
    comparison_sort(comparison, listed, (SortOrder){.key = SORT_B, .column = 0, .total = by_total}, list);
    return listed;
}

typedef struct {
    Query *query;
    Grouping grouping;
} Listing;

static void *list_root(void *data)
{
    const Listing *listing = data;
    query_children(listing->query, query_root(listing->query), listing->grouping);
    return NULL;
}

Pairs comparison_children(Comparison *comparison, const Pair *pair, Grouping grouping)
{
    /* Keyed by the pair's address, so it must be one of this comparison's own. */
    PairFamily family = {.parent = pair, .grouping = grouping};
    const uint32_t known = row_set_find(&comparison->families, &family);
    if (known)
        return ((const PairFamily *)row_set_at(&comparison->families, known))->children;

    if (pair == &comparison->root && comparison_is_diff(comparison))
        sides_in_parallel(list_root, &(Listing){comparison->queries[SIDE_A], grouping},
                          &(Listing){comparison->queries[SIDE_B], grouping});
    Rows rows[SIDE_COUNT] = {0};
    for (Side side = SIDE_A; side < SIDE_COUNT; side++)
        if (pair->rows[side])
            rows[side] = query_children(comparison->queries[side], pair->rows[side], grouping);
    family.children =
        list_pairs(comparison, matching_pair_rows(comparison->queries, rows), grouping == BY_CALLEE);
    row_set_add(&comparison->families, &family);
    return family.children;
}

ComparisonMark comparison_mark(const Comparison *comparison)
{
    ComparisonMark mark = {.blocks = comparison->memory->len, .families = comparison->families.count};
    for (Side side = SIDE_A; side < SIDE_COUNT; side++)
        if (comparison->queries[side])
            mark.sides[side] = query_mark(comparison->queries[side]);
    return mark;
}

void comparison_forget_since(Comparison *comparison, const ComparisonMark *mark, const Pair *pair)
{
    g_ptr_array_set_size(comparison->memory, (gint)mark->blocks);
    row_set_truncate(&comparison->families, mark->families);
    for (Side side = SIDE_A; side < SIDE_COUNT; side++)
        if (comparison->queries[side])
            query_forget_since(comparison->queries[side], mark->sides[side], pair->rows[side]);
}

/* A row that a run lacks counts as 0 there, but not where the other run shows that replay cannot see it. */
static bool is_beyond_replay(const Comparison *comparison, const Pair *pair, Side side, size_t column,
                             bool total)
{
    const Side other = side == SIDE_A ? SIDE_B : SIDE_A;
    const size_t number = side_number(comparison, other, column);
    return pair && !pair->rows[side] && comparison->queries[side]->estimate && number != NO_COLUMN &&
           comparison_side_column(comparison, side, column)->source == SOURCE_MODELLED &&
           isnan(measure_row(comparison->queries[other], pair->rows[other], number, total, false).value);
}

static Measure measure_pair(const Query *query, const Pair *pair, Side side, size_t number, bool total,
                            bool with_error)
{
    return pair ? measure_row(query, pair->rows[side], number, total, with_error)
                : measure_run(query, number);
}

static Measure measure_side(const Comparison *comparison, const Pair *pair, Side side, size_t column,
                            bool total, bool with_error)
{
    const size_t number = side_number(comparison, side, column);
    if (number == NO_COLUMN || is_beyond_replay(comparison, pair, side, column, total))
        return MEASURE_UNKNOWN;
    const Query *query = comparison->queries[side];
    const double seconds = comparison->seconds[side];
    if (seconds == 0 || query_column(query, number)->kind == COLUMN_RATIO)
        return measure_pair(query, pair, side, number, total, with_error);
    Measure measure = measure_pair(query, pair, side, number, total, with_error);
    measure.value /= seconds;
    measure.error /= seconds;
    measure.spread /= seconds;
    return measure;
}

Figure comparison_figure(const Comparison *comparison, const Pair *pair, Side side, size_t column, bool total)
{
    return measure_figure(measure_side(comparison, pair, side, column, total, true));
}

double comparison_value(const Comparison *comparison, const Pair *pair, Side side, size_t column, bool total)
{
    return measure_side(comparison, pair, side, column, total, false).value;
}

static Change judge_pair(const Comparison *comparison, const Pair *pair, size_t column, bool total)
{
    return verdict_judge(measure_side(comparison, pair, SIDE_A, column, total, true),
                         measure_side(comparison, pair, SIDE_B, column, total, true),
                         comparison_side_column(comparison, SIDE_A, column),
                         comparison_side_column(comparison, SIDE_B, column));
}

static bool is_real(Verdict verdict)
{
    return verdict == VERDICT_LOWER || verdict == VERDICT_HIGHER;
}

Change comparison_change(const Comparison *comparison, const Pair *pair, size_t column, bool total)
{
    Change change = judge_pair(comparison, pair, column, total);
    /* The first column is time, which is the best known. */
    if (pair && comparison_is_diff(comparison) && !pair->rows[SIDE_A] != !pair->rows[SIDE_B] &&
        (is_real(change.verdict) || is_real(judge_pair(comparison, pair, 0, true).verdict)))
        change.only_in = pair_side(pair);
    return change;
}
