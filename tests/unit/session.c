#include "session/session.h"

#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "profile/coarsen.h"
#include "profile/limits.h"
#include "session/format.h"
#include "support/random_profile.h"
#include "support/synthetic.h"
#include "support/unit.h"

static bool add_bytes(Profile *profile, const void *bytes, size_t length, GError **error)
{
    SessionReader *reader = session_reader_new(profile, "test");
    session_reader_feed(reader, bytes, length);
    return session_reader_finish(reader, error);
}

/* Adds one profile to another by way of a session. */
static Profile *add_profile(Profile *sum, Profile *part)
{
    g_autoptr(GBytes) session = session_encode(part);
    assert_true(add_bytes(sum, g_bytes_get_data(session, NULL), g_bytes_get_size(session), NULL));
    return sum;
}

static const char *damage_of(const Profile *profile)
{
    for (uint32_t id = 1; id < profile_end(profile, TABLE_FACTS); id++)
        if (g_str_equal(profile_string(profile, profile_fact(profile, id)->name), FACT_DAMAGE))
            return profile_string(profile, profile_fact(profile, id)->text);
    return "";
}

/* The sum of the observations, and in `samples` that of their samples. */
static uint64_t total_of(const Profile *profile, uint64_t *samples)
{
    uint64_t total = *samples = 0;
    for (uint32_t id = 1; id < profile_end(profile, TABLE_OBSERVATIONS); id++) {
        total += profile_observation(profile, id)->value;
        *samples += profile_observation(profile, id)->samples;
    }
    return total;
}

static Profile *read_back(int fd)
{
    Profile *loaded = profile_new();
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, NULL);
    SessionReader *reader = session_reader_new(loaded, "test");
    session_reader_feed(reader, g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
    assert_true(session_reader_finish(reader, NULL));
    close(fd);
    return loaded;
}

TEST(a_growing_profile_round_trips)
{
    for (guint32 seed = 1; seed <= 30; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Profile) written = profile_new();
        const int fd = memfd_create("session", 0);
        SessionWriter *writer = session_writer_new(written, dup(fd), "test");
        for (int second = 0; second < 4; second++) {
            random_profile_grow(written, random, seed);
            const EventId mean = profile_add_event(written, 1, second % 2 ? "stay" : "age", (Event){0});
            Event revised = *profile_event(written, mean);
            revised.per = profile_add_event(written, 1, second < 2 ? "evict" : "fill", (Event){0});
            profile_put_event(written, &revised);
            assert_true(session_writer_flush(writer, NULL));
        }
        assert_true(session_writer_close(writer, NULL));
        g_autoptr(Profile) loaded = read_back(fd);
        assert_int_equal(profile_digest(loaded), profile_digest(written));
    }
}

TEST(merging_is_associative)
{
    for (guint32 seed = 1; seed <= 20; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Profile) a = profile_new(), b = profile_new(), c = profile_new();
        random_profile_grow(a, random, seed);
        random_profile_grow(b, random, 10);
        random_profile_grow(c, random, 21 - seed);
        g_autoptr(Profile) ab = add_profile(add_profile(profile_new(), a), b);
        g_autoptr(Profile) bc = add_profile(add_profile(profile_new(), b), c);
        g_autoptr(Profile) left = add_profile(add_profile(profile_new(), ab), c);
        g_autoptr(Profile) right = add_profile(add_profile(profile_new(), a), bc);
        assert_int_equal(profile_digest(left), profile_digest(right));
        assert_int_not_equal(profile_digest(left), profile_digest(ab));
    }
}

TEST(the_same_session_twice_is_two_runs)
{
    g_autoptr(Profile) one = synthetic_random((SyntheticShape){1, 10, 20, 100, 5, 2, 3, false});
    g_autoptr(Profile) two = add_profile(add_profile(profile_new(), one), one);
    uint64_t samples;
    assert_int_equal(total_of(two, &samples), 2 * total_of(one, &samples));
    assert_int_equal(profile_end(two, TABLE_RUNS), 3);
    assert_int_equal(profile_end(two, TABLE_STACKS), profile_end(one, TABLE_STACKS));
}

static gpointer add_in_turns(gpointer sum)
{
    Synthetic synthetic = synthetic_new();
    for (int window = 0; window < 100; window++) {
        synthetic_window(&synthetic, 1000);
        synthetic_window_count(&synthetic, "main", "l2-miss", 1);
        const RowSet *counts = &synthetic.profile->tables[TABLE_WINDOW_COUNTS];
        const WindowCount count = *profile_window_count(synthetic.profile, counts->count - 1);
        for (int i = 1; i < 2000; i++)
            profile_put_window_count(synthetic.profile, &count);
    }
    add_profile(sum, synthetic.profile);
    profile_free(synthetic.profile);
    return NULL;
}

