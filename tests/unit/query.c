#include "base/clock.h"
#include "base/statistics.h"
#include "query/advice.h"
#include "query/conflicts.h"
#include "query/describe.h"
#include "query/summary.h"
#include "support/figures.h"
#include "support/synthetic.h"
#include "support/unit.h"

#define START(s)                   \
    Synthetic s = synthetic_new(); \
    g_autoptr(Profile) profile = (s).profile

static void misses(Synthetic *s, const char *stack, unsigned samples)
{
    synthetic_samples(s, stack, "l2-miss", samples, 1);
}

static void assert_misses(const Query *query, const Row *row, double self, double total)
{
    assert_same(self_of(query, row, "l2-miss").value, self);
    assert_same(total_of(query, row, "l2-miss").value, total);
}

TEST(recursion_counts_once_in_a_total)
{
    START(s);
    misses(&s, "main;walk;walk;walk", 5);
    misses(&s, "main;walk;visit;walk;visit", 7);
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    const Row *walk = function_named(query, "walk");
    assert_misses(query, function_named(query, "main"), 0, 12);
    assert_misses(query, walk, 5, 12);
    assert_misses(query, function_named(query, "visit"), 7, 7);
    assert_misses(query, row_named(query, walk, BY_CALLER, "main"), 0, 12);
    assert_misses(query, row_named(query, walk, BY_CALLER, "walk"), 5, 5);
    assert_misses(query, row_named(query, walk, BY_CALLEE, "visit"), 7, 7);
}

TEST(callers_divide_a_function_and_lead_to_the_root)
{
    START(s);
    misses(&s, "main;load;copy", 3);
    misses(&s, "main;save;copy", 4);
    misses(&s, "main;save", 100);
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    const Row *by_save = row_named(query, function_named(query, "copy"), BY_CALLER, "save");
    assert_misses(query, by_save, 4, 4);
    const Row *by_main = row_named(query, by_save, BY_CALLER, "main");
    assert_misses(query, by_main, 4, 4);
    assert_int_equal(query_children(query, by_main, BY_CALLER).count, 0);
    assert_int_equal(query_children(query, query_root(query), BY_CALLEE).count, 1);
}

TEST(an_inlined_function_has_a_row_of_its_own)
{
    START(s);
    misses(&s, "main:30;step:20+scale:5", 6);
    misses(&s, "main:30;step:21", 2);
    misses(&s, "main:31+scale:5", 1);
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    const Row *step = function_named(query, "step"), *scale = function_named(query, "scale");
    assert_misses(query, step, 2, 8);
    assert_misses(query, scale, 7, 7);
    assert_true(row_key(scale)->inlined && !row_key(step)->inlined);
    assert_misses(query, row_named(query, step, BY_LINE, "step:20"), 0, 6);
    assert_misses(query, row_named(query, scale, BY_LINE, "scale:5"), 7, 7);
}

TEST(sampling_error_shrinks_with_the_samples_and_counts_have_none)
{
    START(s);
    synthetic_samples(&s, "often", "l2-miss", 10000, 100);
    synthetic_samples(&s, "seldom", "l2-miss", 100, 100);
    synthetic_count(&s, "often", "instructions", SOURCE_MODELLED, 12345);
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    assert_near(self_of(query, function_named(query, "often"), "l2-miss").error, 19600, 20);
    assert_near(self_of(query, function_named(query, "seldom"), "l2-miss").error, 1960, 30);
    const Figure counted = self_of(query, function_named(query, "often"), "instructions");
    assert_true(counted.value == 12345 && counted.error == 0);
    assert_same(self_of(query, function_named(query, "seldom"), "instructions").value, 0);
}

static void read_counter(const Synthetic *s, const char *name, uint64_t count, uint64_t running_ns)
{
    const EventId event = profile_add_event(s->profile, s->run, name, (Event){0});
    profile_put_reading(s->profile, &(Reading){s->run, event, count, 1000, running_ns});
}

