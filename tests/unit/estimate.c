#include "query/estimate.h"

#include "base/clock.h"
#include "support/synthetic.h"
#include "support/unit.h"

static Window *last_window(const Synthetic *made)
{
    return (Window *)profile_window(made->profile, made->window);
}

static void spend(Synthetic *made, const char *function, unsigned ms)
{
    synthetic_samples(made, function, EVENT_TIME, ms, NS_PER_MS);
}

/* A window of 1 ms, all in one function. */
static void replay(Synthetic *made, const char *function, uint64_t misses)
{
    synthetic_window(made, NS_PER_MS);
    synthetic_window_count(made, function, "l2-miss", misses);
}

static Figure total_misses(const Profile *profile)
{
    g_autoptr(Estimate) estimate = estimate_new(profile, 0, 0);
    const EventId event = profile_event_named(profile, "l2-miss", SOURCE_MODELLED);
    Tally tally = {0};
    for (uint32_t i = 0; i < estimate->window_count; i++)
        for (uint32_t row = estimate->windows[i].first_count; row < estimate->windows[i].end_count; row++)
            if (profile_window_count(profile, row)->event == event)
                tally_add(&tally, estimate, i, (double)profile_window_count(profile, row)->value);
    return tally_figure(&tally, estimate, event);
}

TEST(the_time_profile_corrects_an_unlucky_mix_of_windows)
{
    Synthetic made = synthetic_new();
    g_autoptr(Profile) profile = made.profile;
    for (; made.time_ms < 1000; made.time_ms += 100) {
        spend(&made, "slow", 10);
        spend(&made, "fast", 90);
        replay(&made, made.time_ms < 700 ? "slow" : "fast", made.time_ms < 700 ? 5000 : 10);
    }
    assert_float_equal(total_misses(profile).value, 100 * 5000 + 900 * 10, 1);
}

TEST(windows_that_come_thick_early_on_weigh_less)
{
    Synthetic made = synthetic_new();
    g_autoptr(Profile) profile = made.profile;
    for (; made.time_ms < 1000; made.time_ms += 10) {
        spend(&made, "work", 10);
        if (made.time_ms < 200 || made.time_ms % 200 == 0)
            replay(&made, "work", made.time_ms < 200 ? 1000 : 100);
    }
    assert_float_equal(total_misses(profile).value, 200 * 1000 + 800 * 100, 1);
}

/* As a table that is rebuilt whenever it has doubled. */
TEST(a_short_phase_is_judged_by_the_window_nearest_to_it)
{
    Synthetic made = synthetic_new();
    g_autoptr(Profile) profile = made.profile;
    for (; made.time_ms < 1000; made.time_ms += 50) {
        spend(&made, "work", 50);
        if (made.time_ms == 100 || made.time_ms == 800) {
            spend(&made, "rebuild", made.time_ms / 100);
            replay(&made, "rebuild", made.time_ms * 100);
        } else {
            replay(&made, "work", 10);
        }
    }
    assert_float_equal(total_misses(profile).value, 1000 * 10 + 1 * 10000 + 8 * 80000, 1);
}

/* Cutting such a window back would make the mean of many runs too low. */
TEST(a_lucky_window_shows_in_the_error)
{
    Synthetic made = synthetic_new();
    g_autoptr(Profile) profile = made.profile;
    for (; made.time_ms < 2000; made.time_ms += 100) {
        spend(&made, "work", 100);
        synthetic_window(&made, NS_PER_MS);
        synthetic_window_count(&made, "work", "instructions", 1000000);
        if (made.time_ms == 1000) {
            spend(&made, "clear", 2);
            synthetic_window_count(&made, "clear", "l2-miss", 16000);
        }
    }
    const Figure misses = total_misses(profile);
    assert_true(misses.value > 0 && fabs(misses.value - 2 * 2 * 16000) <= misses.error);
}

static void make_loop(Synthetic *made, const char *place, uint64_t header)
{
    const LocationId id = profile_stack(made->profile, synthetic_stack(made, place))->location;
    const LoopId loop = profile_put_loop(
        made->profile, &(Loop){.header = header, .function = profile_outer_function(made->profile, id)});
    ((Location *)profile_location(made->profile, id))->loop = loop;
}

TEST(loops_of_one_function_are_weighed_apart)
{
    Synthetic made = synthetic_new();
    g_autoptr(Profile) profile = made.profile;
    for (; made.time_ms < 1000; made.time_ms += 100) {
        spend(&made, "main:10", 2);
        spend(&made, "main:20", 98);
        replay(&made, made.time_ms % 200 ? "main:10" : "main:20", made.time_ms % 200 ? 50000 : 100);
    }
    make_loop(&made, "main:10", 10);
    make_loop(&made, "main:20", 20);
    assert_float_equal(total_misses(profile).value, 20 * 50000 + 980 * 100, 1);
}

TEST(threads_in_one_function_are_weighed_apart)
{
    Synthetic made = synthetic_new();
    g_autoptr(Profile) profile = made.profile;
    for (; made.time_ms < 1000; made.time_ms += 100) {
        synthetic_thread(&made, 10, 11, "pool", "small");
        spend(&made, "work", 100);
        if (made.time_ms % 500)
            replay(&made, "work", 10);
        synthetic_thread(&made, 10, 12, "pool", "large");
        spend(&made, "work", 100);
        if (made.time_ms % 500 == 0)
            replay(&made, "work", 5000);
    }
    assert_float_equal(total_misses(profile).value, 1000 * 10 + 1000 * 5000, 1);
}

