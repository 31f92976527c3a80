#include "query/formula.h"

#include "output/format.h"
#include "support/figures.h"
#include "support/synthetic.h"
#include "support/unit.h"

static const char *const names[] = {"l1d-miss", "l2-miss", "zero", "unknown", "cpu/event=3/"};
static const Figure figures[] = {{400, 40}, {100, 5}, {0, 0}, {NAN, NAN}, {7, 0}};

static bool resolve(__attribute__((unused)) void *data, const char *name, size_t *input)
{
    for (*input = 0; *input < G_N_ELEMENTS(names); ++*input)
        if (strcmp(names[*input], name) == 0)
            return true;
    return false;
}

static Figure evaluate(const char *text)
{
    g_autofree Formula *formula = formula_parse(text, resolve, NULL, NULL);
    assert_non_null(formula);
    Figure inputs[FORMULA_INPUT_LIMIT];
    for (size_t i = 0; formula && i < formula->input_count; i++)
        inputs[i] = figures[formula->inputs[i]];
    return formula_evaluate(formula, inputs);
}

static void assert_mistake(const char *text, const char *wanted)
{
    g_autoptr(GError) error = NULL;
    assert_null(formula_parse(text, resolve, NULL, &error));
    if (!strstr(error->message, wanted))
        fail_msg("no '%s' in: %s", wanted, error->message);
}

TEST(operators_bind_as_in_arithmetic)
{
    assert_same(evaluate("2 + 3 * 4 - 10 / 5 / 2").value, 13);
    assert_same(evaluate("-(1 - 4) * 1e2 * 50%").value, 150);
    assert_same(evaluate("l1d-miss-l2-miss-1").value, 299);
    assert_same(evaluate("max(l2-miss, min(3, 2)) + \"cpu/event=3/\"").value, 107);
}

TEST(division_by_zero_and_unknown_inputs_give_unknown)
{
    const char *const texts[] = {"1 / zero",    "zero / zero",     "1 / (1 / zero)",
                                 "0 * unknown", "max(1, unknown)", "1e300 * 1e300"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        assert_false(figure_known(evaluate(texts[i])));
}

TEST(errors_go_through_a_formula)
{
    assert_same(evaluate("l2-miss / l1d-miss").error, 0.25 * hypot(0.1, 0.05));
    assert_same(evaluate("l2-miss + l2-miss").error, 10);
    assert_same(evaluate("l2-miss / l2-miss").error, 0);
}

TEST(a_mistake_is_shown_at_its_place)
{
    assert_mistake("l2-miss / * 3", "at character 11: l2-miss / <HERE>* 3");
    assert_mistake("1 + l3-miss", "no column 'l3-miss' at character 5");
    assert_mistake("(1 + 2", "expected ')' at character 7");
    assert_mistake("1 2", "expected an operator");
    assert_mistake("", "expected a number");
    assert_mistake("\"open", "never closed");
    g_autofree char *deep = g_strnfill(4000, '(');
    assert_mistake(deep, "nesting deeper");
}

TEST(metrics_build_on_each_other_and_carry_thresholds_and_sources)
{
    Synthetic s = synthetic_new();
    g_autoptr(Profile) profile = s.profile;
    synthetic_count(&s, "main", "l2-miss", SOURCE_MODELLED, 30);
    synthetic_count(&s, "main", "instructions", SOURCE_MEASURED, 100);
    const char *const metrics[] = {"bad?=1", "absent?=cycles", "l2-mpki = 2 * l2-miss",
                                   "bad=l2-mpki / instructions > 50%", NULL};
    g_autoptr(Query) query = query_new(profile, NULL, metrics, NULL);
    const Column *bad = query_column(query, column_named(query, "bad"));
    const Figure figure = self_of(query, query_root(query), "bad");
    assert_string_equal(format_marked(bad, figure.value).text, "~60.0%");
    assert_true(column_flags(bad, figure) && !column_flags(bad, (Figure){0.6, 0.2}));
    assert_int_equal(query_column_count(query), 4);

    const char *const wrong[] = {"absent=cycles", "instructions=1", "no formula", "=1", "loop=loop"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        assert_null(query_new(profile, NULL, (const char *[]){wrong[i], NULL}, NULL));
}

TEST(figures_are_rounded_for_people)
{
    const struct {
        Formatted formatted;
        const char *wanted;
    } cases[] = {
        {format_count(988), "988"},
        {format_count(999.6), "1.0k"},
        {format_count(9960), "10k"},
        {format_count(-1.24e6), "-1.2M"},
        {format_count(NAN), "-"},
        {format_count(0.3), "0.3"},
        {format_duration(12.34e6), "12.3ms"},
        {format_duration(999.9e6), "1.00s"},
        {format_number(0.618), "0.62"},
        {format_number(0.0061), "0.006"},
        {format_share(0.6123), "61.2%"},
        {format_error((Figure){100, 4}), "4%"},
        {format_error((Figure){1, 4}), ">99%"},
        {format_ratio(0.5), "0.50x"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(cases[i].formatted.text, cases[i].wanted);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_bind_as_in_arithmetic),
        cmocka_unit_test(division_by_zero_and_unknown_inputs_give_unknown),
        cmocka_unit_test(errors_go_through_a_formula),
        cmocka_unit_test(a_mistake_is_shown_at_its_place),
        cmocka_unit_test(metrics_build_on_each_other_and_carry_thresholds_and_sources),
        cmocka_unit_test(figures_are_rounded_for_people),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