TEST(multiplexed_counts_are_scaled_and_a_counter_that_never_ran_is_unknown)
{
    START(s);
    misses(&s, "main", 10);
    read_counter(&s, "l2-miss", 11, 250);
    read_counter(&s, "llc-miss", 0, 0);
    read_counter(&s, "cycles", 777, 1000);
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    const Row *main_row = function_named(query, "main");
    assert_misses(query, main_row, 40, 40);
    assert_true(query_column(query, column_named(query, "l2-miss"))->multiplexed);
    assert_false(figure_known(self_of(query, main_row, "llc-miss")));
    assert_false(figure_known(self_of(query, main_row, "cycles")));

    g_autoptr(Summary) summary = summary_new(query);
    assert_same(summary->totals[column_named(query, "l2-miss")].figure.value, 44);
    assert_same(summary->totals[column_named(query, "cycles")].figure.value, 777);
    assert_false(figure_known(summary->totals[column_named(query, "llc-miss")].figure));
}

TEST(runs_of_a_trial_add_up_and_trials_are_averaged)
{
    START(s);
    synthetic_count(&s, "main", "l2-miss", SOURCE_MEASURED, 60);
    synthetic_next_run(&s, 0);
    synthetic_count(&s, "main", "l2-miss", SOURCE_MEASURED, 30);
    synthetic_next_run(&s, 1);
    synthetic_count(&s, "main", "l2-miss", SOURCE_MEASURED, 110);
    synthetic_next_run(&s, 2);
    synthetic_count(&s, "main", "instructions", SOURCE_MEASURED, 5000);
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    const Row *main_row = function_named(query, "main");
    assert_misses(query, main_row, 100, 100);
    assert_near(self_of(query, main_row, "l2-miss").error, 127.06, 0.01);
    assert_same(self_of(query, main_row, "instructions").value, 5000);
    assert_same(self_of(query, main_row, "l2-mpki").value, 20);
    assert_misses(query, row_named(query, query_root(query), BY_THREAD, "sim"), 100, 100);
    g_autoptr(Summary) summary = summary_new(query);
    assert_same(summary->totals[column_named(query, "l2-miss")].spread, sqrt(200));
}

TEST(an_event_that_a_host_did_not_record_is_unknown_there)
{
    START(s);
    misses(&s, "main", 5);
    synthetic_next_run(&s, 0);
    Run run = *profile_run(profile, s.run);
    run.host = profile_intern(profile, "other");
    profile_put_run(profile, &run);
    synthetic_samples(&s, "main", "time", 1, NS_PER_MS);
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    assert_misses(query, row_named(query, query_root(query), BY_HOST, "bench"), 5, 5);
    assert_false(
        figure_known(self_of(query, row_named(query, query_root(query), BY_HOST, "other"), "l2-miss")));
}

TEST(a_modelled_figure_is_unknown_without_a_confirmed_window)
{
    START(s);
    synthetic_samples(&s, "main", "time", 100, NS_PER_MS);
    profile_add_event(profile, s.run, "l2-miss", (Event){.source = SOURCE_MODELLED});
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    assert_false(figure_known(self_of(query, function_named(query, "main"), "l2-miss")));
    assert_false(figure_known(total_of(query, query_root(query), "l2-miss")));
}

TEST(windows_stand_for_the_time_around_them)
{
    START(s);
    for (s.time_ms = 0; s.time_ms < 1000; s.time_ms += 100) {
        synthetic_samples(&s, "main;chase", "time", 100, NS_PER_MS);
        synthetic_window(&s, NS_PER_MS);
        synthetic_window_count(&s, "main;chase", "l2-miss", 50);
        synthetic_window_count(&s, "main;chase", "l2-evict", 40);
        synthetic_window_count(&s, "main;chase", "l2-stay", 40 * 700);
    }
    s.time_ms = 900;
    s.context = profile_put_context(profile, &(Context){.thread = 1, .in_kernel = 1});
    synthetic_samples(&s, "main;kernel!fault", "time", 5, NS_PER_MS);
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    const Row *chase = function_named(query, "chase"), *main_row = function_named(query, "main");
    assert_misses(query, chase, 50000, 50000);
    assert_misses(query, main_row, 0, 50000);
    assert_same(total_of(query, main_row, "l2-miss").error, self_of(query, chase, "l2-miss").error);
    assert_same(self_of(query, chase, "time").value, 1e9);
    assert_same(self_of(query, chase, "l2-stay").value, 700);
    assert_false(figure_known(self_of(query, main_row, "l2-stay")));
    assert_false(figure_known(self_of(query, function_named(query, "fault"), "l2-miss")));

    double rates[2];
    query_series(query, column_named(query, "l2-miss"), rates, 2);
    assert_same(rates[0], 50000);
}