TEST(the_time_that_cold_code_took_is_left_out)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Synthetic made = synthetic_new();
    g_autoptr(Profile) profile = made.profile;
    for (; made.time_ms < 3000; made.time_ms += 100) {
        const uint32_t work_us = (uint32_t)g_rand_int_range(random, 100, 300),
                       cold_lines = (uint32_t)g_rand_int_range(random, 0, 4000);
        spend(&made, "work", 100);
        synthetic_window(&made, work_us * NS_PER_US + cold_lines * 60);
        synthetic_window_count(&made, "work", "instructions", work_us * 4000);
        synthetic_window_count(&made, "work", "l2-miss", work_us);
        last_window(&made)->cold_code_lines = cold_lines;
    }
    assert_float_equal(total_misses(profile).value, 3e6, 3e4);
}

TEST(odometers_correct_the_windows_that_have_none_too)
{
    Synthetic made = synthetic_new();
    g_autoptr(Profile) profile = made.profile;
    for (; made.time_ms < 1000; made.time_ms += 100) {
        spend(&made, "work", 100);
        replay(&made, "work", 1000);
        last_window(&made)->undisturbed_ns = made.time_ms % 200 ? NS_PER_MS / 4 : 0;
        last_window(&made)->resumed_ns = 4 * NS_PER_MS;
    }
    assert_float_equal(total_misses(profile).value, 1000 * 4000, 1);
}

/* As a loop that now has its data in the last-level cache, and now has not. */
TEST(a_window_goes_by_its_own_odometers_however_its_neighbours_ran)
{
    Synthetic made = synthetic_new();
    g_autoptr(Profile) profile = made.profile;
    for (; made.time_ms < 1000; made.time_ms += 100) {
        spend(&made, "work", 100);
        replay(&made, "work", 1000);
        last_window(&made)->undisturbed_ns = made.time_ms == 300 ? NS_PER_MS / 8 : NS_PER_MS;
        last_window(&made)->resumed_ns = 4 * NS_PER_MS;
    }
    assert_float_equal(total_misses(profile).value, 900 * 1000 + 100 * 8000, 1);
}

TEST(time_that_no_window_reached_is_not_covered)
{
    Synthetic made = synthetic_new();
    g_autoptr(Profile) profile = made.profile;
    for (; made.time_ms < 1000; made.time_ms += 100) {
        spend(&made, made.time_ms < 600 ? "plain" : "chatty", 100);
        if (made.time_ms < 600) {
            replay(&made, "plain", 1000);
        } else {
            synthetic_window(&made, 0);
            last_window(&made)->outcome = WINDOW_SYSTEM_CALL;
        }
    }
    g_autoptr(Estimate) estimate = estimate_new(profile, 0, 0);
    assert_float_equal(estimate->covered_share, 0.6, 1e-6);
    assert_non_null(strstr(estimate->uncovered_reason, "system calls"));
    assert_true(estimate_covers(estimate, profile, profile_observation(profile, 1)));
    assert_false(estimate_covers(estimate, profile,
                                 profile_observation(profile, profile_end(profile, TABLE_OBSERVATIONS) - 1)));
    const Figure misses = total_misses(profile);
    assert_float_equal(misses.value, 600 * 1000, 1);
    assert_true(misses.error >= 400 * 1000);
}

TEST(a_lone_window_does_not_cover_a_large_function_that_it_did_not_run)
{
    Synthetic made = synthetic_new();
    g_autoptr(Profile) profile = made.profile;
    spend(&made, "met", 68);
    spend(&made, "missed", 30);
    spend(&made, "minor", 2);
    replay(&made, "met", 1000);
    g_autoptr(Estimate) estimate = estimate_new(profile, 0, 0);
    assert_float_equal(estimate->covered_share, 0.7, 1e-6);
}

/* Misses come in rare bursts, so that sampling is most of the error. */
TEST(the_error_holds_the_truth_nine_times_in_ten)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned inside = 0;
    double errors = 0;
    for (int run = 0; run < 200; run++) {
        Synthetic made = synthetic_new();
        g_autoptr(Profile) profile = made.profile;
        for (; made.time_ms < 1000; made.time_ms += 10) {
            spend(&made, "work", 10);
            replay(&made, "work", g_rand_int(random) % 4 ? 1 : 3997);
            last_window(&made)->undisturbed_ns = NS_PER_MS;
        }
        const Figure misses = total_misses(profile);
        inside += fabs(misses.value - 1e6) <= misses.error;
        errors += misses.error / 200;
    }
    assert_true(inside >= 180);
    assert_true(errors < 0.45e6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_time_profile_corrects_an_unlucky_mix_of_windows),
        cmocka_unit_test(windows_that_come_thick_early_on_weigh_less),
        cmocka_unit_test(a_short_phase_is_judged_by_the_window_nearest_to_it),
        cmocka_unit_test(a_lucky_window_shows_in_the_error),
        cmocka_unit_test(loops_of_one_function_are_weighed_apart),
        cmocka_unit_test(threads_in_one_function_are_weighed_apart),
        cmocka_unit_test(the_time_that_cold_code_took_is_left_out),
        cmocka_unit_test(odometers_correct_the_windows_that_have_none_too),
        cmocka_unit_test(a_window_goes_by_its_own_odometers_however_its_neighbours_ran),
        cmocka_unit_test(time_that_no_window_reached_is_not_covered),
        cmocka_unit_test(a_lone_window_does_not_cover_a_large_function_that_it_did_not_run),
        cmocka_unit_test(the_error_holds_the_truth_nine_times_in_ten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
