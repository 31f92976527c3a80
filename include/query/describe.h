/* What there is to say of a row besides its name and figures. All of these need the profile's lock, and are
 * "" where there is nothing to say. */
#pragma once

#include "query/query.h"

typedef enum {
    TRAIT_SIZE,    /* "8.0 MiB" */
    TRAIT_PATTERN, /* "sequential", "strided" or "irregular": how most modelled misses follow each other */
    TRAIT_FITS_L2, /* "yes" or "no" */
    TRAIT_DEPTH,   /* of a loop */
    TRAIT_DETAIL,  /* as in the row's key */
} Trait;

char *row_trait(const Query *query, const Row *row, Trait trait);
/* Words to show beside the name, such as "AVX2, depth 2, sim.c" or "8.0 MiB, irregular, exceeds L2, heap". */
char *row_describe(const Query *query, const Row *row);
