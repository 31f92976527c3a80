/* What is asked of the kernel for a set of events. A channel is one set of attributes, which the sampler
 * opens for each thread on each CPU. */
#pragma once

#include "events/counter.h"
#include "profile/rows.h"
#include "sample/access.h"

typedef struct {
    Counter counter;
    /* A sample after so many events, or else so many a second. With neither, the event is only counted. */
    uint64_t period;
    unsigned frequency;
    EventId event;
} SampledEvent;

typedef struct {
    const SampledEvent *events;
    size_t event_count;
    Access access;
    TargetKind target;
    bool stacks;
    bool tasks;          /* without stacks: be ready to copy them for a program that names tasks */
    bool one_stack_size; /* to spare descriptors */
    bool registers;      /* even without stacks */
    bool data_mappings;
    bool delayed; /* the events start switched off */
} SamplingPlan;

/* The kernel cannot change how much stack an open event copies, and an event opened later would miss the
 * children that exist by then. So each event has a channel for each size, of which one is switched on. */
enum {
    STACK_BYTES_CROWDED = 512, /* when there is no time or room for more */
    STACK_BYTES_USUAL = 16 << 10,
    STACK_BYTES_DEEP = 32 << 10,
    STACK_BYTES_MOST = 63 << 10, /* leaves room in a 64 KiB record for the rest of a sample */
};

typedef struct {
    size_t count;
    uint32_t bytes[4]; /* rising */
} StackSizes;

StackSizes channels_stack_sizes(const SamplingPlan *plan);

typedef struct {
    struct perf_event_attr attr;
    const Pmu *pmu;
    const SampledEvent *event; /* NULL for a channel that only tracks processes and mappings */
} Channel;

/* Whether an event's channel is the one to be on while samples copy so much stack. */
bool channel_serves(const Channel *channel, uint32_t stack_bytes);

/* False if all events are only counted. */
bool channels_take_samples(const SamplingPlan *plan);

/* An array of Channel. The first is on all CPUs and tracks processes. Of each event, those that serve
 * `stack_bytes` are switched on. */
GArray *channels_plan(const SamplingPlan *plan, uint32_t stack_bytes);

/* Opens the channel, asking for less precision until the kernel agrees, and keeps what it agreed to.
 * Returns the descriptor, or -1 and errno. */
int channel_open(Channel *channel, pid_t tid, int cpu, EventOpener open_event);

/* As the kernel gives them for a descriptor. */
typedef struct {
    uint64_t count, running_ns, lost;
} ChannelValues;

/* An event's totals, from each channel's sums over its descriptors. The first channel had run for
 * `before_start_ns` when the events were switched on. */
Reading channels_reading(const GArray *channels, const ChannelValues *sums, const SampledEvent *event,
                         uint64_t before_start_ns);

/* Where a load was served, going by a sample's data source; SERVED_NOWHERE if it was no load. */
ServedFrom channel_served_from(uint64_t data_source);
