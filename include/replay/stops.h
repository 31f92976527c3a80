/* Timing a window without perf: the thread is stopped again and again for its snapshots and readings. */
#pragma once

#include "replay/follow.h"
#include "replay/hold.h"

/* For a thread that is held. Returns how many snapshots there are; the first few of `later` follow them. */
uint32_t stops_take_snapshots(Hold *hold, uint64_t expected_ns, Snapshot snapshots[MOST_SNAPSHOTS],
                              Follow *later);

/* As follow_odometers(). Adds the stops that it made. */
double stops_read_odometers(Tracee thread, const OdometerWatch *plan, unsigned *stops);
