#include "sample/sampler.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/proc.h"
#include "sample/decode.h"
#include "sample/descriptors.h"
#include "sample/process.h"

enum {
    RING_BYTES = 4 << 20,
    SMALL_RING_BYTES = 512 << 10, /* what the kernel grants any user for each CPU */
    COUNTING_RING_BYTES = 128 << 10,
    ALL_RINGS_BYTES = 64 << 20,
    LEAST_SAMPLES_IN_RING = 6,
    SPARE_DESCRIPTORS = 48,
    MANY_DESCRIPTORS = 4096,
    MOST_ATTACH_ROUNDS = 16,
    CROWD_PER_CPU = 64,
};
#define LATE_NS (100 * NS_PER_MS)
#define CROWDED_FOR_NS NS_PER_SECOND
#define REREAD_INTERVAL_NS (250 * NS_PER_MS)
#define REREAD_FOR_NS (10 * NS_PER_SECOND)

struct Sampler {
    SamplingPlan plan;
    RecordSink sink;
    Descriptors set;
    struct pollfd *polled;  /* one for each ring, then the caller's two */
    guint *polled_position; /* in set.open */
    GHashTable *followed;   /* while attaching: threads that have the events, opened or inherited */
    GHashTable *reread;     /* processes, since a loss */
    uint64_t rereading_since_ns;
    bool loss_pending;
    bool on;
    bool switch_again;
    uint32_t stack_bytes, former_stack_bytes;
    int64_t newcomers; /* births less deaths of threads, since: */
    uint64_t newcomers_since_ns, drained_ns, crowded_until_ns;
    atomic_uint_least64_t clock_at_start_ns, ring_lost, hardware_lost, throttles;
};

static const Channel *channel_at(const Sampler *sampler, guint position)
{
    return &g_array_index(sampler->set.channels, Channel, position);
}

static void report_process(const Sampler *sampler, pid_t pid, uint64_t time_ns)
{
    sampler->sink.add(sampler->sink.receiver,
                      &(Record){.kind = RECORD_PROCESS, .time_ns = time_ns, .pid = pid, .tid = pid});
}

/* A full ring drops records of mappings too, so for a while after a loss each sampled process is read afresh.
 */
static void make_up_for_loss(Sampler *sampler, const Record *record)
{
    if (record->kind == RECORD_LOST)
        sampler->loss_pending = true;
    if (sampler->loss_pending && record->time_ns > sampler->rereading_since_ns + REREAD_INTERVAL_NS) {
        sampler->loss_pending = false;
        sampler->rereading_since_ns = record->time_ns;
        g_hash_table_remove_all(sampler->reread);
    }
    if (record->kind == RECORD_SAMPLE && sampler->rereading_since_ns &&
        record->time_ns < sampler->rereading_since_ns + REREAD_FOR_NS &&
        g_hash_table_add(sampler->reread, GINT_TO_POINTER(record->pid)))
        report_process(sampler, record->pid, record->time_ns);
}

static void deliver_ibs(const Sampler *sampler, Record *record, uint64_t data_source)
{
    const ServedFrom served = channel_served_from(data_source);
    for (size_t i = 0; i < sampler->plan.event_count; i++) {
        const SampledEvent *event = &sampler->plan.events[i];
        record->sample.event = event->event;
        if (event->counter.missed_level && served > event->counter.missed_level)
            sampler->sink.add(sampler->sink.receiver, record);
    }
}

static void visit_record(void *visitor, const struct perf_event_header *header)
{
    Sampler *sampler = visitor;
    const Channel *channel = channel_at(sampler, 0);
    if (header->type == PERF_RECORD_SAMPLE)
        channel = descriptors_channel(&sampler->set, decode_event_id(&channel->attr, header));
    Record record;
    DecodeScratch scratch;
    if (!channel || !decode_record(&channel->attr, header, &record, &scratch))
        return;
    make_up_for_loss(sampler, &record);
    sampler->newcomers += (record.kind == RECORD_FORK) - (record.kind == RECORD_EXIT);
    if (record.kind == RECORD_SAMPLE && channel->event->counter.missed_level) {
        deliver_ibs(sampler, &record, scratch.data_source);
        return;
    }
    if (record.kind == RECORD_SAMPLE)
        record.sample.event = channel->event->event;
    else if (record.kind == RECORD_LOST)
        *(header->type == PERF_RECORD_LOST ? &sampler->ring_lost : &sampler->hardware_lost) += record.lost;
    else if (record.kind == RECORD_THROTTLE)
        sampler->throttles++;
    else if (record.kind == RECORD_FORK && sampler->followed)
        g_hash_table_add(sampler->followed, GINT_TO_POINTER(record.tid));
    sampler->sink.add(sampler->sink.receiver, &record);
}

