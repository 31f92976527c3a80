#include "import/perf_feed.h"

#include "collect/collector.h"
#include "import/importer.h"
#include "sample/decode.h"

enum {
    MOST_COPIED_BYTES = 256 << 20, /* past this, records are handed over although the round goes on */
    COPY_OVERHEAD = 64,
    PREFETCHED_BYTES = 2048,
};

typedef struct {
    uint64_t time_ns;
    const struct perf_event_header *record;
    const PerfEvent *event;
    bool copied;
} Waiting;

/* What a counter had counted at its last sample. One that is inherited counts for each thread. */
typedef struct {
    uint64_t id, tid;

    uint64_t count;
} LastCount;

struct PerfFeed {
    PerfHeader *header;
    bool names_only;
    Collector *collector; /* made when the first time is known */
    GArray *waiting;
    bool unordered;
    RowSet last_counts;
    GArray *chain; /* of uint64_t: one that is made from branch records */
    size_t left_waiting, copied_bytes;
    guint named_events;
    uint64_t first_ns, last_ns, last_round_ns;
    uint64_t unreadable;
};

PerfFeed *perf_feed_new(PerfHeader *header, bool names_only)
{
    PerfFeed *feed = g_new(PerfFeed, 1);
    *feed = (PerfFeed){.header = header,
                       .names_only = names_only,
                       .waiting = g_array_new(FALSE, FALSE, sizeof(Waiting)),
                       .chain = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    row_set_init(&feed->last_counts, sizeof(LastCount), offsetof(LastCount, count));
    return feed;
}

static void name_events(PerfFeed *feed)
{
    const PerfHeader *header = feed->header;
    for (; feed->named_events < header->events->len; feed->named_events++) {
        PerfEvent *event = header->events->pdata[feed->named_events];
        const bool software = event->attr.type == PERF_TYPE_SOFTWARE;
        if (software && event->attr.config == PERF_COUNT_SW_DUMMY)
            continue;
        g_autofree char *name = event->name ? g_strdup(event->name) : perf_default_name(&event->attr);
        const Reading taken = {.run = header->run,
                               .event = profile_event_named(header->profile, name, SOURCE_IMPORTED)};
        g_autofree char *numbered = g_strdup_printf("%s #%u", name, feed->named_events + 1);
        const Event details = {.source = SOURCE_IMPORTED,
                               .unit = software && event->attr.config <= PERF_COUNT_SW_TASK_CLOCK
                                           ? UNIT_NANOSECONDS
                                           : UNIT_COUNT};
        event->event =
            import_add_event(header->profile, header->run,
                             profile_find_reading(header->profile, &taken) ? numbered : name, details, NULL);
    }
}

/* A sample that carries counters stands for what each has counted since the last one. */
static void add_counter_samples(PerfFeed *feed, Record *record, uint64_t format, const uint64_t *values)
{
    const bool group = format & PERF_FORMAT_GROUP;
    const int times =
        __builtin_popcountll(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    const uint64_t members = group ? values[0] : 1;
    values += group ? 1 + times : 0;
    for (uint64_t i = 0; i < members; i++, values += format & PERF_FORMAT_LOST ? 3 : 2) {
        const PerfCounter *counter = perf_header_counter(feed->header, values[group ? 1 : 1 + times]);
        if (!counter || !counter->event->event)
            continue;
        const LastCount key = {counter->id, counter->event->attr.inherit ? (uint32_t)record->tid : 0, 0};
        LastCount *last = row_set_at(&feed->last_counts, row_set_add(&feed->last_counts, &key));
        if (values[0] <= last->count)
            continue;
        record->sample.event = counter->event->event;
        record->sample.period = values[0] - last->count;
        last->count = values[0];
        collector_add(feed->collector, record);
    }
}

/* With `--call-graph lbr`, the CPU's record of calls takes the place of the chain's part in user mode. */
static void take_branch_stack(PerfFeed *feed, SampleRecord *sample, const DecodeScratch *scratch)
{
    guint in_kernel = 0;
    while (in_kernel < sample->chain_length && sample->chain[in_kernel] != (uint64_t)PERF_CONTEXT_USER)
        in_kernel++;
    GArray *chain = g_array_append_vals(g_array_set_size(feed->chain, 0), sample->chain, in_kernel);
    const uint64_t innermost =
        in_kernel + 1 < sample->chain_length ? sample->chain[in_kernel + 1] : scratch->branches[0].to;
    g_array_append_vals(chain, (uint64_t[]){(uint64_t)PERF_CONTEXT_USER, innermost}, 2);
    for (size_t i = 0; i < scratch->branch_count;
         i++) /* as return addresses, which lie past a call's start */
        g_array_append_vals(chain, &(uint64_t){scratch->branches[i].from + 1}, 1);
    sample->chain = (const void *)chain->data;
    sample->chain_length = chain->len;
}

static void hand_over(PerfFeed *feed, const Waiting *waiting)
{
    const PerfHeader *header = feed->header;
    const PerfEvent *event = waiting->event;
    Record record;
    DecodeScratch scratch = {0};
    decode_record(&event->attr, waiting->record, &record, &scratch);
    record.time_ns = MAX(waiting->time_ns, feed->first_ns);
    if (record.kind == RECORD_MAPPING && !record.mapping.build_id) {
        const char *path = record.mapping.path;
        record.mapping.build_id =
            g_hash_table_lookup(header->build_ids, g_str_has_prefix(path, KERNEL_PATH) ? KERNEL_PATH : path);
    }
    if (record.kind == RECORD_SAMPLE) {
        record.sample.event = event->event;
        record.sample.user.present &= !header->foreign;
        if (scratch.branch_count > 0 && event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
            take_branch_stack(feed, &record.sample, &scratch);
        if (scratch.counter_values && event->attr.read_format & PERF_FORMAT_ID) {
            add_counter_samples(feed, &record, event->attr.read_format, scratch.counter_values);
            return;
        }
    }
    if (record.kind != RECORD_SAMPLE || event->event)
        collector_add(feed->collector, &record);
}

static int earlier_first(gconstpointer a, gconstpointer b)
{
    const uint64_t first = ((const Waiting *)a)->time_ns, second = ((const Waiting *)b)->time_ns;
    return (first > second) - (first < second);
}

/* Unwinding would wait for each line of the stack in turn. */
static void prefetch(const struct perf_event_header *record)
{
    for (size_t at = 0; at < MIN(record->size, PREFETCHED_BYTES); at += 64)
        __builtin_prefetch((const char *)record + at);
}

static void hand_over_until(PerfFeed *feed, uint64_t time_ns)
{
    name_events(feed);
    if (!feed->collector)
        feed->collector = collector_new(&(CollectorConfig){.profile = feed->header->profile,
                                                           .run = feed->header->run,
                                                           .start_ns = feed->first_ns,
                                                           .stacks = true,
                                                           .names_only = feed->names_only});
    if (feed->unordered)
        g_array_sort(feed->waiting, earlier_first); /* stable */
    feed->unordered = false;
    guint done = 0;
    for (; done < feed->waiting->len; done++) {
        const Waiting *waiting = &g_array_index(feed->waiting, Waiting, done);
        if (waiting->time_ns > time_ns)
            break;
        if (done + 1 < feed->waiting->len)
            prefetch(waiting[1].record);
        hand_over(feed, waiting);
        if (waiting->copied) {
            feed->copied_bytes -= waiting->record->size + COPY_OVERHEAD;
            g_free((void *)waiting->record);
        }
    }
    g_array_remove_range(feed->waiting, 0, done);
}

/* False if the record is of no use. */
static bool examine(PerfFeed *feed, Waiting *waiting)
{
    const PerfHeader *header = feed->header;
    const bool sample = waiting->record->type == PERF_RECORD_SAMPLE;
    const PerfEvent *event = header->events->len > 0 ? header->events->pdata[0] : NULL;
    if (header->events->len > 1) {
        const uint64_t id = decode_event_id(&event->attr, waiting->record);
        const PerfCounter *counter = perf_header_counter(header, id);
        event = counter ? counter->event : sample && id ? NULL : event;
    }
    Record record;
    DecodeScratch scratch;
    if (!event || !decode_record(&event->attr, waiting->record, &record, &scratch)) {
        feed->unreadable += sample;
        return false;
    }
    waiting->event = event;
    waiting->time_ns = record.time_ns == UINT64_MAX ? 0 : record.time_ns;
    if (sample && waiting->time_ns && !feed->collector)
        feed->first_ns = feed->first_ns ? MIN(feed->first_ns, waiting->time_ns) : waiting->time_ns;
    if (sample)
        feed->last_ns = MAX(feed->last_ns, waiting->time_ns);
    /* perf ends with a sum of the losses that the kernel has already told of. */
    if (waiting->record->type == PERF_RECORD_LOST_SAMPLES && !waiting->time_ns &&
        event->attr.read_format & PERF_FORMAT_LOST)
        return false;
    /* The forks that perf makes up for processes that were already running pass nothing on. */
    return record.kind != RECORD_FORK || !(waiting->record->misc & PERF_RECORD_MISC_FORK_EXEC);
}

uint64_t perf_feed_add(PerfFeed *feed, const uint8_t *record, size_t size, bool lasting)
{
    const bool copied = !lasting || (uintptr_t)record % sizeof(uint64_t) != 0;
    void *copy = copied ? g_memdup2(record, size) : NULL;
    Waiting waiting = {.record = copied ? copy : (const void *)record, .copied = copied};
    if (!examine(feed, &waiting)) {
        g_free(copy);
        return 0;
    }
    const guint before = feed->waiting->len;
    feed->unordered |=
        before > 0 && g_array_index(feed->waiting, Waiting, before - 1).time_ns > waiting.time_ns;
    g_array_append_val(feed->waiting, waiting);
    feed->copied_bytes += copied ? size + COPY_OVERHEAD : 0;
    if (feed->copied_bytes > MOST_COPIED_BYTES)
        hand_over_until(feed, UINT64_MAX);
    return waiting.time_ns;
}

void perf_feed_reach(PerfFeed *feed, uint64_t time_ns)
{
    /* Records from far ahead must not be sorted again at every step. */
    if (time_ns && feed->waiting->len > feed->left_waiting * 3 / 2) {
        hand_over_until(feed, time_ns);
        feed->left_waiting = feed->waiting->len;
    }
}

void perf_feed_end_round(PerfFeed *feed)
{
    perf_feed_reach(feed, feed->last_round_ns);
    feed->last_round_ns = feed->last_ns;
}

uint64_t perf_feed_finish(PerfFeed *feed)
{
    hand_over_until(feed, UINT64_MAX);
    collector_finish(feed->collector);
    collector_free(feed->collector);
    Run run = *profile_run(feed->header->profile, feed->header->run);
    run.duration_ns = feed->last_ns - feed->first_ns;
    profile_put_run(feed->header->profile, &run);
    const uint64_t unreadable = feed->unreadable;
    row_set_deinit(&feed->last_counts);
    g_array_unref(feed->chain);
    g_array_unref(feed->waiting);
    g_free(feed);
    return unreadable;
}
