#include "sample/channel.h"

#include <errno.h>

#include "base/clock.h"
#include "sample/decode.h"

enum {
    MOST_PRECISE = 3,
    IBS_PERIOD_STEP = 16,
    IBS_LEAST_PERIOD = 144,
};

StackSizes channels_stack_sizes(const SamplingPlan *plan)
{
    if (!plan->stacks)
        return (StackSizes){plan->tasks && !plan->one_stack_size ? 2 : 1, {0, STACK_BYTES_DEEP}};
    if (plan->one_stack_size)
        return (StackSizes){1, {STACK_BYTES_DEEP}};
    return (StackSizes){4, {STACK_BYTES_CROWDED, STACK_BYTES_USUAL, STACK_BYTES_DEEP, STACK_BYTES_MOST}};
}

static struct perf_event_attr common_attributes(const SamplingPlan *plan)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING | (plan->access.counts_lost ? PERF_FORMAT_LOST : 0),
        .inherit = plan->target != TARGET_MACHINE,
        .exclude_kernel = !plan->access.kernel,
        .exclude_hv = !plan->access.kernel,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
}

static void set_start(struct perf_event_attr *attr, const SamplingPlan *plan, bool on)
{
    attr->enable_on_exec = on && plan->target == TARGET_LAUNCHED;
    attr->disabled = !on || attr->enable_on_exec;
}

static bool is_sampled(const SampledEvent *event)
{
    return event->period || event->frequency;
}

bool channel_serves(const Channel *channel, uint32_t stack_bytes)
{
    return !is_sampled(channel->event) || channel->attr.sample_stack_user == stack_bytes;
}

bool channels_take_samples(const SamplingPlan *plan)
{
    for (size_t i = 0; i < plan->event_count; i++)
        if (is_sampled(&plan->events[i]))
            return true;
    return false;
}

static void add_tracking(struct perf_event_attr *attr, const SamplingPlan *plan)
{
    attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = true;
    attr->mmap_data = plan->data_mappings;
}

static void set_rate(struct perf_event_attr *attr, const SampledEvent *event)
{
    if (event->period && event->counter.missed_level) {
        attr->sample_period = MAX(event->period / IBS_PERIOD_STEP * IBS_PERIOD_STEP, IBS_LEAST_PERIOD);
    } else if (event->period) {
        attr->sample_period = event->period;
    } else if (event->counter.nanoseconds) {
        attr->sample_period = NS_PER_SECOND / event->frequency;
    } else {
        /* With a fixed period this field would make a software event sample each occurrence. */
        attr->sample_type |= PERF_SAMPLE_PERIOD;
        attr->freq = true;
        attr->sample_freq = event->frequency;
    }
}

static void add_sampling(struct perf_event_attr *attr, const SamplingPlan *plan, const SampledEvent *event,
                         const Encoding *encoding)
{
    set_rate(attr, event);
    attr->precise_ip = encoding->precise ? MOST_PRECISE : 0;
    if (encoding->data_address)
        attr->sample_type |= PERF_SAMPLE_ADDR;
    if (event->counter.missed_level)
        attr->sample_type |= PERF_SAMPLE_DATA_SRC;
    if (plan->stacks && !attr->exclude_kernel) {
        attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
        attr->exclude_callchain_user = true;
    }
}

static void add_copying(struct perf_event_attr *attr, const SamplingPlan *plan, uint32_t stack_bytes)
{
    attr->sample_stack_user = stack_bytes;
    if (stack_bytes)
        attr->sample_type |= PERF_SAMPLE_STACK_USER;
    if (stack_bytes || plan->registers) {
        attr->sample_type |= PERF_SAMPLE_REGS_USER;
        attr->sample_regs_user = decode_register_mask();
    }
}

static struct perf_event_attr event_attributes(const SamplingPlan *plan, const SampledEvent *event,
                                               const Encoding *encoding)
{
    struct perf_event_attr attr = common_attributes(plan);
    attr.type = encoding->type;
    attr.config = encoding->config;
    attr.config1 = encoding->config1;
    attr.config2 = encoding->config2;
    attr.exclude_user = event->counter.kernel_only;
    attr.exclude_kernel |= event->counter.user_only;
    if (event->counter.nanoseconds && plan->target == TARGET_MACHINE) {
        attr.config = PERF_COUNT_SW_CPU_CLOCK;
        attr.exclude_idle = true;
    }
    if (event->counter.missed_level) { /* IBS filters nothing itself; bit 0 asks the kernel to */
        attr.exclude_hv = false;
        attr.config2 |= attr.exclude_kernel || attr.exclude_user;
    }
    if (is_sampled(event))
        add_sampling(&attr, plan, event, encoding);
    return attr;
}

static void add_event(GArray *channels, const SamplingPlan *plan, const SampledEvent *event,
                      uint32_t stack_bytes)
{
    const StackSizes sizes = channels_stack_sizes(plan);
    for (size_t i = 0; i < event->counter.encoding_count; i++) {
        const Encoding *encoding = &event->counter.encodings[i];
        for (size_t size = 0; size < (is_sampled(event) ? sizes.count : 1); size++) {
            Channel channel = {event_attributes(plan, event, encoding), encoding->pmu, event};
            if (is_sampled(event))
                add_copying(&channel.attr, plan, sizes.bytes[size]);
            set_start(&channel.attr, plan, !plan->delayed && channel_serves(&channel, stack_bytes));
            g_array_append_val(channels, channel);
        }
    }
}

