/* The translations, which outlive a window. */
#pragma once

#include <glib.h>

#include "base/row_set.h"
#include "replay/core_x86.h"

typedef struct {
    Core *core;
    Mirror *mirror;
    CodeSpace space, probe_space;
    RowSet by_address;
    GPtrArray *checked; /* translations of changeable code that this window has found unchanged */
    GPtrArray *probed;
    bool unrepeatable; /* set when such a block is about to run */
} CodeCache;

/* `memory` is executable and lies below 2 GiB. */
void code_cache_init(CodeCache *cache, Core *core, Mirror *mirror, CodeArea memory);
void code_cache_deinit(CodeCache *cache);

/* Before a window. It forgets everything if asked to, or if little room is left. */
void code_cache_prepare(CodeCache *cache, bool forget);
/* Outside a pause. */
void code_cache_make_room(CodeCache *cache);

/* The code to run for an address; NULL if it cannot be read or there is no room. */
const uint8_t *code_cache_find(CodeCache *cache, uint64_t address);
/* The same, for a block at its first entry in a window, whose code may have changed. */
const uint8_t *code_cache_recheck(CodeCache *cache, Translation *translation);

void code_cache_set_probes(CodeCache *cache, const Probe *probes, size_t count);
void code_cache_clear_probes(CodeCache *cache);
