/* The CPUs that hotmiss knows, and which of each one's events stands behind a portable name. */
#pragma once

#include <stdint.h>

#include "events/catalog.h"

typedef enum {
    TRAIT_PRECISE = 1 << 0,                 /* PEBS can name the exact instruction */
    TRAIT_ADDRESS = 1 << 1 | TRAIT_PRECISE, /* and the data address */
    TRAIT_MASKS = 1 << 2, /* the names between bars are the unit mask's bits, lowest first */
} EventTraits;

typedef struct {
    const char *portable; /* "" for an event that is listed only for its vendor's name */
    const char *vendor;
    uint64_t config;
    EventTraits traits;
    const char *caveat; /* where it is not quite what the portable name says */
} CpuEvent;

/* One type of core. */
typedef struct {
    const char *names;      /* separated by bars; the first is shown */
    const char *ids;        /* a regular expression for the start of "VENDOR-FAMILY-MODEL-STEPPING-" */
    const char *pmu;        /* on a hybrid CPU; NULL means "cpu" */
    const char *pfm;        /* libpfm4's table for this core, or NULL; after a ~, a relative's */
    const CpuEvent *events; /* ends at a NULL portable name; may be NULL */
    const char *like;       /* the core whose events apply where these do not */
    unsigned counters;      /* how many of these events can surely be counted at once */
    LoadLatencies latencies;
} Core;

extern const Core cpu_table[]; /* ends at NULL names */

/* The core with this name, in any letter case and spacing; or NULL. */
const Core *core_named(const char *name);
/* The core of a CPU id that the PMU of this name counts on; or NULL. A NULL name takes the first. */
const Core *core_of(const char *cpu_id, const char *pmu);
const char *core_name(const Core *core);

/* Whether its table in libpfm4 is a relative's, which agrees on all but the events that need config1. */
bool core_borrows_table(const Core *core);
/* How to say that an event is not found, which for want of a table need not mean that there is none. */
const char *core_lacks(const Core *core, const char *name);

/* All its events, its own and those it shares: an array of const CpuEvent. */
GPtrArray *core_events(const Core *core);
/* NULL if it has none. */
const CpuEvent *core_portable_event(const Core *core, const char *portable);
/* By the vendor's name, in any letter case and with colons or dots. */
bool core_vendor_event(const Core *core, const char *name, CpuEvent *found);

bool event_names_equal(const char *a, const char *b);
