#include "base/clock.h"
#include "base/statistics.h"
#include "query/annotate.h"
#include "query/choices.h"
#include "query/regression.h"
#include "query/summary.h"
#include "support/figures.h"
#include "support/synthetic.h"
#include "support/unit.h"

typedef struct {
    Synthetic a, b;
    Query *queries[SIDE_COUNT];
    Comparison *comparison;
} Runs;

static Runs start(void)
{
    return (Runs){.a = synthetic_new(), .b = synthetic_new()};
}

static void end(Runs *runs)
{
    comparison_free(runs->comparison);
    query_free(runs->queries[SIDE_A]);
    query_free(runs->queries[SIDE_B]);
    profile_free(runs->a.profile);
    profile_free(runs->b.profile);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Runs, end)

static Pairs compare(Runs *runs, Grouping grouping)
{
    if (!runs->comparison) {
        runs->queries[SIDE_A] = query_new(runs->a.profile, NULL, NULL, NULL);
        runs->queries[SIDE_B] = query_new(runs->b.profile, NULL, NULL, NULL);
        runs->comparison = comparison_new(runs->queries[SIDE_A], runs->queries[SIDE_B]);
    }
    return comparison_children(runs->comparison, comparison_root(runs->comparison), grouping);
}

static const Pair *pair_named(Runs *runs, const char *name)
{
    const Pairs pairs = compare(runs, BY_FUNCTION);
    for (size_t i = 0; i < pairs.count; i++)
        if (strcmp(pairs.pairs[i]->key->name, name) == 0)
            return pairs.pairs[i];
    fail_msg("no pair %s", name);
    return comparison_root(runs->comparison);
}

static Change change_of(Runs *runs, const char *name)
{
    const Pair *pair = pair_named(runs, name);
    return comparison_change(runs->comparison, pair, 0, false);
}

static void misses(Synthetic *s, const char *stack, unsigned samples)
{
    synthetic_samples(s, stack, "l2-miss", samples, 100);
}

static void watch_for(const Synthetic *s, TargetKind target, uint64_t seconds)
{
    Run run = *profile_run(s->profile, s->run);
    run.target = target;
    run.duration_ns = seconds * NS_PER_SECOND;
    profile_put_run(s->profile, &run);
}

TEST(a_function_is_unchanged_although_another_got_better)
{
    g_auto(Runs) runs = start();
    misses(&runs.a, "steady", 1000);
    misses(&runs.a, "mended", 4000);
    misses(&runs.a, "gone", 50);
    misses(&runs.b, "fresh", 50);
    misses(&runs.b, "mended", 2000);
    misses(&runs.b, "steady", 1020);
    assert_int_equal(change_of(&runs, "steady").verdict, VERDICT_NOISE);
    const Change mended = change_of(&runs, "mended");
    assert_true(mended.verdict == VERDICT_LOWER && mended.ratio == 0.5 && mended.delta.value == -200000);
    assert_null(pair_named(&runs, "fresh")->rows[SIDE_A]);
    assert_null(pair_named(&runs, "gone")->rows[SIDE_B]);
    assert_true(change_of(&runs, "fresh").verdict == VERDICT_HIGHER &&
                isnan(change_of(&runs, "fresh").ratio));
}

TEST(functions_pair_across_clones_and_a_renamed_executable)
{
    g_auto(Runs) runs = start();
    misses(&runs.a, "old!solve.constprop.0", 30);
    misses(&runs.a, "old!solve.part.0.cold", 10);
    misses(&runs.a, "old!grow(int) [clone .isra.0]", 5);
    misses(&runs.a, "libm.so.5!java.util.List.part", 1);
    misses(&runs.b, "new!solve", 40);
    misses(&runs.b, "new!grow(int)", 5);
    misses(&runs.b, "libm.so.6!java.util.List.part", 1);
    assert_int_equal(compare(&runs, BY_FUNCTION).count, 3);
    assert_same(change_of(&runs, "solve").ratio, 1);
    assert_same(change_of(&runs, "grow(int)").ratio, 1);
    assert_same(change_of(&runs, "java.util.List.part").ratio, 1);
    assert_int_equal(compare(&runs, BY_MODULE).count, 2);
}

TEST(namesakes_in_two_modules_stay_apart)
{
    g_auto(Runs) runs = start();
    misses(&runs.a, "init", 10);
    misses(&runs.a, "libz.so!init", 500);
    misses(&runs.b, "libz.so!init", 500);
    misses(&runs.b, "init", 10);
    const Pairs pairs = compare(&runs, BY_FUNCTION);
    assert_int_equal(pairs.count, 2);
    assert_same(comparison_change(runs.comparison, pairs.pairs[0], 0, false).ratio, 1);
}

