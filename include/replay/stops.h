/* Timing a window without perf: the thread is stopped again and again for its snapshots. */
#pragma once

#include "replay/hold.h"
#include "replay/match.h"

/* For a thread that is held. Returns how many snapshots there are. */
uint32_t stops_take_snapshots(Hold *hold, pid_t tid, uint64_t expected_ns,
                              Snapshot snapshots[MOST_SNAPSHOTS]);
