/* One stretch of a function's machine code, and the rows that describe places in it. */
#pragma once

#include "collect/image.h"
#include "symbols/loops.h"

typedef struct Routine {
    Image *image;
    uint64_t start, end;
    FunctionId function;
    GBytes *code;    /* only of generated code, which has no file to be read from */
    LoopNest *nest;  /* NULL until needed */
    LoopId *loops;   /* for each loop of the nest, its row or 0 */
    bool kept;       /* its code, in the profile */
    GArray *waiting; /* of LocationId: those whose source files have not been kept */
} Routine;

Routine *routine_new(Image *image, uint64_t start, uint64_t end, FunctionId function);
void routine_free(Routine *routine);

/* Empty if unreadable or huge. */
GBytes *routine_code(const Routine *routine);

/* Gives the location its lines, inlined frames and, with a decoder, its loop.
 * Takes the profile's lock only to write them. */
void routine_describe(Routine *routine, Profile *profile, FlowDecoder *decoder, LocationId id);
