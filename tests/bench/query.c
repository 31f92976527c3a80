/* query time                        how long each step of a view takes on large profiles
 * query write FILE SAMPLES STACKS   saves a random session, for timing the commands */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "query/annotate.h"
#include "query/compare.h"
#include "query/summary.h"
#include "session/session.h"
#include "support/synthetic.h"

enum {
    SCREEN_ROWS = 50,
    EVENTS = 4,
};

static void lap(const char *what)
{
    static uint64_t last_ns;
    if (what)
        printf("  %-34s %8.1f ms\n", what, (double)(clock_now_ns() - last_ns) / NS_PER_MS);
    last_ns = clock_now_ns();
}

static void paint(const Comparison *comparison, const Pair *const *pairs, size_t count, bool total)
{
    for (size_t i = 0; i < MIN(count, SCREEN_ROWS); i++)
        for (size_t column = 0; column < EVENTS; column++)
            comparison_change(comparison, pairs[i], column, total);
}

static void time_table(Comparison *comparison)
{
    const Pairs functions = comparison_children(comparison, comparison_root(comparison), BY_FUNCTION);
    g_autofree const Pair **pairs = g_memdup2(functions.pairs, functions.count * sizeof(const Pair *));
    lap("list the functions");
    const SortKey key = comparison_is_diff(comparison) ? SORT_DELTA : SORT_B;
    comparison_sort(comparison, functions, (SortOrder){key, EVENTS - 1, false, false}, pairs);
    paint(comparison, pairs, functions.count, false);
    lap("first sort and paint");
    paint(comparison, pairs + functions.count / 2, functions.count / 2, false);
    lap("paint another page");
    comparison_sort(comparison, functions, (SortOrder){key, 1, false, false}, pairs);
    lap("sort by another column");
    comparison_sort(comparison, functions, (SortOrder){key, EVENTS, false, false}, pairs);
    lap("sort by a metric");
    comparison_sort(comparison, functions, (SortOrder){.key = SORT_NAME}, pairs);
    lap("sort by name");
    if (comparison_is_diff(comparison)) {
        comparison_sort(comparison, functions, (SortOrder){SORT_VERDICT, 1, false, false}, pairs);
        lap("sort by verdict");
    }
    comparison_sort(comparison, functions, (SortOrder){key, 2, true, false}, pairs);
    paint(comparison, pairs, functions.count, true);
    lap("sort by a total, and paint");
    const Pairs callers = comparison_children(comparison, pairs[0], BY_CALLER);
    paint(comparison, callers.pairs, callers.count, true);
    lap("expand the top row");
    annotation_free(annotation_new(comparison_query(comparison, SIDE_B), pairs[0]->rows[SIDE_B], NULL));
    lap("annotate it");
    comparison_children(comparison, comparison_root(comparison), BY_THREAD);
    lap("regroup by thread");
    comparison_children(comparison, comparison_root(comparison), BY_LINE);
    lap("regroup by line");
}

static void time_shape(const char *title, SyntheticShape shape, bool diff)
{
    g_autoptr(Profile) profile = synthetic_random(shape);
    printf("%s\n", title);
    lap(NULL);
    g_autoptr(Query) a = diff ? query_new(profile, NULL, NULL, NULL) : NULL;
    g_autoptr(Query) b = query_new(profile, NULL, NULL, NULL);
    g_autoptr(Comparison) comparison = comparison_new(a, b);
    lap("query");
    summary_free(summary_new(b));
    lap("summary");
    time_table(comparison);
}

static int write_session(const char *path, uint32_t samples, uint32_t stacks)
{
    g_autoptr(Profile) profile =
        synthetic_random((SyntheticShape){1, stacks / 10, stacks, samples, 30, 8, 0, false});
    g_autoptr(GError) error = NULL;
    if (session_save(profile, path, &error))
        return 0;
    fprintf(stderr, "%s\n", error->message);
    return 1;
}

int main(int argc, char **argv)
{
    if (argc == 5 && strcmp(argv[1], "write") == 0)
        return write_session(argv[2], (uint32_t)strtoul(argv[3], NULL, 10),
                             (uint32_t)strtoul(argv[4], NULL, 10));
    SyntheticShape shape = {
        .seed = 1, .functions = 100000, .stacks = 1000000, .samples = 2000000, .depth = 30, .threads = 8};
    time_shape("100,000 functions, a million stacks, two million samples", shape, false);
    time_shape("the same against itself", shape, true);
    shape.depth = 500;
    time_shape("the same with stacks up to 500 deep", shape, false);
    shape.depth = 30;
    shape.windows = 10000;
    time_shape("the same with misses from 10,000 replayed windows", shape, false);
    return 0;
}
