/* Samples and counts events through perf_event_open: in a held command, in running processes, or on whole
 * CPUs. Threads and children are followed. One thread drives a sampler; any may read its totals. */
#pragma once

#include "collect/record.h"
#include "sample/channel.h"

typedef struct Sampler Sampler;

typedef struct {
    SamplingPlan plan;  /* its events must outlive the sampler */
    const GArray *cpus; /* of int: all that are online, or those to sample whole */
    const GArray *pids; /* of pid_t: the command, or the processes to attach to */
    size_t stack_bytes;
    /* Gets records as they are read, which is in order of time for each CPU only. */
    RecordSink sink;
} SamplerConfig;

/* For processes that run already, the sink gets RECORD_PROCESS before this returns. */
Sampler *sampler_open(const SamplerConfig *config, GError **error);
void sampler_free(Sampler *sampler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sampler, sampler_free)

/* Returns when a ring is half full, time is up, or one of the two descriptors is readable (-1 for none).
 * True for the last. */
bool sampler_wait(Sampler *sampler, int fd, int other_fd, int timeout_ms);
/* Gives the sink what the rings hold. Losses are kept for sampler_totals() as well. */
void sampler_drain(Sampler *sampler);

/* Switches the events, but not the tracking of processes, on or off. */
void sampler_switch(Sampler *sampler, bool on);
/* Copies at least so much stack from now on, as far as the kernel, the rings and the load allow. */
void sampler_want_stack_bytes(Sampler *sampler, size_t bytes);

typedef struct {
    uint64_t lost, throttles;
    uint64_t off_ns; /* that the target ran while the first event had no channel on */
} SamplerLosses;

/* Fills in the counts and times of one Reading for each event of the plan. */
SamplerLosses sampler_totals(const Sampler *sampler, Reading *readings);
