#include "support/unit.h"

#include <linux/perf_event.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/address_space.h"
#include "collect/collector.h"
#include "collect/heap.h"
#include "collect/owner_map.h"
#include "hotmiss/internal/heap_log.h"

TEST(mappings_are_found_as_they_were_at_any_time)
{
    enum {
        PAGES = 64,
        CHANGES = 300
    };
    static uint64_t owners[CHANGES + 1][PAGES];
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    AddressSpace space;
    address_space_init(&space);
    for (uint64_t time = 1; time <= CHANGES; time++) {
        const uint64_t start = g_rand_int(random) % PAGES,
                       end = start + 1 + g_rand_int(random) % MIN(9, PAGES - start);
        address_space_map(
            &space, &(Mapping){.start = start, .end = end, .bias = time, .mapped_ns = time, .path = ""});
        for (uint64_t page = 0; page < PAGES; page++)
            owners[time][page] = start <= page && page < end ? time : owners[time - 1][page];
    }
    for (uint64_t time = 1; time <= CHANGES; time++)
        for (uint64_t page = 0; page < PAGES; page++)
            if (owners[time][page])
                assert_int_equal(address_space_find(&space, page, time)->bias, owners[time][page]);
    assert_null(address_space_find(&space, PAGES, CHANGES));
    address_space_deinit(&space);
}

TEST(owners_agree_with_a_plain_array)
{
    enum {
        GRAINS = 1 << 18,
        OWNERS = 9
    };
    static uint8_t plain[GRAINS];
    const uint64_t base = UINT64_C(0x7efffff00000);
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    OwnerMap *map = owner_map_new(SIZE_MAX);
    for (int round = 0; round < 3000; round++) {
        const uint32_t first = g_rand_int(random) % GRAINS, owner = 1 + g_rand_int(random) % (OWNERS - 1);
        const uint32_t wanted = 1 + g_rand_int(random) % (1U << g_rand_int(random) % 18),
                       count = MIN(wanted, GRAINS - first);
        owner_map_claim(map, base + first * 16, count * 16 - 3, owner);
        memset(plain + first, (int)owner, count);
    }
    uint64_t bytes[OWNERS] = {0};
    for (uint64_t grain = 0; grain < GRAINS; grain++) {
        assert_int_equal(owner_map_find(map, base + grain * 16 + 7), plain[grain]);
        bytes[plain[grain]] += 16;
    }
    for (uint32_t owner = 1; owner < OWNERS; owner++)
        assert_int_equal(owner_map_bytes(map, owner), bytes[owner]);
    owner_map_free(map);
}

TEST(past_its_memory_the_owner_map_goes_by_pages)
{
    enum {
        BLOCKS = 100000,
        BYTES = 64
    };
    OwnerMap *map = owner_map_new(64 << 10);
    for (uint64_t block = 0; block < BLOCKS; block++)
        owner_map_claim(map, block * BYTES, BYTES, 1 + (uint32_t)(block % 3));
    assert_true(owner_map_is_coarse(map));
    assert_int_equal(owner_map_find(map, BYTES), 2);
    for (uint32_t owner = 1; owner <= 3; owner++)
        assert_in_range(owner_map_bytes(map, owner), BLOCKS * BYTES / 3 - 8192, BLOCKS * BYTES / 3 + 8192);
    owner_map_free(map);
}

TEST(rows_that_are_taken_back_leave_the_others_to_be_found)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    RowSet set;
    row_set_init(&set, sizeof(uint32_t), sizeof(uint32_t));
    for (int round = 0; round < 300; round++) {
        const uint32_t kept = set.count + 3;
        uint32_t key;
        while (set.count < kept + 40) {
            key = g_rand_int(random);
            row_set_add(&set, &key);
        }
        row_set_truncate(&set, kept);
        assert_int_equal(row_set_find(&set, &key), 0);
        for (uint32_t position = 1; position < kept; position++)
            assert_int_equal(row_set_find(&set, row_set_at(&set, position)), position);
    }
    row_set_deinit(&set);
}

