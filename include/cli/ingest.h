/* The collecting thread of a run. It takes records off the queue into the profile, and keeps the run's
 * duration, losses and counter readings up to date. */
#pragma once

#include "collect/collector.h"
#include "sample/queue.h"
#include "sample/sampler.h"

typedef struct Ingest Ingest;

typedef struct {
    Collector *collector;
    RecordQueue *queue;
    const Sampler *sampler; /* NULL where ptrace takes the samples */
    const SampledEvent *events;
    size_t event_count;
    bool takes_samples;
    bool delayed; /* nothing before the collector's start counts */
} IngestConfig;

Ingest *ingest_start(const IngestConfig *config);

/* Collects what is still queued, and frees. */
void ingest_finish(Ingest *ingest, uint64_t end_ns);