static void switch_channels(const Sampler *sampler, guint cpu, bool turning_on)
{
    for (guint i = 0; i < sampler->set.open->len; i++) {
        const Descriptor *descriptor = &g_array_index(sampler->set.open, Descriptor, i);
        const Channel *channel = channel_at(sampler, descriptor->channel);
        if (descriptor->cpu != cpu || !channel->event)
            continue;
        const bool serves = channel_serves(channel, sampler->stack_bytes);
        if (turning_on == (sampler->on && serves) &&
            (serves || channel_serves(channel, sampler->former_stack_bytes)))
            ioctl(descriptor->fd, turning_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    }
}

/* Each call visits every thread that has inherited the event, so a CPU is off for as few calls as can be. */
static void apply_switches(const Sampler *sampler)
{
    for (guint cpu = 0; cpu < sampler->set.cpus->len; cpu++) {
        switch_channels(sampler, cpu, false);
        switch_channels(sampler, cpu, true);
    }
}

/* Among hundreds of busy threads, an ordinary user's sampler waits seconds for its turn, and the rings hold
 * that much only of short copies. By then a switch would take as long, so a burst of births is the cue. */
static void notice_crowd(Sampler *sampler)
{
    const uint64_t now_ns = clock_now_ns();
    const bool late = sampler->drained_ns && now_ns > sampler->drained_ns + LATE_NS;
    if (sampler->newcomers > CROWD_PER_CPU * (int64_t)sampler->set.cpus->len ||
        (late && proc_runnable_threads() > CROWD_PER_CPU * sampler->set.cpus->len))
        sampler->crowded_until_ns = now_ns + CROWDED_FOR_NS;
    if (now_ns > sampler->newcomers_since_ns + LATE_NS) {
        sampler->newcomers = 0;
        sampler->newcomers_since_ns = now_ns;
    }
    sampler->drained_ns = now_ns;
}

void sampler_drain(Sampler *sampler)
{
    for (guint cpu = 0; cpu < sampler->set.cpus->len; cpu++)
        if (sampler->set.rings[cpu].page)
            ring_drain(&sampler->set.rings[cpu], visit_record, sampler);
    notice_crowd(sampler);
    /* A child that was being forked during a switch may have inherited the state from before it. */
    if (sampler->switch_again && sampler->on)
        apply_switches(sampler);
    sampler->switch_again = false;
}

/* Adds the threads that have no events yet to `opened`. A descendant that is out of reach is left out. */
static bool attach_process(Sampler *sampler, pid_t pid, bool named, guint *opened, GError **error)
{
    g_autoptr(GArray) threads = proc_threads(pid);
    const uint64_t start_ns = clock_now_ns();
    const bool known = g_hash_table_contains(sampler->followed, GINT_TO_POINTER(pid));
    const guint opened_before = *opened;
    sampler_drain(sampler);
    for (guint i = 0; i < threads->len; i++) {
        const pid_t tid = g_array_index(threads, pid_t, i);
        if (!g_hash_table_add(sampler->followed, GINT_TO_POINTER(tid)))
            continue;
        g_autoptr(GError) failure = NULL;
        const int cause = descriptors_add_thread(&sampler->set, tid, &failure);
        if (cause && cause != ESRCH && (named || (cause != EACCES && cause != EPERM))) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        if (!cause && ++*opened == opened_before + 1 && !known)
            report_process(sampler, pid, start_ns);
        sampler_drain(sampler);
    }
    return true;
}

/* A pid names one thread, and only its later children inherit. So this looks again until none is new. */
static bool attach(Sampler *sampler, const GArray *pids, GError **error)
{
    g_autoptr(GHashTable) followed = g_hash_table_new(NULL, NULL);
    sampler->followed = followed;
    bool attached = true;
    guint opened = 1;
    for (int round = 0; attached && opened && round < MOST_ATTACH_ROUNDS; round++) {
        g_autoptr(GArray) family = process_families((const pid_t *)pids->data, pids->len);
        opened = 0;
        for (guint i = 0; attached && i < family->len; i++)
            attached =
                attach_process(sampler, g_array_index(family, pid_t, i), i < pids->len, &opened, error);
    }
    sampler->followed = NULL;
    if (attached && !sampler->set.open->len)
        return error_fail(error, "process %d has ended; pick one that runs", g_array_index(pids, pid_t, 0));
    return attached;
}

static bool open_whole_cpus(Sampler *sampler, GError **error)
{
    const uint64_t start_ns = clock_now_ns();
    if (descriptors_add_thread(&sampler->set, -1, error) != 0)
        return false;
    g_autoptr(GArray) pids = proc_threads(0);
    for (guint i = 0; i < pids->len; i++)
        report_process(sampler, g_array_index(pids, pid_t, i), start_ns);
    return true;
}

static size_t count_threads(const SamplerConfig *config)
{
    if (config->plan.target != TARGET_ATTACHED)
        return 1;
    g_autoptr(GArray) family = process_families((const pid_t *)config->pids->data, config->pids->len);
    size_t count = 0;
    for (guint i = 0; i < family->len; i++) {
        g_autoptr(GArray) threads = proc_threads(g_array_index(family, pid_t, i));
        count += threads->len;
    }
    return count;
}

/* Raises the soft limit, and tells whether a channel for each size of stack is within reason. */
static bool descriptors_abound(const SamplerConfig *config)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    const size_t needed = count_threads(config) * config->cpus->len *
                          (config->plan.event_count * channels_stack_sizes(&config->plan).count + 1);
    return needed <= MANY_DESCRIPTORS && needed + SPARE_DESCRIPTORS <= files.rlim_cur;
}

