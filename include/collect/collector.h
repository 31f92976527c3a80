/* Turns any source's records into one run of a profile: processes, mappings, stacks and names.
 * One thread uses a collector. It takes the profile's lock itself, and never holds it over slow work. */
#pragma once

#include "collect/record.h"
#include "collect/thinning.h"
#include "profile/profile.h"

typedef struct Collector Collector;

typedef struct {
    Profile *profile;
    RunId run;
    uint64_t start_ns;
    bool live; /* the processes run on this machine now, so /proc describes them */
    bool stacks;
    bool names_only;             /* finds no loops, and keeps no code or source */
    bool totals_only;            /* nor lines, nor the kernel's names */
    Thinning *thinning;          /* if the session goes over a link; otherwise NULL */
    uint32_t ration_from_stacks; /* see rationing.h */
} CollectorConfig;

Collector *collector_new(const CollectorConfig *config);
void collector_free(Collector *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Collector, collector_free)

const CollectorConfig *collector_config(const Collector *collector);

/* Records come in order of time, except that a window comes up to a second late. */
void collector_add(Collector *collector, const Record *record);

/* Work that can wait: lines and inlined frames, and the code and source of hot functions.
 * Returns soon after the deadline; true if nothing is left. */
bool collector_refine(Collector *collector, uint64_t deadline_ns);

/* All that is left, when the last record has been added. */
void collector_finish(Collector *collector);

/* How much stack a sample should copy, going by the stacks so far. Any thread may ask. */
size_t collector_stack_bytes_wanted(const Collector *collector);

/* The steps of adding a sample, for records that hold many. `record` says which thread and when.
 * The caller holds the profile's lock. */

typedef struct {
    StackId stack; /* from the root to this frame */
    uint64_t sp;   /* the stack pointer in this frame */
} CollectedFrame;

/* Innermost first, and none if nothing needs them; valid until the next call. */
const CollectedFrame *collector_unwind(Collector *collector, const Record *record, const UserState *user,
                                       size_t *count);
LocationId collector_locate(Collector *collector, const Record *record, uint64_t address);
/* The stack of a location under its caller. 0 within a sample that rationing leaves out. */
StackId collector_push(Collector *collector, StackId caller, LocationId location);
ContextId collector_context(Collector *collector, const Record *record, uint64_t data_address);
/* The same for something that a window counted at this stack, after collector_unwind(). */
ContextId collector_context_under(Collector *collector, const Record *record, uint64_t data_address,
                                  StackId stack);
uint32_t collector_time_ms(const Collector *collector, const Record *record);
