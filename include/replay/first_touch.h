/* Whether a line that a half-empty model lacks would really have missed. The model has seen only the windows:
 * if all that the thread uses fits the cache, the real one has long had the line. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* One level, in the window under way. */
typedef struct {
    uint32_t window;     /* numbered from 1 */
    double filled_share; /* of the cache, by the earlier windows */
    double reach;        /* the size of the pages that the window touches, over the cache's */
} Circumstances;

/* What one instruction has met in one level. Starts as zeros. */
typedef struct {
    uint32_t last_window, windows_running; /* with a first touch */
    /* With lines of earlier windows: those that it had, and those that it would have if its data just fitted.
     */
    float reunions, fitting_reunions;
    float misses_due;
} Acquaintance;

bool first_touch_misses(Acquaintance *instruction, const Circumstances *circumstances);
/* The instruction has found a line that only an earlier window had used. */
void first_touch_spared(Acquaintance *instruction, const Circumstances *circumstances);
