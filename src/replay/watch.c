#include "replay/watch.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "sample/decode.h"
#include "sample/ring.h"

enum {
    RING_BYTES = 64 << 10,
};

struct Watch {
    struct perf_event_attr attr;
    int fd;
    Ring ring;
    uint64_t period_ns;
    bool sample_was_last;
    WatchNews news;
    Snapshot snapshots[MOST_SNAPSHOTS];
};

/* How a sample starts. */
typedef struct {
    struct perf_event_header header;
    uint64_t ip, time_ns;
    uint32_t cpu;
} SampleHead;

typedef struct {
    struct perf_event_header header;
    uint64_t time_ns;
} Switch;

Watch *watch_new(pid_t tid, WatchPurpose purpose)
{
    const bool snapshots = purpose == WATCH_SNAPSHOTS;
    Watch *watch = g_new0(Watch, 1);
    watch->attr = (struct perf_event_attr){
        .size = sizeof watch->attr,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = NS_PER_SECOND,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
                       (snapshots ? PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER : 0),
        .sample_regs_user = snapshots ? decode_register_mask() : 0,
        .sample_stack_user = snapshots ? sizeof watch->snapshots->stack : 0,
        .disabled = true,
        .exclude_kernel = true,
        .context_switch = !snapshots,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        .wakeup_events = snapshots ? MOST_SNAPSHOTS : 1,
    };
    watch->fd = (int)syscall(SYS_perf_event_open, &watch->attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (watch->fd < 0 || !ring_map(&watch->ring, watch->fd, RING_BYTES))
        g_clear_pointer(&watch, watch_free);
    return watch;
}

void watch_free(Watch *watch)
{
    if (!watch)
        return;
    ring_unmap(&watch->ring);
    close(watch->fd);
    g_free(watch);
}

bool watch_start(Watch *watch, uint64_t period_ns, unsigned limit)
{
    watch->period_ns = period_ns;
    return ioctl(watch->fd, PERF_EVENT_IOC_PERIOD, &period_ns) == 0 &&
           ioctl(watch->fd, limit ? PERF_EVENT_IOC_REFRESH : PERF_EVENT_IOC_ENABLE, limit) == 0;
}

int watch_fd(const Watch *watch)
{
    return watch->fd;
}

static void keep_snapshot(Watch *watch, const struct perf_event_header *header)
{
    Record record;
    DecodeScratch scratch;
    if (watch->news.samples >= MOST_SNAPSHOTS || !decode_record(&watch->attr, header, &record, &scratch))
        return;
    const UserState *user = &record.sample.user;
    Snapshot *snapshot = &watch->snapshots[watch->news.samples];
    snapshot->registers = user->registers;
    snapshot->stack_words = (uint32_t)MIN(user->stack_bytes / sizeof(uint64_t), SNAPSHOT_STACK_WORDS);
    if (snapshot->stack_words > 0)
        memcpy(snapshot->stack, user->stack, snapshot->stack_words * sizeof(uint64_t));
}

static void take_record(void *visitor, const struct perf_event_header *header)
{
    Watch *watch = visitor;
    const SampleHead *sample = (const SampleHead *)header;
    const unsigned preempting = PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    const bool preempted = header->type == PERF_RECORD_SWITCH && (header->misc & preempting) == preempting &&
                           watch->sample_was_last;
    watch->news.preempted_after_ns = preempted ? ((const Switch *)header)->time_ns - watch->news.time_ns : 0;
    watch->sample_was_last = header->type == PERF_RECORD_SAMPLE;
    if (header->type != PERF_RECORD_SAMPLE)
        return;
    if (watch->attr.sample_regs_user)
        keep_snapshot(watch, header);
    watch->news.time_ns = sample->time_ns;
    watch->news.cpu = (int)sample->cpu;
    watch->news.ip = sample->ip;
    watch->news.samples++;
}

WatchNews watch_read(Watch *watch)
{
    ring_drain(&watch->ring, take_record, watch);
    return watch->news;
}

unsigned watch_snapshots(Watch *watch, uint64_t cost_ns, Snapshot *snapshots, unsigned most)
{
    const unsigned count = MIN(watch_read(watch).samples, most);
    for (unsigned i = 0; i < count; i++) {
        snapshots[i] = watch->snapshots[i];
        snapshots[i].elapsed_ns = (i + 1) * (watch->period_ns - cost_ns);
    }
    return count;
}

uint64_t watch_written(const Watch *watch)
{
    return *(const volatile __u64 *)&watch->ring.page->data_head;
}
