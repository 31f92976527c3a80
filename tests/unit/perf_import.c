/* perf.data in the shapes that a machine without counters cannot record. */
#include <zstd.h>

#include "import/importer.h"
#include "import/perf_header.h"
#include "support/unit.h"

enum {
    PID = 7,
    CODE = 0x400000,
};
#define SAMPLE_FIELDS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define THREAD ((uint64_t)PID << 32 | PID)
#define WORDS(...) (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__})

static void add_record(GByteArray *pipe, uint32_t type, const void *body, size_t bytes)
{
    const struct perf_event_header header = {type, PERF_RECORD_MISC_USER, (uint16_t)(sizeof header + bytes)};
    g_byte_array_append(pipe, (const guint8 *)&header, sizeof header);
    g_byte_array_append(pipe, body, (guint)bytes);
}

static GByteArray *new_pipe(void)
{
    return g_byte_array_append(g_byte_array_new(), (const guint8 *)"PERFILE2\20\0\0\0\0\0\0", 16);
}

static void add_event(GByteArray *pipe, uint64_t id, struct perf_event_attr attr)
{
    attr.size = sizeof attr;
    attr.sample_id_all = 1;
    attr.sample_type |= SAMPLE_FIELDS;
    const struct {
        struct perf_event_attr attr;
        uint64_t id;
    } body = {attr, id};
    add_record(pipe, TOOL_RECORD_ATTR, &body, sizeof body);
}

/* The path has seven characters. */
static void add_mapping(GByteArray *pipe, uint64_t time, const char *path)
{
    uint64_t name;
    memcpy(&name, path, sizeof name);
    add_record(pipe, PERF_RECORD_MMAP, WORDS(THREAD, CODE, 0x1000, 0, name, THREAD, time, 1));
}

static Profile *import(const GByteArray *pipe)
{
    Profile *profile = profile_new();
    assert_true(import_file(
        profile, &(ImportFile){.name = "test", .bytes = (char *)pipe->data, .length = pipe->len}, NULL));
    return profile;
}

static uint64_t total(const Profile *profile, const char *event, const char *module)
{
    const EventId id = profile_event_named(profile, event, SOURCE_IMPORTED);
    assert_int_not_equal(id, 0);
    uint64_t sum = 0;
    for (uint32_t row = 1; row < profile_end(profile, TABLE_OBSERVATIONS); row++) {
        const Observation *observation = profile_observation(profile, row);
        const Location *location =
            profile_location(profile, profile_stack(profile, observation->stack)->location);
        if (observation->event == id &&
            g_str_equal(profile_string(profile, profile_module(profile, location->module)->name), module))
            sum += observation->value;
    }
    return sum;
}

TEST(records_from_different_cpus_are_put_in_order)
{
    g_autoptr(GByteArray) pipe = new_pipe();
    add_event(pipe, 1, (struct perf_event_attr){.sample_period = 100});
    add_event(pipe, 2, (struct perf_event_attr){.sample_period = 1});
    add_mapping(pipe, 10, "/no/old");
    add_record(pipe, PERF_RECORD_SAMPLE, WORDS(1, CODE, THREAD, 40));
    add_record(pipe, TOOL_RECORD_FINISHED_ROUND, "", 0);
    add_record(pipe, PERF_RECORD_SAMPLE, WORDS(2, CODE, THREAD, 20));
    add_mapping(pipe, 30, "/no/new");
    add_record(pipe, TOOL_RECORD_FINISHED_ROUND, "", 0);
    g_autoptr(Profile) profile = import(pipe);
    assert_int_equal(total(profile, "cycles", "new"), 100);
    assert_int_equal(total(profile, "cycles #2", "old"), 1);
    assert_int_equal(profile_run(profile, 1)->duration_ns, 20);
}

TEST(members_of_a_group_get_what_they_counted_since_the_last_sample)
{
    g_autoptr(GByteArray) pipe = new_pipe();
    struct perf_event_attr attr = {.sample_type = PERF_SAMPLE_READ,
                                   .read_format =
                                       PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED};
    add_event(pipe, 1, attr);
    attr.type = PERF_TYPE_HW_CACHE;
    attr.config = PERF_COUNT_HW_CACHE_LL | PERF_COUNT_HW_CACHE_RESULT_MISS << 16;
    add_event(pipe, 2, attr);
    add_mapping(pipe, 1, "/no/sim");
    add_record(pipe, PERF_RECORD_SAMPLE, WORDS(1, CODE, THREAD, 10, 2, 9, 1000, 1, 30, 2));
    add_record(pipe, PERF_RECORD_SAMPLE, WORDS(1, 0x10, THREAD, 20, 2, 9, 2500, 1, 37, 2));
    g_autoptr(Profile) profile = import(pipe);
    assert_int_equal(total(profile, "cycles", UNKNOWN_NAME), 1500);
    assert_int_equal(total(profile, "LLC-load-misses", "sim"), 30);
    assert_int_equal(total(profile, "LLC-load-misses", UNKNOWN_NAME), 7);
}

