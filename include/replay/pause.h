/* What happens while the thread is stopped: the helper explores its future. */
#pragma once

#include "replay/chain.h"
#include "replay/helpers.h"
#include "replay/hold.h"

typedef struct {
    HelperLink *helper;
    pid_t tid;
    uint64_t started_ns, most_ns;
    uint64_t shortest_timed_ns; /* a stretch that is expected to take less is chained to the next */
    /* Only long enough to copy the thread's own state. A loop whose course does not depend on what it writes
     * needs no more, and is spared the cold caches. Cleared if the stretch turns out to be of another kind.
     */
    bool brief;

    bool answer_due;  /* from the helper, although the pause is over */
    Exploration last; /* stretch */
    Chain chain;
} Pause;

/* WINDOW_CONFIRMED if the last stretch is ready to be timed. */
WindowOutcome pause_explore(Pause *pause, Hold *hold);

/* How long the real thread is likely to take for the last stretch. */
uint64_t pause_expected_ns(const Pause *pause);
/* Improves that guess for the helper's next window, from the confirmed part. 0: it took less time than could
 * be told. */
void pause_learn_speed(const Pause *pause, uint64_t ns, uint64_t words);
