/* From the kernel's bytes to records in order: the ring, the decoder and the queue. */
#include "support/unit.h"

#include <string.h>

#include "sample/decode.h"
#include "sample/queue.h"
#include "sample/ring.h"

static void note_number(void *numbers, const struct perf_event_header *header)
{
    const uint64_t *words = (const uint64_t *)(header + 1), last = header->size / 8 - 2;
    assert_int_equal(words[0], words[last]);
    g_array_append_val(numbers, words[0]);
}

TEST(records_that_straddle_the_end_of_the_ring_arrive_whole)
{
    enum {
        BYTES = 4096,
        COUNT = 2000
    };
    g_autofree struct perf_event_mmap_page *page = g_malloc0(2 * BYTES);
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Ring ring = {page, BYTES};
    page->data_offset = BYTES;
    for (uint64_t number = 0; number < COUNT; number++) {
        const struct perf_event_header header = {.size = (uint16_t)(8 * g_rand_int_range(random, 2, 200))};
        if (page->data_head + header.size - page->data_tail > BYTES)
            ring_drain(&ring, note_number, numbers);
        for (size_t at = 0; at < header.size; at += 8, page->data_head += 8)
            memcpy((char *)page + BYTES + page->data_head % BYTES, at ? (const void *)&number : &header, 8);
    }
    ring_drain(&ring, note_number, numbers);
    assert_int_equal(numbers->len, COUNT);
    for (uint64_t number = 0; number < COUNT; number++)
        assert_int_equal(g_array_index(numbers, uint64_t, number), number);
}

TEST(a_sample_decodes_and_any_shorter_one_is_refused)
{
    const struct perf_event_attr attr = {
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                       PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_period = 500,
        .sample_regs_user = 1 << 1 | 1 << 7 | 1 << 8, /* bx, sp, ip */
    };
    const uint64_t body[] = {77,
                             0x401000,
                             UINT64_C(6) << 32 | 5,
                             1234,
                             1,
                             0xabc,
                             PERF_SAMPLE_REGS_ABI_64,
                             11,
                             0x7000,
                             0x401000,
                             16,
                             42,
                             0,
                             8};
    for (size_t length = 0; length <= sizeof body; length += 8) {
        g_autofree struct perf_event_header *header = g_malloc(sizeof *header + length);
        *header =
            (struct perf_event_header){PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, (uint16_t)(8 + length)};
        memcpy(header + 1, body, length);
        Record record;
        DecodeScratch scratch;
        assert_int_equal(decode_record(&attr, header, &record, &scratch), length == sizeof body);
        if (length < sizeof body)
            continue;
        const UserState *user = &record.sample.user;
        assert_int_equal(decode_event_id(&attr, header), 77);
        assert_true(record.pid == 5 && record.tid == 6 && record.time_ns == 1234 &&
                    record.sample.period == 500);
        assert_true(user->registers.value[REGISTER_BX] == 11 && user->registers.value[REGISTER_SP] == 0x7000);
        assert_true(user->present && user->stack_bytes == 8 && *user->stack == 42);
    }
}

static void note_time(void *times, const Record *record)
{
    if (record->kind == RECORD_SAMPLE && record->sample.user.stack_bytes)
        assert_int_equal(*record->sample.user.stack, record->time_ns);
    g_array_append_val(times, record->time_ns);
}

TEST(the_queue_orders_by_time_and_holds_back_the_newest)
{
    RecordQueue *queue = record_queue_new(1 << 20);
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    const uint64_t read[] = {10, 40, 20, 30}, wanted[] = {10, 20, 25, 30, 40};
    for (size_t i = 0; i < G_N_ELEMENTS(read); i++)
        record_queue_hold(queue, &(Record){.kind = RECORD_EXIT, .time_ns = read[i]});
    record_queue_release(queue, 20);
    assert_int_equal(record_queue_deliver(queue, (RecordSink){note_time, times}, 0), 2);
    record_queue_hold(queue, &(Record){.kind = RECORD_EXIT, .time_ns = 25});
    record_queue_release(queue, UINT64_MAX);
    assert_int_equal(record_queue_deliver(queue, (RecordSink){note_time, times}, 0), 3);
    assert_memory_equal(times->data, wanted, sizeof wanted);
    record_queue_free(queue);
}

TEST(a_full_queue_counts_what_it_drops_and_keeps_mappings)
{
    RecordQueue *queue = record_queue_new(16 << 10);
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    uint8_t stack[1000] = {0};
    for (*stack = 0; *stack < 100; ++*stack)
        record_queue_add(queue, &(Record){.kind = RECORD_SAMPLE,
                                          .time_ns = *stack,
                                          .sample.user = {.stack = stack, .stack_bytes = sizeof stack}});
    const uint64_t dropped = record_queue_dropped(queue);
    record_queue_add(queue, &(Record){.kind = RECORD_MAPPING, .mapping.path = "/lib/a.so"});
    record_queue_close(queue);
    assert_in_range(dropped, 80, 90);
    assert_int_equal(record_queue_deliver(queue, (RecordSink){note_time, times}, UINT64_MAX), 101 - dropped);
    record_queue_free(queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_that_straddle_the_end_of_the_ring_arrive_whole),
        cmocka_unit_test(a_sample_decodes_and_any_shorter_one_is_refused),
        cmocka_unit_test(the_queue_orders_by_time_and_holds_back_the_newest),
        cmocka_unit_test(a_full_queue_counts_what_it_drops_and_keeps_mappings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