TEST(heap_entries_hold_any_size)
{
    for (uint64_t bytes = 1; bytes < UINT64_C(1) << 42; bytes = bytes * 3 + 1) {
        const HeapEntry entry = heap_entry(0x7fffffffffff, bytes, 0x555555554001);
        assert_in_range(heap_entry_bytes(entry), bytes, bytes < HEAP_IN_PAGES ? bytes : bytes + 4095);
        assert_int_equal(heap_entry_address(entry.block), 0x7fffffffffff);
        assert_int_equal(heap_entry_address(entry.site), 0x555555554001);
    }
}

TEST(large_blocks_outlast_a_flood_of_small_ones)
{
    static HeapEntry entries[HEAP_RING_ENTRIES + HEAP_SPARE_ENTRIES];
    static HeapLog log = {
        HEAP_LOG_MAGIC, 1,
        .rings = {{.written = 3 * HEAP_RING_ENTRIES, .entries = entries, .spares_written = 1}}};
    entries[HEAP_RING_ENTRIES] = heap_entry(0x100000, 0x20000, 0xaaa);
    entries[HEAP_RING_ENTRIES - 1] = heap_entry(0x100100, 32, 0xbbb);
    HeapReader *reader = heap_reader_new();
    Heap *heap = heap_new(reader, getpid(), (uint64_t)&log);
    assert_int_equal(heap_site_at(heap, 0x110000, clock_now_ns()).return_address, 0xaaa);
    assert_int_equal(heap_site_at(heap, 0x110000, clock_now_ns()).most_bytes, 0x20000);
    assert_int_equal(heap_site_at(heap, 0x100110, clock_now_ns()).return_address, 0xbbb);
    assert_non_null(heap_reader_trouble(reader));
    heap_release(heap);
    heap_reader_free(reader);
}

static void map(Collector *collector, uint64_t time_ns, pid_t pid, uint64_t start, const char *path)
{
    collector_add(collector, &(Record){RECORD_MAPPING, time_ns, pid, pid,
                                       .mapping = {start, 0x1000, 0x2000, .executable = true, .path = path}});
}

static const char *module_of(const Profile *profile, LocationId location)
{
    return profile_string(profile,
                          profile_module(profile, profile_location(profile, location)->module)->name);
}

TEST(late_records_resolve_after_exec_and_exit)
{
    g_autoptr(Profile) profile = profile_new();
    g_autoptr(Collector) collector =
        collector_new(&(CollectorConfig){profile, profile_add_run(profile, &(Run){0}), .stacks = true});
    collector_add(collector, &(Record){RECORD_EXEC, 1, 7, 7, .name = "shell"});
    map(collector, 2, 7, 0x1000, "/absent/shell");
    collector_add(collector, &(Record){RECORD_FORK, 10, 8, 8, .parent = {7, 7}});
    collector_add(collector, &(Record){RECORD_EXEC, 20, 8, 8, .name = "tool"});
    map(collector, 21, 8, 0x1000, "/absent/tool");
    collector_add(collector, &(Record){RECORD_EXIT, 30, 8, 8, .lost = 0});

    for (uint64_t time_ns = 15; time_ns < 30; time_ns += 10) {
        const Record late = {.time_ns = time_ns, .pid = 8, .tid = 8};
        const char *expected = time_ns < 20 ? "shell" : "tool";
        const LocationId location = collector_locate(collector, &late, 0x1010);
        assert_string_equal(module_of(profile, location), expected);
        assert_int_equal(profile_location(profile, location)->address, 0x2010);
        const ContextId context = collector_context(collector, &late, 0);
        assert_string_equal(
            profile_string(profile,
                           profile_thread(profile, profile_context(profile, context)->thread)->process_name),
            expected);
    }
}

static int count_descriptors(void)
{
    g_autoptr(GDir) descriptors = g_dir_open("/proc/self/fd", 0, NULL);
    int count = 0;
    while (g_dir_read_name(descriptors))
        count++;
    return count;
}