TEST(windows_stay_whole_when_sessions_arrive_at_once)
{
    g_autoptr(Profile) sum = profile_new();
    GThread *other = g_thread_new("other", add_in_turns, sum);
    add_in_turns(sum);
    g_thread_join(other);
    assert_string_equal(damage_of(sum), "");
    assert_int_equal(profile_end(sum, TABLE_WINDOW_COUNTS), 1 + 2 * 100 * 2000);
    for (uint32_t id = 1; id < profile_end(sum, TABLE_WINDOW_COUNTS); id++)
        assert_int_equal(profile_window_count(sum, id)->window,
                         profile_window_count(sum, 1 + (id - 1) / 2000 * 2000)->window);
}

TEST(a_cut_or_a_flipped_bit_keeps_the_pieces_before_it)
{
    Synthetic synthetic = synthetic_new();
    const int fd = memfd_create("session", 0);
    SessionWriter *writer = session_writer_new(synthetic.profile, dup(fd), "test");
    size_t ends[3];
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        synthetic_samples(&synthetic, "main;work", "time", 1, 1);
        assert_true(session_writer_flush(writer, NULL));
        ends[i] = (size_t)lseek(fd, 0, SEEK_CUR);
    }
    assert_true(session_writer_close(writer, NULL));
    profile_free(synthetic.profile);
    uint8_t bytes[4096];
    const size_t length = (size_t)pread(fd, bytes, sizeof bytes, 0);
    close(fd);
    for (size_t at = 0; at < length; at++) {
        const uint64_t whole = (uint64_t)(at >= ends[0]) + (at >= ends[1]) + (at >= ends[2]);
        g_autoptr(Profile) cut = profile_new(), flipped = profile_new();
        uint64_t samples;
        assert_int_equal(add_bytes(cut, bytes, at, NULL), whole > 0);
        assert_int_equal(total_of(cut, &samples), whole);
        assert_true(!whole || strstr(damage_of(cut), "cut short"));
        bytes[at] ^= 1;
        const bool opened = add_bytes(flipped, bytes, length, NULL);
        bytes[at] ^= 1;
        /* zstd leaves a few bits unused. */
        assert_int_equal(total_of(flipped, &samples), opened && !*damage_of(flipped) ? 3 : whole);
    }
}

static void expect_damage(Profile *written, const char *words)
{
    g_autoptr(Profile) loaded = add_profile(profile_new(), written);
    if (!strstr(damage_of(loaded), words))
        fail_msg("'%s' does not say '%s'", damage_of(loaded), words);
    profile_free(written);
}

TEST(impossible_rows_are_refused)
{
    Profile *profile = synthetic_new().profile;
    profile_put_stack(profile, &(Stack){0, 99});
    expect_damage(profile, "stack.location");

    profile_put_context(profile = synthetic_new().profile, &(Context){0});
    expect_damage(profile, "context.thread");

    profile_put_object(profile = synthetic_new().profile, &(Object){.kind = 1000});
    expect_damage(profile, "object.kind");

    profile_put_task(profile = synthetic_new().profile, &(Task){.outer = 1});
    expect_damage(profile, "task.outer");

    profile_add_event(profile = synthetic_new().profile, 1, "a", (Event){.per = 2});
    profile_add_event(profile, 1, "b", (Event){.per = 1});
    expect_damage(profile, "event.per");

    profile = synthetic_new().profile;
    for (TaskId outer = 0; outer <= PROFILE_MAX_DEPTH; outer++)
        profile_put_task(profile, &(Task){.outer = outer});
    expect_damage(profile, "limit");
}

static bool add_message(Profile *profile, Hms__Block *block, GError **error)
{
    Hms__Block unknown = HMS__BLOCK__INIT;
    unknown.table = (char *)"table of the future";
    unknown.row_count = 1;
    Hms__Piece piece = HMS__PIECE__INIT;
    piece.sequence = 1;
    piece.last = true;
    piece.n_blocks = 2;
    piece.blocks = (Hms__Block *[]){&unknown, block};
    uint8_t message[256], session[512] = SESSION_MAGIC "\1";
    const size_t length = ZSTD_compress(session + SESSION_HEADER_BYTES, sizeof session - SESSION_HEADER_BYTES,
                                        message, hms__piece__pack(&piece, message), 1);
    return add_bytes(profile, session, SESSION_HEADER_BYTES + length, error);
}

TEST(unknown_names_are_skipped_and_missing_fields_are_zero)
{
    Hms__Column pid = HMS__COLUMN__INIT;
    pid.planes = (ProtobufCBinaryData){2, (uint8_t[]){0x81, 4}};
    Hms__Column future = pid;
    pid.field = (char *)"pid";
    future.field = (char *)"field of the future";
    Hms__Block block = HMS__BLOCK__INIT;
    block.table = (char *)"run";
    block.row_count = 1;
    block.n_columns = 2;
    block.columns = (Hms__Column *[]){&future, &pid};
    g_autoptr(Profile) profile = profile_new();
    assert_true(add_message(profile, &block, NULL));
    assert_string_equal(damage_of(profile), "");
    assert_int_equal(profile_run(profile, 1)->pid, 0x201);
    assert_int_equal(profile_run(profile, 1)->duration_ns, 0);
}

