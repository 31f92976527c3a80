/* Keeps the memory of a long live run level, by merging old observations that differ only in their time.
 * If that leaves too many, it also merges those of ended threads that had the same names.
 * Sums and sample counts stay exact for every stack. */
#pragma once

#include "profile/profile.h"

enum {
    COARSEN_FROM_ROWS = 1 << 18
};

/* Whether the observations have grown enough, since a coarsening left `rows_left` of them, for another. */
bool profile_needs_coarsening(const Profile *profile, uint32_t rows_left);

/* Merges among the observations below `end`, moves the rest down, and returns where those now start. */
uint32_t profile_coarsen(Profile *profile, uint32_t end);