static size_t choose_ring_bytes(const SamplerConfig *config)
{
    if (!channels_take_samples(&config->plan))
        return COUNTING_RING_BYTES;
    size_t bytes = config->plan.stacks ? RING_BYTES : SMALL_RING_BYTES;
    while (bytes > SMALL_RING_BYTES && bytes * config->cpus->len > ALL_RINGS_BYTES)
        bytes /= 2;
    struct rlimit locked;
    getrlimit(RLIMIT_MEMLOCK, &locked);
    /* With no allowance of their own, replay's buffers must fit in the grant that ours come from. */
    return config->plan.registers && locked.rlim_cur < (64 << 10) ? SMALL_RING_BYTES / 2 : bytes;
}

static uint32_t choose_stack_bytes(const SamplingPlan *plan, size_t wanted, size_t ring_bytes)
{
    const StackSizes sizes = channels_stack_sizes(plan);
    size_t size = 0;
    while (size + 1 < sizes.count && sizes.bytes[size] < wanted &&
           (size == 0 || (size_t)sizes.bytes[size + 1] * LEAST_SAMPLES_IN_RING <= ring_bytes))
        size++;
    return sizes.bytes[size];
}

/* An event whose thread has ended is for ever ready, so the ring is then watched through another. */
static void poll_next_descriptor(Sampler *sampler, guint cpu)
{
    sampler->polled[cpu] = (struct pollfd){.fd = -1, .events = POLLIN};
    guint *position = &sampler->polled_position[cpu];
    for (; *position < sampler->set.open->len && sampler->polled[cpu].fd < 0; ++*position) {
        const Descriptor *descriptor = &g_array_index(sampler->set.open, Descriptor, *position);
        if (descriptor->cpu == cpu && descriptor->channel == 0)
            sampler->polled[cpu].fd = descriptor->fd;
    }
}

Sampler *sampler_open(const SamplerConfig *config, GError **error)
{
    const size_t ring_bytes = choose_ring_bytes(config);
    g_autoptr(Sampler) sampler = g_new0(Sampler, 1);
    sampler->plan = config->plan;
    sampler->plan.one_stack_size = !descriptors_abound(config);
    sampler->sink = config->sink;
    sampler->reread = g_hash_table_new(NULL, NULL);
    sampler->on = !config->plan.delayed;
    sampler->stack_bytes = choose_stack_bytes(&sampler->plan, config->stack_bytes, ring_bytes);
    descriptors_init(&sampler->set, channels_plan(&sampler->plan, sampler->stack_bytes), config->cpus,
                     ring_bytes);
    const TargetKind target = config->plan.target;
    if (target == TARGET_MACHINE ? !open_whole_cpus(sampler, error)
        : target == TARGET_ATTACHED
            ? !attach(sampler, config->pids, error)
            : descriptors_add_thread(&sampler->set, g_array_index(config->pids, pid_t, 0), error) != 0)
        return NULL;
    sampler->polled = g_new0(struct pollfd, config->cpus->len + 2);
    sampler->polled_position = g_new0(guint, config->cpus->len);
    for (guint cpu = 0; cpu < config->cpus->len; cpu++)
        poll_next_descriptor(sampler, cpu);
    return g_steal_pointer(&sampler);
}