TEST(a_bomb_is_refused_but_regular_data_is_not)
{
    Hms__Block block = HMS__BLOCK__INIT;
    block.table = (char *)"run";
    block.row_count = 1000000;
    g_autoptr(Profile) profile = profile_new();
    g_autoptr(GError) error = NULL;
    assert_false(add_message(profile, &block, &error));
    assert_non_null(strstr(error->message, "times its size"));

    Synthetic synthetic = synthetic_new();
    synthetic_count(&synthetic, "spin", "time", SOURCE_MEASURED, 1);
    const Observation same = *profile_observation(synthetic.profile, 1);
    for (int i = 1; i < 200000; i++)
        profile_put_observation(synthetic.profile, &same);
    uint64_t samples;
    assert_int_equal(total_of(add_profile(profile, synthetic.profile), &samples), 200000);
    profile_free(synthetic.profile);
}

TEST(a_long_run_levels_off_in_memory_and_is_saved_in_full)
{
    enum {
        SECONDS = 40,
        RATE = 60000,
    };
    g_autoptr(Profile) live = synthetic_random((SyntheticShape){1, 50, 500, 500, 8, 2, 0, false});
    const int fd = memfd_create("session", 0);
    SessionWriter *writer = session_writer_new(live, dup(fd), "test");
    const uint32_t first = profile_end(live, TABLE_OBSERVATIONS);
    g_autofree Observation *kinds = g_memdup2(profile_observation(live, 0), first * sizeof *kinds);
    for (uint32_t i = 0; i < SECONDS * RATE; i++) {
        Observation observation = kinds[1 + i % (first - 1)];
        observation.time_ms = i / (RATE / 1000);
        profile_put_observation(live, &observation);
        if (i % RATE == 0)
            assert_true(session_writer_flush(writer, NULL));
        assert_true(profile_end(live, TABLE_OBSERVATIONS) < COARSEN_FROM_ROWS + RATE);
    }
    assert_true(session_writer_close(writer, NULL));
    g_autoptr(Profile) saved = read_back(fd);
    assert_int_equal(profile_end(saved, TABLE_OBSERVATIONS), first + SECONDS * RATE);
    uint64_t live_samples, saved_samples, per_second[SECONDS] = {0};
    assert_int_equal(total_of(live, &live_samples), total_of(saved, &saved_samples));
    assert_int_equal(live_samples, saved_samples);
    for (uint32_t id = 1; id < profile_end(live, TABLE_OBSERVATIONS); id++)
        per_second[profile_observation(live, id)->time_ms / 1000] += profile_observation(live, id)->samples;
    for (int second = 0; second < SECONDS; second++)
        assert_in_range(per_second[second] * SECONDS * 100 / live_samples, 90, 110);
}

TEST(ended_threads_are_pooled_and_each_stack_keeps_its_total)
{
    enum {
        THREADS = 600,
        STACKS = 500,
    };
    Synthetic synthetic = synthetic_new();
    g_autoptr(Profile) profile = synthetic.profile;
    const ContextId lasting = synthetic.context;
    const LocationId location = profile_add_named_location(profile, 0, "recurse", NULL, 0);
    for (uint32_t thread = 0; thread < THREADS; thread++) {
        synthetic_thread(&synthetic, 1000 + thread, 1000 + thread, "sim", "sim");
        for (StackId stack = 0; stack < STACKS; stack++)
            profile_put_observation(profile,
                                    &(Observation){7, profile_put_stack(profile, &(Stack){stack, location}),
                                                   stack == thread % STACKS ? lasting : synthetic.context,
                                                   thread, 1, 1});
    }
    assert_true(profile_needs_coarsening(profile, 0));
    const uint32_t end = profile_end(profile, TABLE_OBSERVATIONS);
    assert_in_range(profile_coarsen(profile, end), STACKS, end / 2);
    uint64_t of_stack[STACKS + 1] = {0}, of_lasting = 0;
    for (uint32_t id = 1; id < profile_end(profile, TABLE_OBSERVATIONS); id++) {
        const Observation *seen = profile_observation(profile, id);
        of_stack[seen->stack] += seen->value;
        of_lasting += seen->context == lasting ? seen->value : 0;
    }
    for (StackId stack = 1; stack <= STACKS; stack++)
        assert_int_equal(of_stack[stack], 7 * THREADS);
    assert_int_equal(of_lasting, 7 * THREADS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_growing_profile_round_trips),
        cmocka_unit_test(ended_threads_are_pooled_and_each_stack_keeps_its_total),
        cmocka_unit_test(merging_is_associative),
        cmocka_unit_test(the_same_session_twice_is_two_runs),
        cmocka_unit_test(windows_stay_whole_when_sessions_arrive_at_once),
        cmocka_unit_test(a_cut_or_a_flipped_bit_keeps_the_pieces_before_it),
        cmocka_unit_test(impossible_rows_are_refused),
        cmocka_unit_test(unknown_names_are_skipped_and_missing_fields_are_zero),
        cmocka_unit_test(a_bomb_is_refused_but_regular_data_is_not),
        cmocka_unit_test(a_long_run_levels_off_in_memory_and_is_saved_in_full),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
