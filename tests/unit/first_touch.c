/* What a half-empty model makes of lines that it has not seen. */
#include "replay/first_touch.h"

#include <glib.h>

#include "support/unit.h"

enum {
    CACHE_LINES = 16384,
    WINDOWS = 20,
    TOUCHES = 400,
};

/* Of the random accesses to so many lines in the later windows, the share that is taken to miss. */
static double missing_share(uint32_t lines)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(lines);
    g_autofree uint32_t *last_window = g_new0(uint32_t, lines);
    Acquaintance instruction = {0};
    double filled = 0, misses = 0;
    for (uint32_t window = 1; window <= WINDOWS; window++) {
        const Circumstances circumstances = {window, filled / CACHE_LINES, 1};
        for (int touch = 0; touch < TOUCHES; touch++) {
            uint32_t *last = &last_window[g_rand_int_range(random, 0, (int32_t)lines)];
            if (*last == 0) {
                filled++;
                misses += first_touch_misses(&instruction, &circumstances) && window > WINDOWS / 2;
            } else if (*last < window) {
                first_touch_spared(&instruction, &circumstances);
            }
            *last = window;
        }
    }
    return misses * 2 / (WINDOWS * TOUCHES);
}

TEST(random_accesses_miss_about_as_they_would_in_a_full_cache)
{
    assert_true(missing_share(CACHE_LINES / 2) == 0);
    for (uint32_t times = 2; times <= 64; times *= 2)
        assert_float_equal(missing_share(times * CACHE_LINES), (1 - 1.0 / times), 0.12);
}

TEST(only_a_window_that_reaches_far_misses_at_once)
{
    assert_false(first_touch_misses(&(Acquaintance){0}, &(Circumstances){1, 0, 1}));
    assert_true(first_touch_misses(&(Acquaintance){0}, &(Circumstances){1, 0, 3}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_accesses_miss_about_as_they_would_in_a_full_cache),
        cmocka_unit_test(only_a_window_that_reaches_far_misses_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