/* Both functions run throughout, but the only window in chase comes at the very end. */
TEST(replayed_counts_lie_on_the_timeline_where_their_function_ran)
{
    START(s);
    for (s.time_ms = 0; s.time_ms < 1000; s.time_ms += 100) {
        const char *function = s.time_ms < 900 ? "checksum" : "chase";
        synthetic_samples(&s, "checksum", "time", 50, NS_PER_MS);
        synthetic_samples(&s, "chase", "time", s.time_ms < 500 ? 30 : 10, NS_PER_MS);
        synthetic_window(&s, NS_PER_MS);
        synthetic_window_count(&s, function, s.time_ms < 900 ? "instructions" : "l2-miss", 1000);
    }
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    double rates[2];
    query_series(query, column_named(query, "l2-miss"), rates, 2);
    assert_true(rates[1] > 0);
    assert_same(rates[0], 3 * rates[1]);
}

TEST(a_change_of_phase_within_a_function_shows_on_the_timeline)
{
    START(s);
    for (s.time_ms = 50; s.time_ms < 1000; s.time_ms += 100) {
        synthetic_samples(&s, "chase", "time", 100, NS_PER_MS);
        synthetic_window(&s, NS_PER_MS);
        synthetic_window_count(&s, "chase", "instructions", 100000);
        synthetic_window_count(&s, "chase", "l2-miss", s.time_ms < 500 ? 100 : 4000);
    }
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    double rates[2];
    query_series(query, column_named(query, "l2-miss"), rates, 2);
    assert_true(rates[0] > 0 && rates[1] > 20 * rates[0]);
}

TEST(a_task_that_no_window_met_is_unknown_and_not_zero)
{
    START(s);
    synthetic_task(&s, "met");
    synthetic_samples(&s, "chase", "time", 500, NS_PER_MS);
    synthetic_window(&s, NS_PER_MS);
    synthetic_window_count(&s, "chase", "instructions", 1000);
    synthetic_task(&s, "missed");
    synthetic_samples(&s, "chase", "time", 30, NS_PER_MS);
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    const Rows tasks = query_children(query, query_root(query), BY_TASK);
    assert_int_equal(tasks.count, 2);
    for (size_t i = 0; i < tasks.count; i++)
        assert_int_equal(figure_known(self_of(query, tasks.rows[i], "l2-miss")),
                         g_str_equal(row_key(tasks.rows[i])->name, "met"));
}

/* One pick stands for 1000 instructions, or for 10 misses. */
TEST(events_that_were_picked_apart_give_no_false_zero_and_no_wild_ratio)
{
    START(s);
    synthetic_samples(&s, "main;often", "time", 500, NS_PER_MS);
    synthetic_samples(&s, "main;only_timed", "time", 1, NS_PER_MS);
    synthetic_window(&s, NS_PER_MS);
    synthetic_window_count(&s, "main;often", "instructions", 200000);
    synthetic_window_count(&s, "main;often", "l1d-miss", 4000);
    synthetic_window_count(&s, "main;often", "l2-miss", 2000);
    synthetic_window_count(&s, "main;once", "instructions", 1000);
    synthetic_window_count(&s, "main;once", "l2-miss", 700);
    synthetic_window_count(&s, "main;never", "l2-miss", 10);
    synthetic_window_count(&s, "main;only_timed;callee", "instructions", 5000);
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    assert_same(self_of(query, function_named(query, "often"), "l2-mpki").value, 10);
    assert_true(self_of(query, function_named(query, "once"), "instructions").value > 0);
    assert_false(figure_known(self_of(query, function_named(query, "once"), "l2-mpki")));
    assert_false(figure_known(self_of(query, function_named(query, "never"), "instructions")));
    assert_false(figure_known(self_of(query, function_named(query, "never"), "l1d-miss")));
    assert_false(figure_known(self_of(query, function_named(query, "only_timed"), "instructions")));
    assert_same(self_of(query, function_named(query, "callee"), "l2-mpki").value, 0);
    assert_same(self_of(query, function_named(query, "main"), "instructions").value, 0);
}

