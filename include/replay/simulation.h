/* Feeds traces to the cache model, and notes which instructions miss, inside which calls. */
#pragma once

#include "collect/window.h"

typedef struct Simulation Simulation;

Simulation *simulation_new(const CacheGeometry *geometry);
void simulation_free(Simulation *simulation);

/* Starts a window. Each thread has caches of its own, which keep what its last window left in them.
 * `touched_bytes` is the size of the pages that the window touches. */
void simulation_begin(Simulation *simulation, pid_t tid, uint64_t sp, uint64_t touched_bytes);
/* Drops what has been counted, which then has only warmed the caches. */
void simulation_restart_counts(Simulation *simulation);

/* Whole blocks of a trace. */
void simulation_feed(Simulation *simulation, const uint64_t *words, size_t count);

/* Appends picks, at most `most` of each kind, and returns their calls. Sets the record's unsure counts. */
GArray *simulation_end(Simulation *simulation, uint32_t most, GArray *picks, WindowRecord *record);
