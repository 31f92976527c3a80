/* How long a chain took. The kernel counts a thread's reads and writes, so their rate while nobody interferes
 * tells. */
#pragma once

#include "replay/habits.h"

enum {
    LEAST_CHAINED_TRANSFERS = 3
};

/* Its counted links. */
typedef struct {
    uint64_t transfers; /* the reads and writes that end them */
    uint64_t words;
} Chain;

/* `ns` of user-mode time after the pause saw so many `transfers`. 0 if those are too few, or belong to other
 * work than the ones before it did. */
uint64_t chain_timed_ns(const Chain *chain, uint64_t transfers, uint64_t ns, double transfers_per_ns_before);

/* A burst of calls is over too soon for that. It is taken to run as fast as the rest of its program, if that
 * mostly has ordinary windows; else 0. */
uint64_t chain_guessed_ns(const Chain *chain, const Habits *habits);

/* Whether two rates, or two durations, can be those of the same work. */
bool chain_agrees(double one, double other);