TEST(a_few_samples_are_no_divisor_unless_they_are_a_small_part_of_it)
{
    START(s);
    synthetic_samples(&s, "few", "instructions", 4, 1000);
    synthetic_samples(&s, "few", "l2-miss", 100, 100);
    synthetic_samples(&s, "enough", "instructions", 5, 1000);
    synthetic_samples(&s, "enough", "l2-miss", 1, 100);
    const char *const metrics[] = {"part=instructions / (instructions + l2-miss)", NULL};
    g_autoptr(Query) query = query_new(profile, NULL, metrics, NULL);
    assert_false(figure_known(self_of(query, function_named(query, "few"), "l2-mpki")));
    assert_same(self_of(query, function_named(query, "few"), "part").value, 4.0 / 14);
    assert_same(self_of(query, function_named(query, "enough"), "l2-mpki").value, 20);
}

/* Two threads have conflicts on one line, at different strides. */
TEST(a_focus_narrows_the_conflicts)
{
    START(s);
    ThreadId threads[2];
    for (uint32_t i = 0; i < 2; i++, s.time_ms += 500) {
        synthetic_thread(&s, 7, 7 + i, "sim", "worker");
        threads[i] = profile_context(profile, s.context)->thread;
        synthetic_samples(&s, "walk:3", "time", 500, NS_PER_MS);
        synthetic_window(&s, NS_PER_MS);
        synthetic_window_count(&s, "walk:3", "l2-miss", 100 + 200 * i);
        synthetic_window_count(&s, "walk:3", "l2-conflict", 100 + 200 * i);
        const LocationId location = profile_stack(profile, synthetic_stack(&s, "walk:3"))->location;
        profile_put_conflict(profile, &(Conflict){.misses = 100 + 200 * i,
                                                  .window = s.window,
                                                  .location = location,
                                                  .level = LEVEL_L2,
                                                  .stride = 4096U << i,
                                                  .physical = true});
    }
    Run run = *profile_run(profile, s.run);
    run.geometry.l2 = (CacheShape){512 << 10, 8};
    profile_put_run(profile, &run);
    g_autoptr(Query) whole = query_new(profile, NULL, NULL, NULL);
    g_autoptr(Query) first = query_new(profile, &(Scope){.thread = threads[0]}, NULL, NULL);
    g_autoptr(Conflicts) all = conflicts_find(whole);
    g_autoptr(Conflicts) focused = conflicts_find(first);
    assert_true(all->count == 1 && focused->count == 1);
    assert_int_equal(all->sites[0].stride, 8192);
    assert_int_equal(focused->sites[0].stride, 4096);
    assert_same(4 * focused->sites[0].conflicts.value, all->sites[0].conflicts.value);
}

/* The relative error of l2-mpki, over windows that differ in length of work, and maybe in their mix. */
static double error_of_rate(uint64_t odd_factor)
{
    START(s);
    for (uint64_t i = 0; i < 8; i++, s.time_ms += 100) {
        synthetic_samples(&s, "chase", "time", 100, NS_PER_MS);
        synthetic_window(&s, NS_PER_MS);
        synthetic_window_count(&s, "chase", "instructions", i % 2 ? 90000 : 9000);
        synthetic_window_count(&s, "chase", "l2-miss", i % 2 ? 3000 * odd_factor : 3000);
    }
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    const Figure rate = self_of(query, function_named(query, "chase"), "l2-mpki");
    return rate.error / rate.value;
}

