/* Which code is owed a window. A short phase that streams through memory can cause much of a run's misses in
 * little of its time, and windows at random moments would mostly miss it. Code is owed one when it is first
 * seen, and again whenever its time has doubled since a window ran it, as it may by then work on larger data;
 * or sooner, if it misses far more than the rest.
 */
#pragma once

#include "collect/window.h"

enum {
    LOOKOUT_SLOTS = 8191
};

/* Code is known in pieces of two sizes. The small ones tell tight loops that lie side by side apart. */
typedef enum {
    GRAIN_COARSE,
    GRAIN_FINE,
    GRAIN_COUNT,
} Grain;

typedef struct {
    uint32_t sightings, owed_after;
    bool misses_much;
    bool served;
} CodeRecord;

/* Starts as zeros. */
typedef struct {
    CodeRecord records[GRAIN_COUNT][LOOKOUT_SLOTS];
    bool last_was_owed[GRAIN_COUNT];
    uint64_t last_ip;
    double usual_misses_per_ns;
} Lookout;

/* Takes samples in order, and says whether this one and the last are both in code that is owed a window. */
bool lookout_see(Lookout *lookout, uint64_t ip);
/* A window has been aimed at this code, which may be over before the stop. */
void lookout_tried(Lookout *lookout, uint64_t ip);
/* Takes each confirmed window, and whether it was aimed. */
void lookout_served(Lookout *lookout, const WindowRecord *window, bool aimed);
bool lookout_has_served(Lookout *lookout, uint64_t ip);