GArray *channels_plan(const SamplingPlan *plan, uint32_t stack_bytes)
{
    GArray *channels = g_array_new(FALSE, FALSE, sizeof(Channel));
    bool has_ibs = false;
    for (size_t i = 0; i < plan->event_count; i++) {
        const bool ibs = plan->events[i].counter.missed_level;
        if (!ibs || !has_ibs) /* a CPU has one such sampler, which serves all levels */
            add_event(channels, plan, &plan->events[i], stack_bytes);
        has_ibs |= ibs;
    }
    /* Tracking needs a channel that is always on. Hardware events give way to each other,
     * so a software event is also the only clock to scale them by. One that was asked for alone
     * does without. */
    const Channel *first = &g_array_index(channels, Channel, 0);
    const bool alone =
        channels->len == 1 && !plan->stacks && is_sampled(first->event) && !(first->pmu && first->pmu->cpus);
    const bool first_always_runs =
        (!first->pmu || alone) && !plan->delayed && channels_stack_sizes(plan).count == 1;
    if (!first_always_runs) {
        Channel tracker = {.attr = common_attributes(plan)};
        tracker.attr.type = PERF_TYPE_SOFTWARE;
        tracker.attr.config = PERF_COUNT_SW_DUMMY;
        set_start(&tracker.attr, plan, true);
        g_array_prepend_val(channels, tracker);
    }
    add_tracking(&g_array_index(channels, Channel, 0).attr, plan);
    return channels;
}

int channel_open(Channel *channel, pid_t tid, int cpu, EventOpener open_event)
{
    for (;;) {
        const int fd = open_event(&channel->attr, tid, cpu);
        if (fd >= 0 || !channel->attr.precise_ip ||
            (errno != EOPNOTSUPP && errno != EINVAL && errno != ENOENT))
            return fd;
        channel->attr.precise_ip--;
    }
}

Reading channels_reading(const GArray *channels, const ChannelValues *sums, const SampledEvent *event,
                         uint64_t before_start_ns)
{
    /* An event that is bound to one CPU counts as enabled wherever its thread runs, so the sum of those
     * times is no whole. The time that the tracking channel ran is, unless it is a lone hardware event. */
    uint64_t whole_ns = sums[0].running_ns - MIN(before_start_ns, sums[0].running_ns);
    const bool ibs = event->counter.missed_level;
    bool counts_more = ibs; /* than the event: all operations, or the idle time of whole CPUs */
    ChannelValues total = {0};
    for (guint i = 0; i < channels->len; i++) {
        const Channel *channel = &g_array_index(channels, Channel, i);
        if (channel->event == event || (ibs && channel->event && channel->event->counter.missed_level)) {
            total.count += sums[i].count;
            total.running_ns += sums[i].running_ns;
            counts_more |= channel->attr.exclude_idle;
        }
    }
    if (g_array_index(channels, Channel, 0).pmu && !total.running_ns)
        whole_ns = 1; /* it never had a counter, which is not to have counted nothing */
    /* Reading and switching take a moment, which is no multiplexing. */
    const bool shared = event->counter.encodings[0].pmu && total.running_ns < whole_ns - whole_ns / 200;
    Reading reading = {.event = event->event, .count = counts_more ? 0 : total.count};
    reading.enabled_ns = counts_more ? 0 : whole_ns;
    reading.running_ns = shared && !counts_more ? total.running_ns : reading.enabled_ns;
    return reading;
}

ServedFrom channel_served_from(uint64_t data_source)
{
    const union perf_mem_data_src source = {.val = data_source};
    if (!(source.mem_op & PERF_MEM_OP_LOAD))
        return SERVED_NOWHERE;
    if (source.mem_remote)
        return SERVED_MEMORY;
    switch (source.mem_lvl_num) {
    case PERF_MEM_LVLNUM_L1:
    case PERF_MEM_LVLNUM_LFB: /* the line was on its way for another load, which is the one that missed */
        return SERVED_L1;
    case PERF_MEM_LVLNUM_L2:
        return SERVED_L2;
    case PERF_MEM_LVLNUM_L3:
    case PERF_MEM_LVLNUM_ANY_CACHE:
        return SERVED_LLC;
    case 0:
    case PERF_MEM_LVLNUM_NA:
        break;
    default:
        return SERVED_MEMORY;
    }
    /* Before Linux 6.5, IBS filled in only the older field. */
    if (source.mem_lvl &
        (PERF_MEM_LVL_LOC_RAM | PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2 | PERF_MEM_LVL_REM_CCE2))
        return SERVED_MEMORY;
    if (source.mem_lvl & (PERF_MEM_LVL_L3 | PERF_MEM_LVL_REM_CCE1))
        return SERVED_LLC;
    return source.mem_lvl & PERF_MEM_LVL_L2 ? SERVED_L2 : SERVED_L1;
}