TEST(a_ratio_is_sure_when_its_parts_vary_together)
{
    assert_true(error_of_rate(10) < 0.25);
    assert_true(error_of_rate(1) > 0.5);
}

TEST(a_ratio_does_not_spread_over_trials_that_do_more_of_the_same)
{
    START(s);
    for (uint32_t trial = 0; trial < 3; trial++) {
        if (trial > 0)
            synthetic_next_run(&s, trial);
        synthetic_count(&s, "alike", "instructions", SOURCE_MEASURED, 1000U << trial);
        synthetic_count(&s, "alike", "l2-miss", SOURCE_MEASURED, 10U << trial);
        synthetic_count(&s, "varying", "instructions", SOURCE_MEASURED, 1000);
        synthetic_count(&s, "varying", "l2-miss", SOURCE_MEASURED, 10 + trial);
    }
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    assert_true(self_of(query, function_named(query, "alike"), "l2-mpki").error < 1e-9);
    assert_same(self_of(query, function_named(query, "varying"), "l2-mpki").error, student_95(2) / sqrt(3));
}

TEST(an_event_both_measured_and_modelled_has_two_columns)
{
    START(s);
    synthetic_count(&s, "main", "l2-miss", SOURCE_MODELLED, 7);
    misses(&s, "main", 9);
    profile_add_event(profile, s.run, "pressure", (Event){.internal = 1});
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    assert_int_equal(query_column_count(query), 2);
    assert_same(self_of(query, query_root(query), "l2-miss").value, 9);
    assert_same(self_of(query, query_root(query), "L2-MISS:model").value, 7);
    assert_string_equal(query_column(query, query_default_column(query))->name, "l2-miss");
}

TEST(tasks_nest_and_objects_have_no_time)
{
    START(s);
    synthetic_samples(&s, "main", "time", 1, NS_PER_MS);
    synthetic_task(&s, "frame/physics");
    misses(&s, "main;step", 4);
    synthetic_task(&s, "frame/draw");
    synthetic_object(&s, "grid", 4096);
    misses(&s, "main;step", 2);
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    const Row *root = query_root(query), *physics = row_named(query, root, BY_TASK, "frame/physics");
    assert_misses(query, row_named(query, root, BY_TASK, "frame"), 0, 6);
    assert_misses(query, row_named(query, physics, BY_FUNCTION, "step"), 4, 4);
    const Row *grid = row_named(query, root, BY_OBJECT, "grid");
    assert_misses(query, grid, 2, 2);
    assert_false(figure_known(self_of(query, grid, "time")));
    assert_misses(query, row_named(query, function_named(query, "main"), BY_OBJECT, "grid"), 0, 2);
}

TEST(an_object_is_described_by_its_size_and_how_it_is_accessed)
{
    START(s);
    const char *const names[] = {"table", "column", "stream"};
    const uint64_t sequential[] = {10, 10, 90}, strided[] = {10, 80, 0}, bytes[] = {8 << 20, 512 << 10, 0};
    const char *const wanted[] = {"8.0 MiB, irregular, exceeds L2, global",
                                  "512.0 KiB, strided, fits L2, global", "sequential, global"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        synthetic_object(&s, names[i], bytes[i]);
        synthetic_count(&s, "main", "l1d-miss", SOURCE_MODELLED, 100);
        synthetic_count(&s, "main", "l1d-sequential", SOURCE_MODELLED, sequential[i]);
        synthetic_count(&s, "main", "l1d-strided", SOURCE_MODELLED, strided[i]);
    }
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *words =
            row_describe(query, row_named(query, query_root(query), BY_OBJECT, names[i]));
        assert_string_equal(words, wanted[i]);
    }
}

