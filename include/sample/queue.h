/* Carries records from the threads that read them to the one that collects them, in order of time.
 * Adding never waits: as memory fills, samples first lose most of their stack, and then are dropped and
 * counted. */
#pragma once

#include <glib.h>

#include "collect/record.h"

typedef struct RecordQueue RecordQueue;

RecordQueue *record_queue_new(size_t most_bytes);
void record_queue_free(RecordQueue *queue);

/* Copies a record that comes in order, or whose order does not matter. Any thread may call it. */
void record_queue_add(RecordQueue *queue, const Record *record);

/* Copies a record and holds it back, since an older one may yet be read from another CPU's ring.
 * Releasing passes on those up to a time, sorted. Both are for one thread only. */
void record_queue_hold(RecordQueue *queue, const Record *record);
void record_queue_release(RecordQueue *queue, uint64_t until_ns);

/* Waits at most until the deadline for records, then gives the sink those that there are, or as many as
 * it takes by the deadline. Returns how many that were. */
size_t record_queue_deliver(RecordQueue *queue, RecordSink sink, uint64_t deadline_ns);

/* Ends the waiting in record_queue_deliver(), now and for good. */
void record_queue_close(RecordQueue *queue);

uint64_t record_queue_dropped(const RecordQueue *queue);
