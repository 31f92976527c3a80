#include "query/advice.h"

#include "query/measure.h"
#include "query/ranking.h"
#include "query/state.h"

#define NOTABLE_SHARE 0.1 /* of the time, for one function to decide the advice */

typedef struct {
    const char *name;
    const char *cost, *rate; /* its metrics */
} Level;

static const Level levels[] = {
    {"the last-level cache", "llc-cost", "llc-mpki"},
    {"L2", "l2-cost", "l2-mpki"},
    {"the L1 data cache", "l1d-cost", "l1d-mpki"},
};

static bool find_known(const Query *query, const char *name, size_t *column)
{
    return columns_lookup(query, name, column) && !isnan(measure_run(query, *column).value);
}

/* The subject is the run, or a function with its share of the time. */
static char *say_look(const Level *level, const Column *column, double value, const char *subject)
{
    const char *mark = column->source == SOURCE_MODELLED ? "~" : "";
    if (column->share)
        return g_strdup_printf(
            "Look at %s first: %s may spend %s%.0f%% of its cycles on misses there; %.0f%% is worth a look.",
            level->name, subject, mark, 100 * value, 100 * column->threshold);
    return g_strdup_printf(
        "Look at %s first: %s misses it %s%.*f times per 1000 instructions; %g is worth a look.", level->name,
        subject, mark, value < 10, value, column->threshold);
}

/* The functions that take much of the time. A run's other instructions can dilute their misses to nothing. */
static GArray *find_notable(Query *query)
{
    GArray *notable = g_array_new(FALSE, FALSE, sizeof(Ranked));
    const Rows functions = query->time_event ? query_children(query, &query->root, BY_FUNCTION) : (Rows){0};
    const double whole = functions.count ? measure_row(query, &query->root, 0, true, false).value : 0;
    for (size_t i = 0; i < functions.count; i++) {
        const double share = measure_row(query, functions.rows[i], 0, false, false).value / whole;
        if (share >= NOTABLE_SHARE)
            g_array_append_vals(notable, &(Ranked){rank_descending(share), (uintptr_t)functions.rows[i]}, 1);
    }
    ranked_sort((Ranked *)notable->data, notable->len);
    return notable;
}

static char *advise_on_function(const Query *query, const Level *level, size_t column, const Row *function)
{
    const Figure figure = query_self(query, function, column);
    if (!column_flags(query_column(query, column), (Figure){figure.value, 0}))
        return NULL;
    const double share = query_self(query, function, 0).value / query_total(query, &query->root, 0).value;
    g_autofree char *subject =
        g_strdup_printf("%s takes %.0f%% of the time and", function->key.name, 100 * share);
    return say_look(level, query_column(query, column), figure.value, subject);
}

char *advice_on_levels(Query *query)
{
    g_autoptr(GArray) notable = NULL;
    for (const Level *level = levels; level < levels + G_N_ELEMENTS(levels); level++) {
        size_t number;
        if (!find_known(query, level->cost, &number) && !find_known(query, level->rate, &number))
            continue;
        const Column *column = query_column(query, number);
        const double value = measure_run(query, number).value;
        if (column->threshold > 0 && value > column->threshold)
            return say_look(level, column, value, "the run");
        notable = notable ? notable : find_notable(query);
        for (guint i = 0; i < notable->len; i++) {
            char *advice = advise_on_function(query, level, number,
                                              (const Row *)g_array_index(notable, Ranked, i).value);
            if (advice)
                return advice;
        }
    }
    if (notable && query->estimate && query->estimate->covered_share < WELL_COVERED)
        return g_strdup(
            "Replay covered too little of the run to tell whether a cache level is worth a look.");
    return notable ? g_strdup("No cache level that was recorded misses often enough to be worth a look.")
                   : NULL;
}
