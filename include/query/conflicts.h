/* Where lines are evicted because they map to the same set, why, and what to change. All of it is modelled.
 */
#pragma once

#include "query/query.h"

enum {
    PRESSURE_BUCKETS = 64
};

/* The conflict misses of one source line at one level. Its constant strings last as long as the profile. */
typedef struct {
    CacheLevel level;
    FunctionId function;
    const char *function_name, *module, *file; /* the file is "" and the line 0 without debug data */
    uint32_t line;

    Figure misses, conflicts, evictions;
    double stay;      /* of the lines that it evicted, in accesses; NAN if there were none */
    double even_stay; /* what that would be in evenly used sets, without the conflict misses */
    /* Conflicts cause most of its misses, wherever the pages lie, and enough of the run's to matter. */
    bool flagged;

    uint32_t stride;                 /* bytes between its misses; 0 if they are irregular */
    ObjectId object, victim;         /* the commonest pair: what it brings in, and what that evicts */
    char *object_name, *victim_name; /* "" if unknown */
    uint32_t set_count;
    uint32_t sets_reached;             /* by the stride; 0 without one */
    double pressure[PRESSURE_BUCKETS]; /* one window's conflicts by set modulo 64, as shares of the most */
    char *remedy;                      /* a sentence or two, which also says why a line is not flagged */
} ConflictSite;

typedef struct {
    ConflictSite *sites; /* the flagged ones first, and each part by its conflicts */
    size_t count;
    bool replayed; /* false: there are no windows, so nothing is known */
} Conflicts;

/* Those in the query's scope. Needs the profile's lock. */
Conflicts *conflicts_find(const Query *query);
void conflicts_free(Conflicts *conflicts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Conflicts, conflicts_free)

/* As row_matches(). */
bool conflict_site_matches(const ConflictSite *site, const char *text);

/* "L1D" or "L2". */
const char *conflict_level_name(CacheLevel level);
