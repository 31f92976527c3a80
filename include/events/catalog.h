/* Events in words: what they are called, what they count, and which a CPU has.
 * Wherever a CPU is asked for, it is a name ("Zen 3"), an id ("GenuineIntel-6-97") or NULL for this one. */
#pragma once

#include "base/error.h"

/* A short heading, such as "L2 miss"; NULL for an event that has only its name. */
const char *event_title(const char *name);
/* One line on what it counts, or NULL if the name is unknown. */
const char *event_summary(const char *name);

/* All strings are set, if only to "". */
typedef struct {
    char *name;  /* as -e takes it */
    char *pmu;   /* the kernel's name of the unit that counts it; "replay" if it is modelled */
    char *event; /* the vendor's name */
    char *config;
    char *description;
} EventEntry;

/* Of EventEntry, portable names first. The pattern, which may be NULL, is words or globs that all must occur
 * in a name or a description, in any letter case. */
GPtrArray *event_list(const char *cpu, const char *pattern, GError **error);

/* Paragraphs, one to a line, on what the event counts and leaves out, its encoding, and what stands for it
 * on other CPUs. */
char *event_explain(const char *cpu, const char *name, GError **error);

/* Cycles until a load has its data, by where that comes from. They are rough, and never 0. */
typedef struct {
    double l2_hit, llc_hit, snoop_hit, snoop_modified, memory;
    bool typical; /* the CPU is unknown, so these are those of a typical one */
} LoadLatencies;

LoadLatencies event_latencies(const char *cpu);