static void miss_without_symbol(Synthetic *s, const char *path, const char *build_id)
{
    const ModuleId module = profile_add_module(s->profile, path, build_id);
    g_autofree char *name = g_strconcat(path, "+0x1040", NULL);
    const StackId stack = profile_put_stack(
        s->profile, &(Stack){0, profile_add_named_location(s->profile, module, name, NULL, 0)});
    profile_put_observation(
        s->profile,
        &(Observation){1, stack, s->context, 0,
                       (uint16_t)profile_add_event(s->profile, s->run, "l2-miss", (Event){0}), 1});
}

TEST(functions_without_symbols_pair_only_within_one_build)
{
    g_auto(Runs) rebuilt = start();
    miss_without_symbol(&rebuilt.a, "sim", "aa");
    miss_without_symbol(&rebuilt.b, "sim", "bb");
    assert_int_equal(compare(&rebuilt, BY_FUNCTION).count, 2);
    g_auto(Runs) renamed = start();
    miss_without_symbol(&renamed.a, "sim", "aa");
    miss_without_symbol(&renamed.b, "copy", "aa");
    assert_int_equal(compare(&renamed, BY_FUNCTION).count, 1);
}

static unsigned poisson(GRand *random, double mean)
{
    unsigned count = 0;
    while ((mean += log1p(-g_rand_double(random))) > 0)
        count++;
    return count;
}

TEST(sampling_at_two_frequencies_seldom_shows_a_change)
{
    g_auto(Runs) runs = start();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 1000; i++) {
        g_autofree char *name = g_strdup_printf("f%d", i);
        const double slow_samples = 0.1 * pow(1000, i / 1000.0);
        synthetic_samples(&runs.a, name, "time", poisson(random, slow_samples), 10 * NS_PER_MS);
        synthetic_samples(&runs.b, name, "time", poisson(random, 10 * slow_samples), NS_PER_MS);
    }
    const Pairs pairs = compare(&runs, BY_FUNCTION);
    unsigned changed = 0;
    for (size_t i = 0; i < pairs.count; i++)
        changed += comparison_change(runs.comparison, pairs.pairs[i], 0, false).verdict != VERDICT_NOISE;
    assert_in_range(pairs.count, 900, 1000);
    assert_in_range(changed, 0, 15);
}

TEST(attached_runs_compare_as_rates_and_whole_jobs_do_not)
{
    for (TargetKind target = TARGET_LAUNCHED; target <= TARGET_MACHINE; target++) {
        g_auto(Runs) runs = start();
        watch_for(&runs.a, target, 2);
        watch_for(&runs.b, target, 6);
        misses(&runs.a, "serve", 1000);
        misses(&runs.b, "serve", 3000);
        const Change change = change_of(&runs, "serve");
        assert_int_equal(comparison_of_rates(runs.comparison), target != TARGET_LAUNCHED);
        assert_int_equal(change.verdict, target == TARGET_LAUNCHED ? VERDICT_HIGHER : VERDICT_NOISE);
        assert_same(change.b.value, target == TARGET_LAUNCHED ? 300000 : 50000);
    }
}

TEST(measured_against_modelled_gets_no_verdict)
{
    g_auto(Runs) runs = start();
    misses(&runs.a, "main", 1000);
    synthetic_count(&runs.b, "main", "l2-miss", SOURCE_MODELLED, 10);
    assert_int_equal(change_of(&runs, "main").verdict, VERDICT_NONE);
    assert_same(change_of(&runs, "main").ratio, 0.0001);
    assert_false(regression_check(runs.comparison, "l2-miss:10%", &(Regression){0}, NULL));
}

TEST(a_row_that_one_run_lacks_is_no_modelled_zero_where_replay_is_blind)
{
    g_auto(Runs) runs = start();
    for (Synthetic *s = &runs.a; s; s = s == &runs.a ? &runs.b : NULL) {
        synthetic_samples(s, s == &runs.a ? "old" : "new", "time", 100, NS_PER_MS);
        synthetic_window(s, NS_PER_MS);
        synthetic_window_count(s, s == &runs.a ? "old" : "new", "l2-miss", 100);
    }
    runs.b.context = profile_put_context(runs.b.profile, &(Context){.thread = 1, .in_kernel = 1});
    synthetic_samples(&runs.b, "kernel!fault", "time", 1, NS_PER_MS);
    const Pair *fault = pair_named(&runs, "fault"), *added = pair_named(&runs, "new");
    const size_t column = column_named(runs.queries[SIDE_B], "l2-miss");
    assert_false(figure_known(comparison_change(runs.comparison, fault, column, false).a));
    assert_same(comparison_change(runs.comparison, fault, 0, false).a.value, 0);
    assert_same(comparison_change(runs.comparison, added, column, false).a.value, 0);
}

