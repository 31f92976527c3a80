/* What must hold of any profile, tried on seeded random ones. */
#include "query/choices.h"
#include "query/name_index.h"
#include "query/stacks.h"
#include "support/figures.h"
#include "support/synthetic.h"
#include "support/unit.h"

enum {
    SEEDS = 12,
    EVENTS = 4,
};

/* Every third is replayed, and the last has enough rows to be summed in one sweep. */
static Profile *random_profile(uint32_t seed)
{
    const uint32_t size = seed == SEEDS ? 1500 : 2 + seed;
    return synthetic_random(
        (SyntheticShape){seed, size, 4 * size, 20 * size, 2 + 3 * seed, seed, seed % 3 == 1 ? 15 : 0, true});
}

static double or_zero(Figure figure)
{
    return figure_known(figure) ? figure.value : 0;
}

static void assert_children_add_up(Query *query, const Row *row, Grouping grouping)
{
    const Rows rows = query_children(query, row, grouping);
    for (size_t column = 0; column < query_column_count(query); column++) {
        if (query_column(query, column)->kind == COLUMN_RATIO)
            continue;
        const double total = or_zero(query_total(query, row, column));
        double sum = 0;
        for (size_t i = 0; i < rows.count; i++) {
            const double self = or_zero(query_self(query, rows.rows[i], column));
            const double within = or_zero(query_total(query, rows.rows[i], column));
            assert_true(self <= within * (1 + 1e-9) && within <= total * (1 + 1e-9));
            sum += self;
        }
        assert_same(sum, or_zero(query_self(query, row, column)));
    }
}

static bool divides(Grouping grouping)
{
    return grouping != BY_CALLER && grouping != BY_CALLEE;
}

TEST(self_counts_add_up_in_every_grouping_and_nesting)
{
    for (uint32_t seed = 1; seed <= SEEDS; seed++) {
        g_autoptr(Profile) profile = random_profile(seed);
        g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
        for (Grouping outer = 0; outer <= BY_STACK; outer++) {
            if (divides(outer))
                assert_children_add_up(query, query_root(query), outer);
            const Rows rows = query_children(query, query_root(query), outer);
            for (size_t i = 0; i < MIN(rows.count, seed == SEEDS ? 0 : 6); i++)
                for (Grouping inner = 0; inner <= BY_STACK; inner++)
                    if (divides(inner))
                        assert_children_add_up(query, rows.rows[i], inner);
        }
    }
}

static void assert_flames_add_up(Query *query, const Row *row, double sum)
{
    const Rows callees = query_children(query, row, BY_CALLEE);
    for (size_t i = 0; i < callees.count; i++) {
        sum += query_total(query, callees.rows[i], 0).value;
        assert_flames_add_up(query, callees.rows[i], query_self(query, callees.rows[i], 0).value);
    }
    assert_same(sum, query_total(query, row, 0).value);
}

TEST(callees_from_the_root_add_up)
{
    for (uint32_t seed = 1; seed <= SEEDS; seed++) {
        g_autoptr(Profile) profile = random_profile(seed);
        g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
        assert_flames_add_up(query, query_root(query), 0);
    }
}

/* The plain way: walk each sample's stack. */
static double *walk_totals(const Profile *profile, EventId event)
{
    double *totals = g_new0(double, profile_end(profile, TABLE_FUNCTIONS));
    g_autofree uint32_t *last_seen = g_new0(uint32_t, profile_end(profile, TABLE_FUNCTIONS));
    for (uint32_t id = 1; id < profile_end(profile, TABLE_OBSERVATIONS); id++) {
        const Observation *seen = profile_observation(profile, id);
        for (StackId stack = seen->stack; stack && seen->event == event;
             stack = profile_stack(profile, stack)->caller) {
            FrameId frame = profile_location(profile, profile_stack(profile, stack)->location)->frame;
            for (; frame; frame = profile_frame(profile, frame)->inlined_into) {
                const FunctionId function = profile_frame(profile, frame)->function;
                totals[function] += last_seen[function] == id ? 0 : (double)seen->value;
                last_seen[function] = id;
            }
        }
    }
    return totals;
}

TEST(totals_equal_those_from_walking_every_stack)
{
    for (uint32_t seed = 1; seed <= SEEDS; seed++) {
        g_autoptr(Profile) profile = random_profile(seed);
        g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
        g_autofree double *walked =
            walk_totals(profile, profile_event_named(profile, EVENT_TIME, SOURCE_MEASURED));
        const Rows rows = query_children(query, query_root(query), BY_FUNCTION);
        for (size_t i = 0; i < rows.count; i++)
            if (row_key(rows.rows[i])->id)
                assert_same(query_total(query, rows.rows[i], 0).value, walked[row_key(rows.rows[i])->id]);
    }
}

static void add_values(void *sums, __attribute__((unused)) StackId stack, const double *values)
{
    for (size_t column = 0; column < EVENTS; column++)
        ((double *)sums)[column] += values[column];
}

TEST(stacks_and_the_timeline_add_up_to_the_totals)
{
    for (uint32_t seed = 1; seed <= SEEDS; seed++) {
        g_autoptr(Profile) profile = random_profile(seed);
        g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
        double sums[EVENTS] = {0}, rates[7];
        query_visit_stacks(query, (size_t[]){0, 1, 2, 3}, EVENTS, add_values, sums);
        for (size_t column = 0; column < EVENTS; column++) {
            const double total = query_total(query, query_root(query), column).value;
            assert_same(sums[column], total);
            query_series(query, column, rates, G_N_ELEMENTS(rates));
            double area = 0;
            for (size_t step = 0; step < G_N_ELEMENTS(rates); step++)
                area += fmax(rates[step], 0) * query_seconds(query) / G_N_ELEMENTS(rates);
            assert_same(area, total);
        }
    }
}

