#include "cli/ingest.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "collect/shortfall.h"
#include "profile/coarsen.h"
#include "sample/priority.h"

#define TURN_NS (50 * NS_PER_MS)
#define REFINE_NS (5 * NS_PER_MS)
#define READ_INTERVAL_NS (250 * NS_PER_MS)

enum {
    READ_INTERVALS_PER_COST = 100 /* thousands of threads are read less often */
};

struct Ingest {
    IngestConfig config;
    const CollectorConfig *where;
    GThread *thread;
    atomic_bool finishing;
    Reading *readings;
    SamplerLosses losses;
    Shortfall *shortfall;
    uint64_t unsettled_ns; /* when the totals were read, until the records have caught up with them */
    uint64_t next_read_ns;
    uint32_t coarse_rows;
};

static uint64_t lost_samples(const Ingest *ingest)
{
    return ingest->config.takes_samples ? ingest->losses.lost + record_queue_dropped(ingest->config.queue)
                                        : 0;
}

static void settle(Ingest *ingest, uint64_t time_ns)
{
    const Gaps gaps = {lost_samples(ingest), ingest->losses.off_ns,
                       collector_time_ms(ingest->config.collector, &(Record){.time_ns = time_ns})};
    profile_lock(ingest->where->profile);
    shortfall_settle(ingest->shortfall, gaps);
    profile_unlock(ingest->where->profile);
    ingest->unsettled_ns = 0;
}

static void add_record(void *receiver, const Record *record)
{
    Ingest *ingest = receiver;
    const bool early = record->time_ns < ingest->where->start_ns;
    const bool counts = record->kind == RECORD_SAMPLE || record->kind == RECORD_WINDOW;
    if (record->kind == RECORD_LOST || record->kind == RECORD_THROTTLE) /* the sampler has the full totals */
        return;
    if (early && counts && ingest->config.delayed)
        return;
    collector_add(ingest->config.collector, record);
    shortfall_observe(ingest->shortfall, record);
    if (ingest->unsettled_ns && record->kind == RECORD_SAMPLE && record->time_ns > ingest->unsettled_ns)
        settle(ingest, record->time_ns);
}

static void read_totals(Ingest *ingest)
{
    const uint64_t began_ns = clock_now_ns();
    if (ingest->config.sampler)
        ingest->losses = sampler_totals(ingest->config.sampler, ingest->readings);
    ingest->unsettled_ns = clock_now_ns();
    ingest->next_read_ns =
        began_ns + MAX(READ_INTERVAL_NS, (clock_now_ns() - began_ns) * READ_INTERVALS_PER_COST);
}

static void publish(Ingest *ingest, uint64_t now_ns)
{
    Profile *profile = ingest->where->profile;
    profile_lock(profile);
    Run run = *profile_run(profile, ingest->where->run);
    run.duration_ns = now_ns - MIN(now_ns, ingest->where->start_ns);
    run.lost_samples = lost_samples(ingest);
    run.throttles = ingest->losses.throttles;
    profile_put_run(profile, &run);
    for (size_t i = 0; i < ingest->config.event_count; i++)
        profile_put_reading(profile, &ingest->readings[i]);
    if (!profile->revisions &&
        profile_needs_coarsening(profile, ingest->coarse_rows)) /* a writer would do it */
        ingest->coarse_rows = profile_coarsen(profile, profile_end(profile, TABLE_OBSERVATIONS));
    profile_unlock(profile);
}

static gpointer collect(gpointer data)
{
    Ingest *ingest = data;
    bool refined = true;
    priority_raise();
    for (uint64_t turn_end_ns = 0; !ingest->finishing;) {
        const uint64_t now_ns = clock_now_ns();
        const bool turn_over = now_ns >= turn_end_ns;
        if (turn_over) {
            if (now_ns >= ingest->next_read_ns)
                read_totals(ingest);
            publish(ingest, now_ns);
            turn_end_ns = now_ns + TURN_NS;
        }
        const size_t added = record_queue_deliver(ingest->config.queue, (RecordSink){add_record, ingest},
                                                  refined ? turn_end_ns : 0);
        if (turn_over || (!added && !refined))
            refined = collector_refine(ingest->config.collector, clock_now_ns() + REFINE_NS);
    }
    return NULL;
}

Ingest *ingest_start(const IngestConfig *config)
{
    Ingest *ingest = g_new0(Ingest, 1);
    ingest->config = *config;
    ingest->where = collector_config(config->collector);
    ingest->readings = g_new(Reading, config->event_count);
    for (size_t i = 0; i < config->event_count; i++)
        ingest->readings[i] = (Reading){.run = ingest->where->run, .event = config->events[i].event};
    ingest->shortfall = shortfall_new(ingest->where->profile, ingest->readings, config->event_count);
    ingest->thread = g_thread_new("collector", collect, ingest);
    return ingest;
}

void ingest_finish(Ingest *ingest, uint64_t end_ns)
{
    ingest->finishing = true;
    record_queue_close(ingest->config.queue);
    g_thread_join(ingest->thread);
    read_totals(ingest);
    while (record_queue_deliver(ingest->config.queue, (RecordSink){add_record, ingest}, UINT64_MAX)) {
    }
    settle(ingest, end_ns);
    publish(ingest, end_ns);
    collector_finish(ingest->config.collector);
    shortfall_free(ingest->shortfall);
    g_free(ingest->readings);
    g_free(ingest);
}