TEST(an_outer_loop_totals_its_inner_ones)
{
    START(s);
    const char *const stacks[] = {"multiply:10", "multiply:12"};
    for (uint32_t i = 0, loop = 0; i < 2; i++) {
        misses(&s, stacks[i], 1 + 10 * i);
        Location location =
            *profile_location(profile, profile_stack(profile, synthetic_stack(&s, stacks[i]))->location);
        location.loop = loop =
            profile_put_loop(profile, &(Loop){i, 1, loop, .first_line = 10 + 2 * i, .last_line = 14 - i});
        profile_put_location(profile, &location);
    }
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    assert_misses(query, row_named(query, query_root(query), BY_LOOP, "multiply:10-14"), 1, 12);
    assert_misses(query, row_named(query, query_root(query), BY_LOOP, "multiply:12-13"), 11, 11);
}

static double misses_in(const Profile *profile, Scope scope)
{
    g_autoptr(Query) query = query_new(profile, &scope, NULL, NULL);
    return total_of(query, query_root(query), "l2-miss").value;
}

TEST(a_scope_narrows_what_counts)
{
    START(s);
    misses(&s, "main;step;libc.so.6!copy", 1);
    s.time_ms = 500;
    synthetic_thread(&s, 4127, 4127, "sim", "renamed");
    misses(&s, "main;step", 2);
    synthetic_thread(&s, 4127, 4128, "sim", "worker");
    misses(&s, "main", 4);
    synthetic_thread(&s, 5000, 5000, "child", "child");
    synthetic_task(&s, "frame/draw");
    misses(&s, "main", 8);
    assert_same(misses_in(profile, (Scope){.to_ms = 500}), 1);
    assert_same(misses_in(profile, (Scope){.from_ms = 500}), 14);
    assert_same(misses_in(profile, (Scope){.thread = 1}), 3);
    assert_same(misses_in(profile, (Scope){.process_of = 1}), 7);
    assert_same(misses_in(profile, (Scope){.module = 2}), 1);
    assert_same(misses_in(profile, (Scope){.under = 2}), 3);
    assert_same(misses_in(profile, (Scope){.task = 1}), 8);
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    assert_misses(query, row_named(query, query_root(query), BY_THREAD, "renamed"), 3, 3);
}

TEST(a_query_ignores_what_is_recorded_after_it)
{
    START(s);
    misses(&s, "main", 1);
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    synthetic_thread(&s, 5000, 5000, "late", "late");
    misses(&s, "main;late", 2);
    for (Grouping grouping = 0; grouping <= BY_STACK; grouping++) {
        const Rows rows = query_children(query, query_root(query), grouping);
        assert_int_equal(rows.count, 1);
        assert_misses(query, rows.rows[0], 1, 1);
    }
}

TEST(an_empty_profile_has_no_rows)
{
    g_autoptr(Profile) profile = profile_new();
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    g_autoptr(Comparison) comparison = comparison_new(query, query);
    for (Grouping grouping = 0; grouping <= BY_STACK; grouping++)
        assert_int_equal(comparison_children(comparison, comparison_root(comparison), grouping).count, 0);
    g_autoptr(Summary) summary = summary_new(query);
    assert_int_equal(summary->total_count, 0);
}

static char *advice_for(uint64_t l1d, uint64_t l2, uint64_t llc, uint64_t cycles, double *llc_cost)
{
    START(s);
    Run run = *profile_run(profile, s.run);
    run.cpu_id = profile_intern(profile, "GenuineIntel-6-2D");
    profile_put_run(profile, &run);
    const char *const names[] = {"instructions", "l1d-miss", "l2-miss", "llc-miss", "cycles"};
    const uint64_t counts[] = {1000000, l1d, l2, llc, cycles};
    for (size_t i = 0; i < G_N_ELEMENTS(names) - !cycles; i++)
        synthetic_count(&s, "main", names[i], SOURCE_MEASURED, counts[i]);
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    g_autoptr(Summary) summary = summary_new(query);
    if (llc_cost)
        *llc_cost = summary->totals[column_named(query, "llc-cost")].figure.value;
    return advice_on_levels(query);
}

