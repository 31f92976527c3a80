#include "collect/thinning.h"
#include "base/clock.h"
#include "collect/window.h"
#include "support/unit.h"

enum {
    RATE = 1000
};

/* Two threads take turns for 20 s, and each sample that is kept costs so many bytes. */
static void sample_in_turns(size_t bytes_each, uint64_t sums[2], size_t *sent)
{
    Thinning *thinning = thinning_new(RATE, 0);
    size_t unsent = 0;
    for (uint64_t ms = 1; ms <= 20000; ms++) {
        const Record sample = {RECORD_SAMPLE, .tid = (pid_t)(ms % 2), .sample = {.event = 1, .period = 1}};
        const Record *kept = thinning_apply(thinning, &sample);
        sums[sample.tid] += kept ? kept->sample.period : 0;
        unsent += kept ? bytes_each : 0;
        if (ms % 400 == 0) {
            thinning_note_sent(thinning, unsent, ms * NS_PER_MS);
            *sent += unsent;
            unsent = 0;
        }
    }
    thinning_free(thinning);
}

TEST(a_flood_is_held_to_the_rate_and_keeps_its_totals)
{
    uint64_t sums[2] = {0};
    size_t sent = 0;
    sample_in_turns(4, sums, &sent);
    assert_in_range(sent, 18 * RATE, 22 * RATE);
    assert_in_range(sums[0] + sums[1], 20000 - 64, 20000 + 64);
    assert_in_range(sums[0], 9000, 11000);
}

TEST(a_trickle_is_left_alone)
{
    Thinning *thinning = thinning_new(RATE, 0);
    const Record sample = {RECORD_SAMPLE, .sample = {.event = 1, .period = 1}};
    for (uint64_t step = 1; step < 50; step++) {
        thinning_note_sent(thinning, RATE * 3 / 10, step * 400 * NS_PER_MS);
        assert_ptr_equal(thinning_apply(thinning, &sample), &sample);
    }
    thinning_free(thinning);
}

TEST(a_thinned_window_keeps_its_weights_and_the_calls_that_it_needs)
{
    enum {
        PICKS = 500
    };
    const size_t bytes = window_record_bytes(PICKS, PICKS, 0);
    g_autofree WindowRecord *window = g_malloc0(bytes);
    *window = (WindowRecord){.bytes = bytes, .duration_ns = 1, .pick_count = PICKS, .call_count = PICKS};
    for (uint32_t i = 0; i < PICKS; i++) {
        window->picks[i] =
            (WindowPick){.kind = i < 100 ? PICK_L2_MISS : PICK_INSTRUCTION, .weight = 3, .call = i};
        ((WindowCall *)(window->picks + PICKS))[i] = (WindowCall){1000 + i, i / 2};
    }
    Thinning *thinning = thinning_new(RATE, 0);
    thinning_note_sent(thinning, RATE * 3 / 4, 0);
    const WindowRecord *thin = thinning_apply(thinning, &(Record){RECORD_WINDOW, .window = window})->window;
    assert_true(window_record_valid(thin, thin->bytes));
    assert_in_range(thin->pick_count, 32, PICKS / 4);
    const WindowCall *calls = (const WindowCall *)(thin->picks + thin->pick_count);
    uint64_t weights[PICK_KIND_COUNT] = {0};
    for (const WindowPick *pick = thin->picks; pick < thin->picks + thin->pick_count; pick++) {
        weights[pick->kind] += pick->weight;
        for (uint64_t call = pick->call; call > 0; call /= 2)
            assert_memory_equal(&calls[call], (&(WindowCall){1000 + call, call / 2}), sizeof *calls);
    }
    assert_int_equal(weights[PICK_L2_MISS], 300);
    assert_int_equal(weights[PICK_INSTRUCTION], 1200);
    thinning_free(thinning);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flood_is_held_to_the_rate_and_keeps_its_totals),
        cmocka_unit_test(a_trickle_is_left_alone),
        cmocka_unit_test(a_thinned_window_keeps_its_weights_and_the_calls_that_it_needs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
