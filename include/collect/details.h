/* What a location gains after its function's name: lines, inlined frames and its loop. */
#pragma once

#include "collect/image.h"

typedef struct Details Details;

Details *details_new(Profile *profile);
void details_free(Details *details);

/* Notes a location of an image, or of generated code, to be refined. Cheap. */
void details_add(Details *details, Image *image, LocationId location);

/* As collector_refine() and collector_finish(). They take the profile's lock. */
bool details_refine(Details *details, uint64_t deadline_ns);
void details_finish(Details *details);
