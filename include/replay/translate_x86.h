/* Turns a block of the target's instructions into code that runs on the mirror and writes the trace. */
#pragma once

#include "replay/core_x86.h"

enum {
    MOST_BLOCK_BYTES = 240
};

/* Writes the code that enters and leaves translated code. Returns the function that runs core->jump until
 * its next exit. */
void (*translate_gateway(Core *core, CodeArea *area))(void);

/* Code that leaves for C with this reason. */
uint8_t *translate_exit(const Core *core, CodeArea *area, const Exit *exit);

/* The block that starts these bytes. NULL if the space is full. */
Translation *translate_block(Core *core, CodeSpace *space, uint64_t address, const uint8_t *bytes,
                             size_t available);

/* The same block again, on the lookout for the probes. Returns its entry, or NULL if the space is full. */
const uint8_t *translate_with_probes(Core *core, CodeSpace *space, Translation *translation,
                                     const Probe *probes, size_t probe_count);

/* Makes the block's entry jump there, or with NULL run the block again. */
void translation_divert(Translation *translation, const uint8_t *target);
