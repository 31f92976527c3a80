/* How much sampled time each window stands for. At first that is the time nearest to it. But the time profile
 * knows each function's share far better than the windows do, so time then moves between them until they
 * agree with it. A stratum is a function or a loop of one program. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* What a window ran: the share of its time that a stratum took, as far as its counts tell. */
typedef struct {
    uint32_t window, stratum;
    double share;
} Part;

/* The time that was sampled in a stratum, nearer to this window than to any other. */
typedef struct {
    uint32_t window, stratum;
    double ns;
} Spell;

typedef struct {
    const Part *parts; /* in order of their windows */
    const Spell *spells;
    size_t part_count, spell_count;
    uint32_t window_end, stratum_end; /* windows are numbered by program, and then in order of time */
} Allotment;

/* Nanoseconds for each window, which add up to each program's. The caller frees them. */
double *allotment_solve(const Allotment *allotment);