void sampler_free(Sampler *sampler)
{
    if (!sampler)
        return;
    descriptors_deinit(&sampler->set);
    g_hash_table_unref(sampler->reread);
    g_free(sampler->polled);
    g_free(sampler->polled_position);
    g_free(sampler);
}

bool sampler_wait(Sampler *sampler, int fd, int other_fd, int timeout_ms)
{
    const guint rings = sampler->set.cpus->len;
    sampler->polled[rings] = (struct pollfd){.fd = fd, .events = POLLIN};
    sampler->polled[rings + 1] = (struct pollfd){.fd = other_fd, .events = POLLIN};
    if (poll(sampler->polled, rings + 2, timeout_ms) <= 0)
        return false;
    for (guint cpu = 0; cpu < rings; cpu++)
        if (sampler->polled[cpu].revents & ~POLLIN)
            poll_next_descriptor(sampler, cpu);
    return sampler->polled[rings].revents || sampler->polled[rings + 1].revents;
}

static ChannelValues read_values(int fd)
{
    ChannelValues values = {0};
    return read(fd, &values, sizeof values) > 0 ? values : (ChannelValues){0};
}

/* The sums for each channel. */
static ChannelValues *read_channels(const Sampler *sampler)
{
    ChannelValues *sums = g_new0(ChannelValues, sampler->set.channels->len);
    for (guint i = 0; i < sampler->set.open->len; i++) {
        const Descriptor *descriptor = &g_array_index(sampler->set.open, Descriptor, i);
        const ChannelValues values = read_values(descriptor->fd);
        sums[descriptor->channel].count += values.count;
        sums[descriptor->channel].running_ns += values.running_ns;
        sums[descriptor->channel].lost += values.lost;
    }
    return sums;
}

void sampler_switch(Sampler *sampler, bool on)
{
    if (on) {
        g_autofree ChannelValues *sums = read_channels(sampler);
        sampler->clock_at_start_ns = sums[0].running_ns;
    }
    sampler->on = on;
    sampler->switch_again = true;
    apply_switches(sampler);
}

void sampler_want_stack_bytes(Sampler *sampler, size_t bytes)
{
    if (sampler->drained_ns < sampler->crowded_until_ns)
        bytes = MIN(bytes, STACK_BYTES_CROWDED);
    const uint32_t chosen = choose_stack_bytes(&sampler->plan, bytes, sampler->set.ring_bytes);
    if (chosen == sampler->stack_bytes)
        return;
    sampler->former_stack_bytes = sampler->stack_bytes;
    sampler->stack_bytes = chosen;
    sampler->switch_again = true;
    apply_switches(sampler);
}

SamplerLosses sampler_totals(const Sampler *sampler, Reading *readings)
{
    g_autofree ChannelValues *sums = read_channels(sampler);
    for (size_t i = 0; i < sampler->plan.event_count; i++) {
        const RunId run = readings[i].run;
        readings[i] = channels_reading(sampler->set.channels, sums, &sampler->plan.events[i],
                                       sampler->clock_at_start_ns);
        readings[i].run = run;
    }
    SamplerLosses losses = {.lost = sampler->hardware_lost, .throttles = sampler->throttles};
    /* The ring reports a loss only before the next record that fits, so the last may show only here. */
    uint64_t lost = 0;
    for (guint position = 0; position < sampler->set.channels->len; position++)
        lost += channel_at(sampler, position)->event ? sums[position].lost : 0;
    losses.lost += sampler->plan.access.counts_lost ? lost : sampler->ring_lost;
    if (sampler->plan.events[0].counter.nanoseconds)
        losses.off_ns = readings[0].enabled_ns - MIN(readings[0].enabled_ns, readings[0].count);
    return losses;
}