/* A second in `met`, and some time in code that no window ran. */
static void replay_in_part(Synthetic *s, uint64_t misses_per_ms, unsigned unmet_ms)
{
    for (s->time_ms = 0; s->time_ms < 1000; s->time_ms += 50) {
        synthetic_samples(s, "main;met", "time", 50, NS_PER_MS);
        synthetic_window(s, NS_PER_MS);
        ((Window *)profile_window(s->profile, s->window))->undisturbed_ns = NS_PER_MS;
        synthetic_window_count(s, "main;met", "l2-miss", misses_per_ms);
    }
    synthetic_samples(s, "main;unmet", "time", unmet_ms, NS_PER_MS);
}

TEST(a_total_that_leaves_out_over_a_tenth_of_its_time_gets_no_verdict)
{
    for (unsigned unmet_ms = 100; unmet_ms <= 120; unmet_ms += 20) {
        g_auto(Runs) runs = start();
        replay_in_part(&runs.a, 1000, unmet_ms);
        replay_in_part(&runs.b, 9000, 0);
        runs.a.context = profile_put_context(runs.a.profile, &(Context){.thread = 1, .in_kernel = 1});
        synthetic_samples(&runs.a, "main;kernel!fault", "time", 5000, NS_PER_MS);
        const bool partial = unmet_ms == 120;
        const Pair *caller = pair_named(&runs, "main"), *met = pair_named(&runs, "met");
        const Query *a = runs.queries[SIDE_A];
        const size_t column = column_named(a, "l2-miss");
        assert_int_equal(comparison_change(runs.comparison, met, column, true).verdict, VERDICT_HIGHER);
        assert_int_equal(comparison_change(runs.comparison, caller, column, true).verdict,
                         partial ? VERDICT_NONE : VERDICT_HIGHER);
        Regression regression;
        assert_true(regression_check(runs.comparison, "l2-miss:10%", &regression, NULL));
        assert_int_equal(regression.outcome, partial ? LIMIT_PASSED_IN_PART : LIMIT_PASSED);
        assert_int_equal(figure_known(total_of(a, caller->rows[SIDE_A], "l2-conflict")), !partial);
    }
}

TEST(a_partial_trial_does_not_pull_the_mean_down)
{
    g_auto(Runs) runs = start();
    replay_in_part(&runs.a, 1000, 0);
    synthetic_next_run(&runs.a, 1);
    replay_in_part(&runs.a, 10, 500);
    replay_in_part(&runs.b, 10, 500);
    synthetic_next_run(&runs.b, 1);
    replay_in_part(&runs.b, 30, 500);
    const Pair *caller = pair_named(&runs, "main");
    const Change change =
        comparison_change(runs.comparison, caller, column_named(runs.queries[SIDE_B], "l2-miss"), true);
    assert_same(change.a.value, 1e6);
    assert_same(change.b.value, 2e4);
    assert_int_equal(change.verdict, VERDICT_NONE);
}

static Verdict verdict_of_trials(const uint64_t a[4], const uint64_t b[4])
{
    g_auto(Runs) runs = start();
    for (uint32_t trial = 0; trial < 4; trial++) {
        if (trial > 0) {
            synthetic_next_run(&runs.a, trial);
            synthetic_next_run(&runs.b, trial);
        }
        synthetic_count(&runs.a, "main", "time", SOURCE_MEASURED, a[trial]);
        synthetic_count(&runs.b, "main", "time", SOURCE_MEASURED, b[trial]);
    }
    return change_of(&runs, "main").verdict;
}

TEST(trials_measure_how_much_runs_vary)
{
    assert_int_equal(
        verdict_of_trials((uint64_t[]){1000, 1002, 998, 1001}, (uint64_t[]){1030, 1028, 1031, 1033}),
        VERDICT_HIGHER);
    assert_int_equal(
        verdict_of_trials((uint64_t[]){700, 1300, 800, 1200}, (uint64_t[]){1000, 1700, 1100, 1600}),
        VERDICT_NOISE);
}

