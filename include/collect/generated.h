/* The code that one process generates at run time: its names, bytes and frames. */
#pragma once

#include "collect/collector.h"
#include "collect/details.h"
#include "collect/processes.h"
#include "unwind/walk.h"

typedef struct Generated Generated;

/* The process's, made on first use. */
Generated *generated_of(Process *process, const CollectorConfig *config);
void generated_free(Generated *generated);

/* As UnwindSpace asks. */
const UnwindRule *generated_rule(Generated *generated, uint64_t address, bool innermost, uint64_t time_ns);
bool generated_is_return_address(Generated *generated, uint64_t address, uint64_t time_ns);

/* Names the interpreter's frames after the methods that they run, by addresses that only
 * generated_locate() understands. */
void generated_name_interpreted(Generated *generated, const StackCopy *copy, GArray *frames);

static inline bool generated_is_method(uint64_t address)
{
    return address >> 62 == 1;
}

/* Needs the profile's lock. */
LocationId generated_locate(Generated *generated, Image *image, Details *details, uint64_t address,
                            uint64_t time_ns);

/* Names what the runtime had not yet listed when it was seen. Takes the profile's lock. */
void generated_refine(Generated *generated);
