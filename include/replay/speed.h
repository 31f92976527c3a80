/* How long a confirmed stretch would have taken without the pause before it. */
#pragma once

#include "replay/follow.h"
#include "replay/helpers.h"
#include "replay/tracer.h"

typedef struct {
    Tracee thread;
    HelperLink *helper;
    bool has_perf, runs_alone;
    Follow follow;
    unsigned stops;      /* that stood in for its samples, without perf */
    double words_per_ns; /* 0 while unknown */
    double after_pause;  /* the stretch's own words per nanosecond */
} Speed;

void speed_read_odometers(Speed *speed, const Odometers *odometers);
/* If they told nothing, once the helper is free. */
void speed_match_later(Speed *speed);
