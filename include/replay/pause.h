/* What happens while the thread is stopped: the helper explores its future. */
#pragma once

#include "replay/helpers.h"
#include "replay/hold.h"

typedef struct {
    HelperLink *helper;
    pid_t tid;
    uint64_t started_ns, most_ns;
    uint64_t shortest_timed_ns; /* a stretch that is expected to take less is chained to the next */

    bool answer_due;            /* from the helper, although the pause is over */
    Exploration last;           /* stretch */
    uint64_t chained_transfers; /* the reads and writes that end the chain's counted links */
    uint64_t chained_words;
} Pause;

/* WINDOW_CONFIRMED if the last stretch is ready to be timed. */
WindowOutcome pause_explore(Pause *pause, Hold *hold);

/* How long the real thread is likely to take for the last stretch. */
uint64_t pause_expected_ns(const Pause *pause);
/* Improves that guess for the helper's next window. 0: it took less time than could be told. */
void pause_learn_speed(const Pause *pause, double ns_per_word);
