/* The events of a machine, for listing and for finding near misses of a name. */
#pragma once

#include "events/machine.h"

/* Of EventEntry: portable names first, then perf's and the vendor's. */
GPtrArray *listing_new(const Machine *machine);
