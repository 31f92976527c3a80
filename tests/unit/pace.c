/* When windows are taken: by the budget, and by the lookout. */
#include "replay/pace.h"

#include "base/clock.h"
#include "replay/lookout.h"
#include "support/unit.h"

#define WINDOW_COST_NS (8 * NS_PER_MS)

/* The share of its time that a target loses to windows, between two points of its run. */
static double share_lost(Pace pace, uint64_t from_ns, uint64_t to_ns)
{
    uint64_t lost_ns = 0;
    for (; pace.run_ns < to_ns; pace.run_ns += NS_PER_MS) {
        if (pace_wait_ns(&pace) > 0)
            continue;
        pace_spend(&pace, WINDOW_COST_NS);
        lost_ns += pace.run_ns >= from_ns ? WINDOW_COST_NS : 0;
    }
    return (double)lost_ns / (double)(to_ns - from_ns + lost_ns);
}

TEST(windows_and_time_samples_together_keep_to_the_budget)
{
    const double budgets[] = {0.05, 0.1, 0.3}, sampling_shares[] = {0.002, 0.01, 0.03};
    for (size_t i = 0; i < G_N_ELEMENTS(budgets) * G_N_ELEMENTS(sampling_shares); i++) {
        const double budget = budgets[i % G_N_ELEMENTS(budgets)],
                     sampling = sampling_shares[i / G_N_ELEMENTS(budgets)];
        const double lost = sampling + share_lost(pace_new(budget, false, sampling), 0, 15 * NS_PER_SECOND);
        assert_true(lost <= budget && lost > 0.75 * budget);
    }
}

TEST(a_launched_command_pays_more_only_at_first)
{
    const Pace pace = pace_new(0, true, 0.02);
    const double early = share_lost(pace, 0, 3 * NS_PER_SECOND);
    assert_true(early > 0.1 && early < 0.2);
    assert_true(0.02 + share_lost(pace, 20 * NS_PER_SECOND, 60 * NS_PER_SECOND) <= 0.05);
}

static void serve(Lookout *lookout, uint64_t ip, uint32_t misses, bool aimed)
{
    g_autofree WindowRecord *window = g_malloc0(window_record_bytes(1, 0, 0));
    window->duration_ns = NS_PER_MS;
    window->pick_count = 1;
    window->picks[0] = (WindowPick){.ip = ip, .weight = misses, .kind = PICK_L2_MISS};
    lookout_served(lookout, window, aimed);
}

static unsigned windows_in_a_phase(uint32_t misses, unsigned samples)
{
    g_autofree Lookout *lookout = g_new0(Lookout, 1);
    for (int i = 0; i < 20; i++)
        serve(lookout, 0x1000, 100, false);
    unsigned windows = 0;
    for (; samples > 0; samples--) {
        if (!lookout_see(lookout, 0x9000))
            continue;
        lookout_tried(lookout, 0x9000);
        serve(lookout, 0x9000, misses, true);
        windows++;
    }
    return windows;
}

TEST(new_code_gets_a_window_at_once_and_more_if_it_misses_much)
{
    assert_int_equal(windows_in_a_phase(100, 1), 0);
    assert_int_equal(windows_in_a_phase(100, 2), 1);
    assert_in_range(windows_in_a_phase(100, 1000), 5, 10);
    assert_in_range(windows_in_a_phase(1000, 1000), 50, 150);
}

TEST(a_tight_loop_is_not_served_by_its_neighbour)
{
    g_autofree Lookout *lookout = g_new0(Lookout, 1);
    serve(lookout, 0x1000, 100, false);
    assert_false(lookout_see(lookout, 0x1000) || lookout_see(lookout, 0x1004));
    assert_false(lookout_see(lookout, 0x1030));
    assert_true(lookout_see(lookout, 0x1034));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(windows_and_time_samples_together_keep_to_the_budget),
        cmocka_unit_test(a_launched_command_pays_more_only_at_first),
        cmocka_unit_test(new_code_gets_a_window_at_once_and_more_if_it_misses_much),
        cmocka_unit_test(a_tight_loop_is_not_served_by_its_neighbour),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