TEST(files_that_nothing_maps_any_more_are_closed)
{
    g_autoptr(Profile) profile = profile_new();
    g_autoptr(Collector) collector =
        collector_new(&(CollectorConfig){profile, profile_add_run(profile, &(Run){0}), .live = true});
    const int before = count_descriptors();
    for (uint64_t i = 1; i <= 900; i++) {
        const MappingRecord another_file = {0x1000, 0x1000, .device = i, .executable = true,
                                            .path = "/proc/self/exe"};
        collector_add(collector, &(Record){RECORD_MAPPING, i * NS_PER_SECOND, getpid(), getpid(),
                                           .mapping = another_file});
    }
    assert_in_range(count_descriptors() - before, 1, 200);
}

TEST(chains_and_losses_reach_the_profile)
{
    g_autoptr(Profile) profile = profile_new();
    const RunId run = profile_add_run(profile, &(Run){0});
    g_autoptr(Collector) collector = collector_new(&(CollectorConfig){profile, run, .stacks = true});
    map(collector, 0, -1, 0xffffffff81000000, "[kernel.kallsyms]_text");
    map(collector, 0, 7, 0x1000, "/absent/program");
    const uint64_t chain[] = {(uint64_t)PERF_CONTEXT_KERNEL,
                              0xffffffff81000010,
                              (uint64_t)PERF_CONTEXT_USER,
                              0x1020,
                              0x1031,
                              0x9000};
    collector_add(collector,
                  &(Record){RECORD_SAMPLE, 5, 7, 7,
                            .sample = {1, 99, chain[1], 0, true, chain, G_N_ELEMENTS(chain), {0}}});
    collector_add(collector, &(Record){RECORD_LOST, .lost = 3});
    collector_add(collector, &(Record){.kind = RECORD_THROTTLE});
    collector_finish(collector);

    g_autoptr(GString) text = g_string_new(NULL);
    for (StackId id = profile_observation(profile, 1)->stack; id; id = profile_stack(profile, id)->caller) {
        const LocationId location = profile_stack(profile, id)->location;
        g_string_append_printf(text, "%s:%x ", module_of(profile, location),
                               (unsigned)profile_location(profile, location)->address);
    }
    assert_string_equal(text->str, "[kernel.kallsyms]:81000010 program:2020 program:2030 [unknown]:0 ");
    assert_int_equal(profile_observation(profile, 1)->value, 99);
    assert_int_equal(profile_run(profile, run)->lost_samples, 3);
    assert_int_equal(profile_run(profile, run)->throttles, 1);
}

TEST(a_long_run_levels_off_and_keeps_its_totals)
{
    enum {
        SAMPLES = 200000,
        FROM_STACKS = 4000,
        DEPTH = 6,
    };
    g_autoptr(Profile) profile = profile_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    const RunId run = profile_add_run(profile, &(Run){0});
    const EventId event = profile_add_event(profile, run, EVENT_TIME, (Event){0});
    g_autoptr(Collector) collector =
        collector_new(&(CollectorConfig){profile, run, .stacks = true, .ration_from_stacks = FROM_STACKS});
    map(collector, 1, 5, 0x10000, "/absent/program");
    for (uint64_t i = 0; i < SAMPLES; i++) {
        /* Half of the samples have one stack, and the others hardly ever the same. */
        const bool rare = g_rand_boolean(random);
        uint64_t chain[DEPTH];
        for (size_t depth = 0; depth < DEPTH; depth++)
            chain[depth] = 0x10001 + (rare ? 1 + g_rand_int(random) % 50 : 0);
        collector_add(collector,
                      &(Record){RECORD_SAMPLE, 2 + i, 5, 5,
                                .sample = {event, 3, chain[0], .chain = chain, .chain_length = DEPTH}});
    }
    collector_finish(collector);
    assert_in_range(profile_end(profile, TABLE_STACKS), FROM_STACKS, 2 * FROM_STACKS);
    uint64_t all = 0, common = 0;
    for (uint32_t id = 1; id < profile_end(profile, TABLE_OBSERVATIONS); id++) {
        const Observation *seen = profile_observation(profile, id);
        all += seen->value;
        common += profile_location(profile, profile_stack(profile, seen->stack)->location)->address == 0x2001
                      ? seen->value
                      : 0;
    }
    assert_int_equal(all, 3 * SAMPLES);
    assert_in_range(common, all * 49 / 100, all * 51 / 100);
}

