/* The names that mean the same on every machine, and notes on vendors' events that are easily confused. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef enum {
    CONCEPT_SOFTWARE = 1 << 0, /* the kernel counts it */
    CONCEPT_HARDWARE = 1 << 1, /* the CPU may */
    CONCEPT_GENERIC = 1 << 2,  /* the kernel has a name of its own for it, to use on an unknown CPU */
    CONCEPT_ALWAYS_GENERIC = 1 << 3 | CONCEPT_GENERIC,
    CONCEPT_MODELLED = 1 << 4, /* by replay */
    CONCEPT_EXACT = 1 << 5,    /* by --engine exact */
    CONCEPT_NANOSECONDS = 1 << 6,
    CONCEPT_ADDRESS = 1 << 7,
    CONCEPT_IN_KERNEL = 1 << 8, /* it happens in kernel mode only */
} ConceptTraits;

typedef struct {
    const char *name;
    const char *alias; /* perf's name where that differs, or NULL */
    const char *title;
    ConceptTraits traits;
    uint32_t type; /* of a software or generic event */
    uint64_t config;
    const char *summary;
    const char *detail; /* what it includes and leaves out */
} Concept;

extern const Concept concepts[]; /* ends at a NULL name */

/* By name or alias, in any letter case; or NULL. */
const Concept *concept_named(const char *name);

/* The concept that is nearest to a vendor's or perf's event on any CPU; or NULL. */
const Concept *concept_nearest(const char *name);

typedef struct {
    const char *names;    /* separated by spaces */
    const char *nearest;  /* a concept, or NULL */
    const char *stand_in; /* for a name of Nehalem or Westmere, the events of Sandy Bridge; or NULL */
    const char *text;
} EventNote;

extern const EventNote event_notes[]; /* ends at NULL names */

const EventNote *note_on(const char *name);
