/* Puts the kernel's records from a perf.data file in order of time, and hands them to a collector. */
#pragma once

#include "import/perf_header.h"

typedef struct PerfFeed PerfFeed;

PerfFeed *perf_feed_new(PerfHeader *header, bool names_only);
/* Hands over what is left, and frees the feed. Returns how many records could not be read. */
uint64_t perf_feed_finish(PerfFeed *feed);

/* The record is whole, at any alignment. Unless it is `lasting`, the feed keeps a copy.
 * Returns its time, or 0. */
uint64_t perf_feed_add(PerfFeed *feed, const uint8_t *record, size_t size, bool lasting);
/* Nothing is still to come from before this time. */
void perf_feed_reach(PerfFeed *feed, uint64_t time_ns);
/* perf has emptied every CPU's ring once more, so nothing is still to come from before the last time. */
void perf_feed_end_round(PerfFeed *feed);