TEST(inherited_counters_count_for_each_thread)
{
    g_autoptr(GByteArray) pipe = new_pipe();
    add_event(pipe, 1,
              (struct perf_event_attr){
                  .sample_type = PERF_SAMPLE_READ, .read_format = PERF_FORMAT_ID, .inherit = 1});
    const uint64_t sibling = THREAD + (UINT64_C(1) << 32);
    add_record(pipe, PERF_RECORD_SAMPLE, WORDS(1, CODE, THREAD, 10, 1000, 1));
    add_record(pipe, PERF_RECORD_SAMPLE, WORDS(1, CODE, sibling, 20, 300, 1));
    add_record(pipe, PERF_RECORD_SAMPLE, WORDS(1, CODE, THREAD, 30, 2000, 1));
    g_autoptr(Profile) profile = import(pipe);
    assert_int_equal(total(profile, "cycles", UNKNOWN_NAME), 2300);
}

TEST(a_stack_from_the_branch_records_follows_the_chain)
{
    g_autoptr(GByteArray) pipe = new_pipe();
    add_event(pipe, 1,
              (struct perf_event_attr){.sample_period = 1,
                                       .sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK,
                                       .branch_sample_type = PERF_SAMPLE_BRANCH_CALL_STACK});
    add_mapping(pipe, 1, "/no/sim");
    add_record(pipe, PERF_RECORD_SAMPLE,
               WORDS(1, CODE + 0x35, THREAD, 10, 3, (uint64_t)PERF_CONTEXT_USER, CODE + 0x35, 0xbad, 2,
                     CODE + 0x25, CODE + 0x30, 0, CODE + 0x15, CODE + 0x20, 0));
    g_autoptr(Profile) profile = import(pipe);
    StackId stack = profile_observation(profile, 1)->stack;
    for (uint64_t address = 0x35; address >= 0x15;
         address -= 0x10, stack = profile_stack(profile, stack)->caller)
        assert_int_equal(profile_location(profile, profile_stack(profile, stack)->location)->address,
                         address);
    assert_int_equal(stack, 0);
}

TEST(lost_samples_count_once)
{
    g_autoptr(GByteArray) pipe = new_pipe();
    add_event(pipe, 1, (struct perf_event_attr){.sample_period = 1, .read_format = PERF_FORMAT_LOST});
    add_record(pipe, PERF_RECORD_LOST, WORDS(1, 40, THREAD, 10, 1));
    add_record(pipe, PERF_RECORD_LOST_SAMPLES, WORDS(40, 0, 0, 1));
    g_autoptr(Profile) profile = import(pipe);
    assert_int_equal(profile_run(profile, 1)->lost_samples, 40);
}

TEST(a_record_may_straddle_compressed_ones_and_a_cut_is_noted)
{
    g_autoptr(GByteArray) pipe = new_pipe(), plain = g_byte_array_new();
    add_event(pipe, 1, (struct perf_event_attr){.sample_period = 1});
    add_mapping(plain, 1, "/no/sim");
    for (uint64_t time = 2; time < 12; time++)
        add_record(plain, PERF_RECORD_SAMPLE, WORDS(1, CODE, THREAD, time));
    const size_t half = plain->len / 2 + 3;
    uint64_t packed[128];
    add_record(pipe, TOOL_RECORD_COMPRESSED, packed,
               ZSTD_compress(packed, sizeof packed, plain->data, half, 1));
    packed[0] = ZSTD_compress(packed + 1, sizeof packed - 8, plain->data + half, plain->len - half, 1);
    add_record(pipe, TOOL_RECORD_COMPRESSED_SIZED, packed, (packed[0] + 15) / 8 * 8);
    add_record(pipe, PERF_RECORD_SAMPLE, WORDS(1, CODE, THREAD, 12));
    g_autoptr(Profile) whole = import(pipe);
    assert_int_equal(total(whole, "cycles", "sim"), 11);
    assert_int_equal(profile_end(whole, TABLE_FACTS), 1);

    g_autoptr(Profile) cut = import(g_byte_array_set_size(pipe, pipe->len - 1));
    assert_int_equal(total(cut, "cycles", "sim"), 10);
    assert_string_equal(profile_string(cut, profile_fact(cut, 1)->text), "test is cut short");
}

TEST(reading_stops_at_a_bomb)
{
    g_autoptr(GByteArray) pipe = new_pipe(), plain = g_byte_array_new();
    add_event(pipe, 1, (struct perf_event_attr){.sample_period = 1});
    for (int i = 0; i < 100000; i++)
        add_record(plain, PERF_RECORD_SAMPLE, WORDS(1, CODE, THREAD, 1));
    uint8_t packed[1024];
    add_record(pipe, TOOL_RECORD_COMPRESSED, packed,
               ZSTD_compress(packed, sizeof packed, plain->data, plain->len, 1));
    g_autoptr(Profile) profile = import(pipe);
    assert_in_range(total(profile, "cycles", UNKNOWN_NAME), 1, 10000);
    assert_non_null(strstr(profile_string(profile, profile_fact(profile, 1)->text), "which is the limit"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_from_different_cpus_are_put_in_order),
        cmocka_unit_test(members_of_a_group_get_what_they_counted_since_the_last_sample),
        cmocka_unit_test(inherited_counters_count_for_each_thread),
        cmocka_unit_test(a_stack_from_the_branch_records_follows_the_chain),
        cmocka_unit_test(lost_samples_count_once),
        cmocka_unit_test(a_record_may_straddle_compressed_ones_and_a_cut_is_noted),
        cmocka_unit_test(reading_stops_at_a_bomb),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