TEST(critical_values_match_the_tables)
{
    const double degrees[] = {1, 2, 3, 5, 30, INFINITY};
    const double at_95[] = {12.706, 4.303, 3.182, 2.571, 2.042, 1.960},
                 at_99[] = {63.657, 9.925, 5.841, 4.032, 2.750, 2.576};
    for (size_t i = 0; i < G_N_ELEMENTS(degrees); i++) {
        assert_near(student_95(degrees[i]), at_95[i], at_95[i] / 100);
        assert_near(student_99(degrees[i]), at_99[i], at_99[i] / 100);
    }
}

static LimitOutcome outcome_of(unsigned before, unsigned after, const char *rule)
{
    g_auto(Runs) runs = start();
    misses(&runs.a, "main", before);
    misses(&runs.b, "main", after);
    compare(&runs, BY_FUNCTION);
    Regression regression;
    assert_true(regression_check(runs.comparison, rule, &regression, NULL));
    return regression.outcome;
}

TEST(only_a_real_change_past_the_limit_is_a_regression)
{
    assert_int_equal(outcome_of(10000, 13000, "l2-miss:10%"), LIMIT_PASSED);
    assert_int_equal(outcome_of(10000, 13000, "l2-miss:40"), LIMIT_KEPT);
    assert_int_equal(outcome_of(10, 13, "l2-miss:10%"), LIMIT_PASSED_IN_NOISE);
    assert_int_equal(outcome_of(13000, 10000, "l2-miss:10%"), LIMIT_KEPT);
    assert_int_equal(outcome_of(13000, 10000, "l2-miss:-10%"), LIMIT_PASSED);
}

static void assert_order(Runs *runs, const char *words, bool inverted, const char *wanted)
{
    const Pairs pairs = compare(runs, BY_FUNCTION);
    g_autofree const Pair **sorted = g_memdup2(pairs.pairs, pairs.count * sizeof(const Pair *));
    SortOrder order;
    assert_true(choose_order(runs->comparison, words, &order, NULL));
    order.inverted = inverted;
    comparison_sort(runs->comparison, pairs, order, sorted);
    g_autoptr(GString) letters = g_string_new(NULL);
    for (size_t i = 0; i < pairs.count; i++)
        g_string_append(letters, sorted[i]->key->name + strlen("a long prefix "));
    assert_string_equal(letters->str, wanted);
}

TEST(pairs_sort_by_any_part)
{
    g_auto(Runs) runs = start();
    const char *const names[] = {"a long prefix c", "a long prefix a", "a long prefix B"};
    const unsigned before[] = {9000, 100, 5000}, after[] = {9001, 900, 1000};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        misses(&runs.a, names[i], before[i]);
        misses(&runs.b, names[i], after[i]);
    }
    assert_order(&runs, NULL, false, "Bac");
    assert_order(&runs, "l2-miss b", false, "cBa");
    assert_order(&runs, "l2-miss:a", true, "aBc");
    assert_order(&runs, "l2-miss ratio", false, "acB");
    assert_order(&runs, "l2-miss verdict", false, "aBc");
    assert_order(&runs, "name", false, "aBc");
    assert_order(&runs, "name", true, "cBa");
    assert_false(choose_order(runs.comparison, "l2-miss sideways", &(SortOrder){0}, NULL));
}

TEST(summaries_say_which_settings_differ)
{
    g_auto(Runs) runs = start();
    watch_for(&runs.b, TARGET_LAUNCHED, 5);
    Run run = *profile_run(runs.b.profile, runs.b.run);
    run.geometry.l2.bytes *= 2;
    profile_put_run(runs.b.profile, &run);
    compare(&runs, BY_FUNCTION);
    g_autoptr(Summary) a = summary_new(runs.queries[SIDE_A]);
    g_autoptr(Summary) b = summary_new(runs.queries[SIDE_B]);
    g_autoptr(GArray) pairs = summary_compare(a, b);
    g_autoptr(GString) differing = g_string_new(NULL);
    for (guint i = 0; i < pairs->len; i++)
        if (g_array_index(pairs, SummaryPair, i).differs)
            g_string_append(differing, g_array_index(pairs, SummaryPair, i).label);
    assert_string_equal(differing->str, "Cache geometry");
}

static void keep_source(const Synthetic *s, const char *text)
{
    SourceFile file = {s->module, profile_intern(s->profile, "sim.c"), 0};
    file.text = profile_intern(s->profile, text);
    profile_put_source_file(s->profile, &file);
}