static void assert_same_figure(Figure figure, Figure wanted)
{
    assert_int_equal(figure_known(figure), figure_known(wanted));
    if (figure_known(wanted)) {
        assert_same(figure.value, wanted.value);
        assert_same(figure.error, wanted.error);
    }
}

/* `query` forgets each row's children after use, and is asked twice. `fresh` keeps them. */
static void assert_same_rows(Query *query, const Row *row, Query *fresh, const Row *wanted,
                             const Grouping *levels, size_t depth)
{
    for (size_t column = 0; column < query_column_count(query); column++) {
        assert_same_figure(query_self(query, row, column), query_self(fresh, wanted, column));
        assert_same_figure(query_total(query, row, column), query_total(fresh, wanted, column));
    }
    for (int turn = 0; depth > 0 && turn < 2; turn++) {
        const QueryMark mark = query_mark(query);
        const Rows rows = query_children(query, row, *levels),
                   others = query_children(fresh, wanted, *levels);
        assert_int_equal(rows.count, others.count);
        for (size_t i = 0; i < MIN(rows.count, 3); i++)
            assert_same_rows(query, rows.rows[i], fresh, others.rows[i], levels + 1, depth - 1);
        query_forget_since(query, mark, row);
    }
}

TEST(refocusing_and_forgetting_change_no_figure)
{
    static const Scope scopes[] = {{0}, {.under = 2}, {.module = 1, .thread = 1}, {.task = 1}, {.object = 1}};
    static const Grouping nestings[][3] = {{BY_THREAD, BY_FUNCTION, BY_TASK},
                                           {BY_TASK, BY_THREAD, BY_LINE},
                                           {BY_FUNCTION, BY_THREAD, BY_CALLER}};
    for (uint32_t seed = 1; seed < SEEDS; seed++) {
        g_autoptr(Profile) profile = random_profile(seed);
        g_autoptr(Query) origin = query_new(profile, &(Scope){.under = seed % 2}, NULL, NULL);
        assert_null(query_refocus(origin, &(Scope){.from_ms = 1}));
        for (const Scope *scope = scopes; scope < scopes + G_N_ELEMENTS(scopes); scope++) {
            g_autoptr(Query) query = query_refocus(origin, scope);
            g_autoptr(Query) fresh = query_new(profile, scope, NULL, NULL);
            for (size_t i = 0; i < G_N_ELEMENTS(nestings); i++)
                assert_same_rows(query, query_root(query), fresh, query_root(fresh), nestings[i], 3);
        }
    }
}

static void assert_unchanged(Comparison *comparison, const Pair *pair, Grouping grouping)
{
    const Pairs pairs = comparison_children(comparison, pair, grouping);
    for (size_t i = 0; i < pairs.count; i++) {
        assert_true(pairs.pairs[i]->rows[SIDE_A] && pairs.pairs[i]->rows[SIDE_B]);
        for (size_t column = 0; column < comparison_column_count(comparison); column++) {
            const Change change = comparison_change(comparison, pairs.pairs[i], column, (i + column) % 2);
            assert_true(figure_known(change.b) ? change.delta.value == 0 && change.verdict == VERDICT_NOISE
                                               : change.verdict == VERDICT_NONE);
        }
    }
}

TEST(a_profile_against_itself_shows_no_change)
{
    for (uint32_t seed = 1; seed < SEEDS; seed++) {
        g_autoptr(Profile) profile = random_profile(seed);
        g_autoptr(Query) a = query_new(profile, NULL, NULL, NULL);
        g_autoptr(Query) b = query_new(profile, NULL, NULL, NULL);
        g_autoptr(Comparison) comparison = comparison_new(a, b);
        for (Grouping outer = 0; outer <= BY_STACK; outer++) {
            assert_unchanged(comparison, comparison_root(comparison), outer);
            const Pair *first = comparison_children(comparison, comparison_root(comparison), outer).pairs[0];
            for (Grouping inner = 0; inner <= BY_STACK; inner++)
                assert_unchanged(comparison, first, inner);
        }
    }
}

TEST(the_index_of_names_finds_what_a_plain_search_does)
{
    static const char *const texts[] = {"1",      "N_1",    "10",        "SO.1", "m.c",
                                        "simsim", "n_1sim", "function_", "x"};
    for (uint32_t seed = 1; seed <= SEEDS; seed++) {
        g_autoptr(Profile) profile = random_profile(seed);
        g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
        g_autoptr(Comparison) comparison = comparison_new(NULL, query);
        const Pairs pairs =
            comparison_children(comparison, comparison_root(comparison), seed % (BY_STACK + 1));
        g_autoptr(NameIndex) index = name_index_new(pairs);
        for (size_t text = 0; text < G_N_ELEMENTS(texts); text++) {
            g_autofree bool *matches = name_index_match(index, texts[text]);
            for (size_t i = 0; i < pairs.count; i++)
                assert_int_equal(matches[i], row_matches(pairs.stored[i].key, texts[text]));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(self_counts_add_up_in_every_grouping_and_nesting),
        cmocka_unit_test(callees_from_the_root_add_up),
        cmocka_unit_test(totals_equal_those_from_walking_every_stack),
        cmocka_unit_test(stacks_and_the_timeline_add_up_to_the_totals),
        cmocka_unit_test(refocusing_and_forgetting_change_no_figure),
        cmocka_unit_test(a_profile_against_itself_shows_no_change),
        cmocka_unit_test(the_index_of_names_finds_what_a_plain_search_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