TEST(the_advice_finds_a_function_that_the_whole_run_dilutes)
{
    START(s);
    synthetic_count(&s, "chase", "time", SOURCE_MEASURED, 25);
    synthetic_count(&s, "chase", "instructions", SOURCE_MODELLED, 3000);
    synthetic_count(&s, "chase", "l2-miss", SOURCE_MODELLED, 1000);
    synthetic_count(&s, "checksum", "time", SOURCE_MEASURED, 75);
    synthetic_count(&s, "checksum", "instructions", SOURCE_MODELLED, 9000000);
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    g_autofree char *advice = advice_on_levels(query);
    assert_string_equal(advice, "Look at L2 first: chase takes 25% of the time and misses it ~333 "
                                "times per 1000 instructions; 5 is worth a look.");
}

TEST(the_advice_names_the_farthest_level_over_its_threshold)
{
    double llc_cost;
    g_autofree char *far = advice_for(90000, 50000, 1000, 1000000, &llc_cost);
    assert_same(llc_cost, 0.21);
    assert_true(g_str_has_prefix(far, "Look at the last-level cache first: the run may spend 21%"));
    g_autofree char *near = advice_for(90000, 50000, 900, 1000000, NULL);
    assert_true(g_str_has_prefix(near, "Look at L2 first"));
    g_autofree char *without_cycles = advice_for(90000, 100, 0, 0, NULL);
    assert_true(
        g_str_has_prefix(without_cycles, "Look at the L1 data cache first: the run misses it 90 times"));
    g_autofree char *none = advice_for(100, 10, 1, 1000000, NULL);
    assert_true(g_str_has_prefix(none, "No cache level"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replayed_counts_lie_on_the_timeline_where_their_function_ran),
        cmocka_unit_test(a_task_that_no_window_met_is_unknown_and_not_zero),
        cmocka_unit_test(a_change_of_phase_within_a_function_shows_on_the_timeline),
        cmocka_unit_test(events_that_were_picked_apart_give_no_false_zero_and_no_wild_ratio),
        cmocka_unit_test(a_few_samples_are_no_divisor_unless_they_are_a_small_part_of_it),
        cmocka_unit_test(a_focus_narrows_the_conflicts),
        cmocka_unit_test(recursion_counts_once_in_a_total),
        cmocka_unit_test(callers_divide_a_function_and_lead_to_the_root),
        cmocka_unit_test(an_inlined_function_has_a_row_of_its_own),
        cmocka_unit_test(sampling_error_shrinks_with_the_samples_and_counts_have_none),
        cmocka_unit_test(multiplexed_counts_are_scaled_and_a_counter_that_never_ran_is_unknown),
        cmocka_unit_test(runs_of_a_trial_add_up_and_trials_are_averaged),
        cmocka_unit_test(an_event_that_a_host_did_not_record_is_unknown_there),
        cmocka_unit_test(a_modelled_figure_is_unknown_without_a_confirmed_window),
        cmocka_unit_test(windows_stand_for_the_time_around_them),
        cmocka_unit_test(a_ratio_is_sure_when_its_parts_vary_together),
        cmocka_unit_test(a_ratio_does_not_spread_over_trials_that_do_more_of_the_same),
        cmocka_unit_test(an_event_both_measured_and_modelled_has_two_columns),
        cmocka_unit_test(tasks_nest_and_objects_have_no_time),
        cmocka_unit_test(an_object_is_described_by_its_size_and_how_it_is_accessed),
        cmocka_unit_test(an_outer_loop_totals_its_inner_ones),
        cmocka_unit_test(a_scope_narrows_what_counts),
        cmocka_unit_test(a_query_ignores_what_is_recorded_after_it),
        cmocka_unit_test(an_empty_profile_has_no_rows),
        cmocka_unit_test(the_advice_finds_a_function_that_the_whole_run_dilutes),
        cmocka_unit_test(the_advice_names_the_farthest_level_over_its_threshold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
