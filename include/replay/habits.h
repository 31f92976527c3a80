/* What a process's latest windows were like, and what pause that calls for. */
#pragma once

#include "collect/window.h"

/* Starts as zeros. */
typedef struct {
    double ns_per_word;                  /* 0 until a window has been timed */
    double chained_share, cramped_share; /* of windows; the second would gain from a longer pause */
    double spoilt_share;                 /* of brief pauses */
} Habits;

/* Such a window is far from what its caches would really hold, and is unlike the work around it. */
bool window_meets_new_code(const WindowRecord *window);

void habits_learn_speed(Habits *habits, double ns_per_word);
/* Takes each attempt that paused the thread. */
void habits_learn(Habits *habits, const WindowRecord *window, bool chained, bool brief);

/* By chance, more often the more of them have worked. */
bool habits_favour_brief_pause(const Habits *habits);
bool habits_favour_long_pause(const Habits *habits);
