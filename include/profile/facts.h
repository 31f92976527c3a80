/* The facts that whoever opens a file should be told at once. */
#pragma once

#include "profile/profile.h"

#define FACT_DAMAGE "damage" /* why the file ends early */
#define FACT_CAVEAT "caveat" /* what had to be left out, rounded or guessed */

/* Adds to what the run's caveat says, unless it says that already. */
G_GNUC_PRINTF(3, 4) void profile_add_caveat(Profile *profile, RunId run, const char *format, ...);
