/* Which tight loops are owed a window. A short loop that streams through memory can cause much of a run's
 * misses in little of its time, and windows at random moments would mostly miss it. A loop is owed one when
 * it is first seen, and again whenever its time has doubled, since it may by then work on larger data. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    LOOP_BYTES = 64,
    LOOKOUT_SLOTS = 2039,
};

/* Whether two samples lie so close together that they are probably in one tight loop. */
static inline bool is_same_loop(uint64_t ip, uint64_t other_ip)
{
    return MAX(ip, other_ip) - MIN(ip, other_ip) < LOOP_BYTES;
}

typedef struct {
    uint32_t sightings, owed_after;
} LoopRecord;

/* Starts as zeros. */
typedef struct {
    LoopRecord loops[LOOKOUT_SLOTS];
} Lookout;

/* Takes two samples in a row, and says whether they are in a loop that is owed a window. */
bool lookout_see(Lookout *lookout, uint64_t ip, uint64_t previous_ip);
/* A window has been aimed at this loop, which may be over before the stop. */
void lookout_tried(Lookout *lookout, uint64_t ip);
/* Takes two snapshots in a row of a confirmed window. */
void lookout_served(Lookout *lookout, uint64_t ip, uint64_t previous_ip);
