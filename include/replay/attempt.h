/* One attempt at a window: stop the thread, have the helper explore, let the thread go and time it. */
#pragma once

#include "collect/window.h"
#include "replay/helpers.h"
#include "replay/sample_cost.h"
#include "replay/trips.h"

typedef struct {
    Tracee thread;
    HelperLink *helper;
    Trips *trips;
    const Briefing *briefing;
    bool launched;
    bool has_perf;
    bool looks_for_loops; /* code that is owed a window ends the delay */
    bool runs_alone;      /* no other thread advances the counters in its process's memory */
    bool may_be_brief;
    SampleCost sample_cost;
    uint64_t delay_ns; /* of the thread's own time, before the stop */
    uint64_t gap_ns;   /* that is likely to follow the window */
    uint64_t most_pause_ns;
    uint32_t most_picks;
} AttemptPlan;

typedef struct {
    bool thread_ran;       /* false: it slept or ended, and there is nothing to report */
    bool spoilt;           /* by too short a pause; another is to follow at once */
    bool wants_long_pause; /* for that */
    uint64_t stopped_at_ns;
    uint64_t cost_ns;   /* what the target lost */
    GByteArray *window; /* a WindowRecord; the caller frees it */
} AttemptResult;

AttemptResult attempt_window(const AttemptPlan *plan);

/* The record of a window that came to nothing. */
GByteArray *attempt_failure(WindowOutcome outcome);