TEST(lines_pair_and_align_although_they_moved)
{
    g_auto(Runs) runs = start();
    keep_source(&runs.a, "void step(void)\n{\n\tload();\n\tsum += a[j][i];\n}\n");
    keep_source(
        &runs.b,
        "// new\r\n\r\nvoid step(void)\r\n{\r\n    check();\r\n    load();\r\n    sum += a[i][j];\r\n}");
    misses(&runs.a, "step:3", 10);
    misses(&runs.b, "step:6", 10);
    assert_int_equal(compare(&runs, BY_LINE).count, 1);

    const Pair *step = pair_named(&runs, "step");
    g_autoptr(Annotation) a = annotation_new(runs.queries[SIDE_A], step->rows[SIDE_A], NULL);
    g_autoptr(Annotation) b = annotation_new(runs.queries[SIDE_B], step->rows[SIDE_B], NULL);
    g_autoptr(GArray) aligned = annotation_align(a, b);
    g_autoptr(GString) picture = g_string_new(NULL);
    for (guint i = 0; i < aligned->len; i++) {
        const AlignedLine *line = &g_array_index(aligned, AlignedLine, i);
        g_string_append_printf(picture, "%u%c%u ", line->a ? line->a->number : 0, line->changed ? '!' : '=',
                               line->b ? line->b->number : 0);
    }
    assert_string_equal(picture->str, "1=3 2=4 0!5 3=6 4!7 5=8 ");
}

static void add_loop(Synthetic *run, const char *module, uint64_t header, unsigned samples)
{
    g_autofree char *stack = g_strdup_printf("%s!walk:%u", module, samples);
    synthetic_samples(run, stack, EVENT_TIME, samples, 1);
    Location location =
        *profile_location(run->profile, profile_stack(run->profile, synthetic_stack(run, stack))->location);
    location.loop = profile_put_loop(
        run->profile, &(Loop){header, profile_frame(run->profile, location.frame)->function, .outer = 0});
    profile_put_location(run->profile, &location);
}

static void assert_loops_pair(Runs *runs, double ratio)
{
    const Pairs pairs = compare(runs, BY_LOOP);
    assert_int_equal(pairs.count, 2);
    for (size_t i = 0; i < pairs.count; i++)
        assert_same(self_of(runs->queries[SIDE_B], pairs.pairs[i]->rows[SIDE_B], EVENT_TIME).value,
                    ratio * self_of(runs->queries[SIDE_A], pairs.pairs[i]->rows[SIDE_A], EVENT_TIME).value);
}

TEST(loops_without_lines_pair_by_heat_if_generated_and_otherwise_by_address)
{
    g_auto(Runs) generated = start();
    add_loop(&generated.a, MODULE_GENERATED, 0x100, 5);
    add_loop(&generated.a, MODULE_GENERATED, 0x200, 100);
    add_loop(&generated.b, MODULE_GENERATED, 0x700, 200);
    add_loop(&generated.b, MODULE_GENERATED, 0x800, 10);
    assert_loops_pair(&generated, 2);
    g_auto(Runs) stripped = start();
    add_loop(&stripped.a, "sim", 0x100, 5);
    add_loop(&stripped.a, "sim", 0x200, 100);
    add_loop(&stripped.b, "sim", 0x200, 300);
    add_loop(&stripped.b, "sim", 0x100, 15);
    assert_loops_pair(&stripped, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loops_without_lines_pair_by_heat_if_generated_and_otherwise_by_address),
        cmocka_unit_test(a_function_is_unchanged_although_another_got_better),
        cmocka_unit_test(functions_pair_across_clones_and_a_renamed_executable),
        cmocka_unit_test(namesakes_in_two_modules_stay_apart),
        cmocka_unit_test(functions_without_symbols_pair_only_within_one_build),
        cmocka_unit_test(sampling_at_two_frequencies_seldom_shows_a_change),
        cmocka_unit_test(attached_runs_compare_as_rates_and_whole_jobs_do_not),
        cmocka_unit_test(measured_against_modelled_gets_no_verdict),
        cmocka_unit_test(a_row_that_one_run_lacks_is_no_modelled_zero_where_replay_is_blind),
        cmocka_unit_test(a_total_that_leaves_out_over_a_tenth_of_its_time_gets_no_verdict),
        cmocka_unit_test(a_partial_trial_does_not_pull_the_mean_down),
        cmocka_unit_test(trials_measure_how_much_runs_vary),
        cmocka_unit_test(critical_values_match_the_tables),
        cmocka_unit_test(only_a_real_change_past_the_limit_is_a_regression),
        cmocka_unit_test(pairs_sort_by_any_part),
        cmocka_unit_test(summaries_say_which_settings_differ),
        cmocka_unit_test(lines_pair_and_align_although_they_moved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
