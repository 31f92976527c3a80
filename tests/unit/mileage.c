/* A thread's speed, from its odometers. */
#include "replay/mileage.h"

#include <math.h>

#include "base/clock.h"
#include "support/unit.h"

enum {
    COUNT = 80,
    LOOP_IP = 0x1000,
};
#define PER_WORD 0.5

static const Odometers in_register = {
    .count = 1, .list = {{REGISTER_CX, true, true, PER_WORD}}, .lowest_ip = LOOP_IP, .highest_ip = LOOP_IP};
static const Odometers in_memory = {.count = 1, .list = {{0x5000, false, true, PER_WORD}}};

/* A sample and a reading after each millisecond, which the thread ran at the given speed. The counter starts
 * over after `lap` words. */
static double speed_found(const Odometers *odometers, const double speeds[COUNT], double lap,
                          double window_speed)
{
    Sighting sightings[COUNT];
    MileageReading readings[COUNT];
    double words = 0;
    for (size_t i = 0; i < COUNT; i++) {
        words += speeds[i] * NS_PER_MS;
        const uint64_t value = (uint64_t)(fmod(words, lap) * PER_WORD), time_ns = (i + 1) * NS_PER_MS;
        sightings[i] = (Sighting){.time_ns = time_ns,
                                  .period_ns = NS_PER_MS,
                                  .registers.value = {[REGISTER_CX] = value, [REGISTER_IP] = LOOP_IP}};
        readings[i] = (MileageReading){time_ns, {(uint32_t)value}};
    }
    return mileage_speed(&(Mileage){odometers, window_speed, sightings, COUNT, readings, COUNT});
}

/* The first step is at the end of the first millisecond. */
static double *two_speeds(double speeds[COUNT], double before, size_t steps_before, double after)
{
    for (size_t i = 0; i < COUNT; i++)
        speeds[i] = i <= steps_before ? before : after;
    return speeds;
}

TEST(a_loop_that_changes_its_speed_gets_the_mean)
{
    double speeds[COUNT];
    two_speeds(speeds, 0.1, 49, 0.8);
    const double mean = (49 * 0.1 + 30 * 0.8) / 79;
    assert_float_equal(speed_found(&in_register, speeds, INFINITY, 0.1), mean, 1e-4);
    assert_float_equal(speed_found(&in_register, speeds, INFINITY, 0.8), mean, 1e-4);
}

TEST(a_counter_that_starts_over_is_followed_or_not_used)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned followed = 0;
    for (int round = 0; round < 300; round++) {
        double speeds[COUNT], mean = 0;
        for (size_t i = 0; i < COUNT; i++)
            mean += (speeds[i] = g_rand_double_range(random, 0.9, 1.1)) / COUNT;
        const double lap = NS_PER_MS * exp(g_rand_double_range(random, log(0.05), log(30)));
        const double speed = speed_found(&in_register, speeds, lap, g_rand_double_range(random, 0.85, 1.15));
        assert_true(speed > 0 || lap < 0.7 * NS_PER_MS);
        if (speed > 0)
            assert_float_equal(speed, mean, 0.1);
        followed += speed > 0 && lap < NS_PER_MS;
    }
    assert_true(followed > 10);
}

TEST(a_word_counts_until_the_thread_goes_on_to_other_work)
{
    double speeds[COUNT];
    assert_float_equal(speed_found(&in_memory, two_speeds(speeds, 1.5, 20, 0), INFINITY, 1), 1.5, 1e-4);
}

TEST(a_word_that_advances_in_bursts_or_creeps_is_not_used)
{
    double speeds[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        speeds[i] = (double)(i % 2);
    assert_true(speed_found(&in_memory, speeds, INFINITY, 1) == 0);
    assert_true(speed_found(&in_memory, two_speeds(speeds, 0.1, 0, 0.1), INFINITY, 1) == 0);
}

/* As the tail of a search's queue, which hardly moves in one level and races in the next. */
TEST(only_an_exact_counter_is_believed_far_from_the_window)
{
    double speeds[COUNT];
    Odometers rough = in_register;
    rough.list[0].is_exact = false;
    assert_float_equal(speed_found(&rough, two_speeds(speeds, 2, 0, 2), INFINITY, 1), 2, 1e-4);
    assert_true(speed_found(&rough, two_speeds(speeds, 20, 0, 20), INFINITY, 1) == 0);
    assert_float_equal(speed_found(&in_register, speeds, INFINITY, 1), 20, 1e-4);
}

/* The copy ran 800 words of a loop. `ip` is where the thread then was, at 3 ns a word. */
static double loop_timed(Odometers *odometers, uint64_t ip)
{
    OdometerSearch search = {.checkpoints = CHECKPOINTS};
    for (uint64_t i = 0; i < CHECKPOINTS; i++) {
        search.positions[i + 1] = (i + 1) * 100;
        search.registers[i] = (Registers){{[REGISTER_CX] = (i + 1) * 50, [REGISTER_IP] = LOOP_IP}};
    }
    Registers later[10];
    const Registers *states[10];
    uint64_t elapsed_ns[10];
    for (uint64_t i = 0; i < 10; i++) {
        later[i] = (Registers){{[REGISTER_CX] = (i + 1) * 5000, [REGISTER_IP] = ip}};
        states[i] = &later[i];
        elapsed_ns[i] = (i + 1) * 30000;
    }
    return odometers_time_loop(odometers, &search, states, elapsed_ns, 10);
}

TEST(a_loop_that_outruns_its_copy_is_timed_by_its_counter)
{
    Odometers odometers = {0};
    assert_true(loop_timed(&odometers, LOOP_IP + 0x1000) == 0);
    assert_float_equal(loop_timed(&odometers, LOOP_IP + 8), 3, 1e-6);
    assert_int_equal(odometers.count, 1);
    assert_int_equal(odometers.lowest_ip, LOOP_IP + 8);
}

TEST(a_chain_is_timed_by_user_mode_time_alone)
{
    Sighting sightings[10];
    MileageReading readings[11];
    for (uint32_t i = 0; i < 11; i++)
        readings[i] = (MileageReading){i * 5 * NS_PER_MS, {i * 200}};
    for (uint32_t i = 0; i < 10; i++)
        sightings[i] = (Sighting){.time_ns = (i * 5 + 2) * NS_PER_MS, .period_ns = NS_PER_MS};
    assert_float_equal(mileage_ns_per_count(&(Mileage){NULL, 0, sightings, 10, readings, 11}), 5000, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_that_changes_its_speed_gets_the_mean),
        cmocka_unit_test(a_counter_that_starts_over_is_followed_or_not_used),
        cmocka_unit_test(a_word_counts_until_the_thread_goes_on_to_other_work),
        cmocka_unit_test(a_word_that_advances_in_bursts_or_creeps_is_not_used),
        cmocka_unit_test(only_an_exact_counter_is_believed_far_from_the_window),
        cmocka_unit_test(a_loop_that_outruns_its_copy_is_timed_by_its_counter),
        cmocka_unit_test(a_chain_is_timed_by_user_mode_time_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
