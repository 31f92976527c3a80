/* What a location gains after its function's name: lines, inlined frames and its loop. */
#pragma once

#include "collect/collector.h"
#include "collect/routine.h"

typedef struct Details Details;

Details *details_new(const CollectorConfig *config);
void details_free(Details *details);

/* Notes a location to be refined. Cheap. */
void details_add(Details *details, Image *image, LocationId location);
/* Generated code has no file to find routines in, so each is announced before its locations. */
Routine *details_add_routine(Details *details, Image *image, uint64_t start, GBytes *code,
                             FunctionId function);
void details_add_generated(Details *details, Routine *routine, LocationId location);

/* As collector_refine() and collector_finish(). They take the profile's lock. */
bool details_refine(Details *details, uint64_t deadline_ns);
void details_finish(Details *details);
