#include "query/allotment.h"

#include <stdbool.h>
#include <stdlib.h>

#include "base/sorted.h"

enum {
    HOLDERS_TO_ASK = 8, /* on either side */
};
/* A part is told from counts, and may be this factor off the time that it really took. */
#define SLACK 1.5

/* A part, filed under its stratum. */
typedef struct {
    uint64_t window;
    double share;
} Holder;

typedef struct {
    uint32_t first, end; /* of its holders */
} Stratum;

typedef struct {
    const Allotment *given;
    Stratum *strata;
    Holder *holders;
    double *ns;
} Solver;

static void file_parts(Solver *solver)
{
    const Allotment *given = solver->given;
    for (size_t i = 0; i < given->part_count; i++)
        solver->strata[given->parts[i].stratum].end++;
    for (uint32_t i = 0, first = 0; i < given->stratum_end; i++) {
        Stratum *stratum = &solver->strata[i];
        stratum->first = first;
        first += stratum->end;
        stratum->end = stratum->first;
    }
    for (const Part *part = given->parts; part < given->parts + given->part_count; part++) {
        Stratum *stratum = &solver->strata[part->stratum];
        solver->holders[stratum->end++] = (Holder){part->window, part->share};
    }
}

static bool is_held(const Solver *solver, const Spell *spell)
{
    return solver->strata[spell->stratum].end > solver->strata[spell->stratum].first;
}

/* The nearest window keeps as much of a spell as its own part explains. The rest goes to a window that ran
 * more of the stratum and is not much further away. */
static void place_spell(Solver *solver, const Spell *spell, double all_near_ns, double scale)
{
    const Stratum *stratum = &solver->strata[spell->stratum];
    const Holder *holders = solver->holders + stratum->first, *best = holders;
    const size_t count = stratum->end - stratum->first,
                 after = count_up_to(holders, count, sizeof *holders, spell->window);
    double kept_ns = 0, best_score = 0;
    for (size_t i = after - MIN(after, HOLDERS_TO_ASK); i < MIN(count, after + HOLDERS_TO_ASK); i++) {
        const double distance = (double)llabs((int64_t)holders[i].window - spell->window),
                     score = holders[i].share / (1 + distance);
        if (distance == 0)
            kept_ns = MIN(spell->ns, SLACK * holders[i].share * all_near_ns);
        if (score > best_score) {
            best_score = score;
            best = &holders[i];
        }
    }
    solver->ns[spell->window] += kept_ns * scale;
    solver->ns[best->window] += (spell->ns - kept_ns) * scale;
}

/* Time in strata that no window ran goes wherever the time around it does. */
static void place_spells(Solver *solver)
{
    const Allotment *given = solver->given;
    const Spell *end = given->spells + given->spell_count;
    g_autofree double *near_ns = g_new0(double, given->window_end);
    g_autofree double *held_ns = g_new0(double, given->window_end);
    for (const Spell *spell = given->spells; spell < end; spell++) {
        near_ns[spell->window] += spell->ns;
        held_ns[spell->window] += is_held(solver, spell) ? spell->ns : 0;
    }
    for (const Spell *spell = given->spells; spell < end; spell++) {
        if (held_ns[spell->window] == 0)
            solver->ns[spell->window] += spell->ns;
        else if (is_held(solver, spell))
            place_spell(solver, spell, near_ns[spell->window],
                        near_ns[spell->window] / held_ns[spell->window]);
    }
}

double *allotment_solve(const Allotment *allotment)
{
    g_autofree Stratum *strata = g_new0(Stratum, allotment->stratum_end);
    g_autofree Holder *holders = g_new0(Holder, allotment->part_count + 1);
    Solver solver = {allotment, strata, holders, g_new0(double, allotment->window_end)};
    file_parts(&solver);
    place_spells(&solver);
    return solver.ns;
}