/* Like a loop of compilers: ever new processes, which run much old code and some that is new. */
static void feed_compilers(Collector *collector, GRand *random, EventId event, uint64_t first, uint64_t end)
{
    for (uint64_t i = first; i < end; i++) {
        const pid_t pid = 10 + (pid_t)(i / 20);
        if (i % 20 == 0) {
            collector_add(collector, &(Record){RECORD_EXIT, i * NS_PER_MS, pid - 1, pid - 1, .lost = 0});
            collector_add(collector, &(Record){RECORD_FORK, i * NS_PER_MS, pid, pid, .parent = {5, 5}});
        }
        const uint64_t chain[] = {0x10000 + g_rand_int(random) % (i % 2 ? 1 << 24 : 64), 0x10100};
        collector_add(collector,
                      &(Record){RECORD_SAMPLE, i * NS_PER_MS, pid, pid,
                                .sample = {event, 1, chain[0], .chain = chain, .chain_length = 2}});
    }
}

static uint64_t count_rows_but_observations(const Profile *profile)
{
    uint64_t rows = profile->strings->len;
    for (TableKind table = 0; table < TABLE_COUNT; table++)
        rows += table == TABLE_OBSERVATIONS ? 0 : profile_end(profile, table);
    return rows;
}

TEST(samples_that_are_left_out_leave_no_row_in_any_table)
{
    enum {
        HALF = 100000
    };
    g_autoptr(Profile) profile = profile_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(9);
    const RunId run = profile_add_run(profile, &(Run){0});
    const EventId event = profile_add_event(profile, run, EVENT_TIME, (Event){0});
    g_autoptr(Collector) collector =
        collector_new(&(CollectorConfig){profile, run, .stacks = true, .ration_from_stacks = 4000});
    collector_add(collector,
                  &(Record){RECORD_MAPPING, 0, 5, 5,
                            .mapping = {0x10000, 1 << 24, .executable = true, .path = "/absent/cc"}});
    feed_compilers(collector, random, event, 0, HALF);
    const uint64_t rows = count_rows_but_observations(profile);
    feed_compilers(collector, random, event, HALF, 2 * HALF);
    collector_finish(collector);
    assert_in_range(count_rows_but_observations(profile), rows, rows * 105 / 100);
    uint64_t all = 0;
    for (uint32_t id = 1; id < profile_end(profile, TABLE_OBSERVATIONS); id++)
        all += profile_observation(profile, id)->value;
    assert_int_equal(all, 2 * HALF);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mappings_are_found_as_they_were_at_any_time),
        cmocka_unit_test(owners_agree_with_a_plain_array),
        cmocka_unit_test(past_its_memory_the_owner_map_goes_by_pages),
        cmocka_unit_test(rows_that_are_taken_back_leave_the_others_to_be_found),
        cmocka_unit_test(a_long_run_levels_off_and_keeps_its_totals),
        cmocka_unit_test(samples_that_are_left_out_leave_no_row_in_any_table),
        cmocka_unit_test(heap_entries_hold_any_size),
        cmocka_unit_test(large_blocks_outlast_a_flood_of_small_ones),
        cmocka_unit_test(late_records_resolve_after_exec_and_exit),
        cmocka_unit_test(files_that_nothing_maps_any_more_are_closed),
        cmocka_unit_test(chains_and_losses_reach_the_profile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
