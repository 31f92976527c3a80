/* Keeps the machine code and the source of hot functions in the profile, so that a session can show them
 * on any machine. */
#pragma once

#include "collect/routine.h"

typedef struct HotCode HotCode;

/* A frugal one keeps less of the code that is only warm. */
HotCode *hot_code_new(Profile *profile, bool frugal);
void hot_code_free(HotCode *hot);

/* Says which routine a location is in, once its frames are final. */
void hot_code_place(HotCode *hot, LocationId location, Routine *routine);

/* Looks at what has been observed since the last call. Takes the profile's lock. */
void hot_code_keep(HotCode *hot, bool last);
