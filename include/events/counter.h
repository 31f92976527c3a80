/* From the name of an event to what the kernel must be told to count it on a machine.
 * hotmiss-events(7) has the forms that a name can take. */
#pragma once

#include "events/concepts.h"
#include "events/machine.h"

/* Where a load was served, nearest first. */
typedef enum {
    SERVED_NOWHERE,
    SERVED_L1,
    SERVED_L2,
    SERVED_LLC,
    SERVED_MEMORY,
} ServedFrom;

typedef struct {
    const Pmu *pmu; /* NULL for the kernel's software events */
    uint32_t type;
    uint64_t config, config1, config2;
    bool precise;      /* worth asking the CPU for the exact instruction */
    bool data_address; /* samples may tell which address was accessed */
    /* Each lasts as long as the process, or is NULL. */
    const char *vendor_name, *description, *caveat;
} Encoding;

typedef struct {
    char name[160];         /* of the column */
    const Concept *concept; /* NULL unless it was named by one */
    Encoding encodings[2];  /* one for each type of core that has the event; their counts add up */
    size_t encoding_count;
    bool nanoseconds;
    bool user_only, kernel_only;
    /* If set, the encoding is AMD's IBS, which samples all instructions. Those count that are loads served
     * from beyond this level. */
    ServedFrom missed_level;
} Counter;

/* The encoding that the CPU has for the name, whether or not its counters are hidden. The counter borrows
 * from the machine. False, with no error, if the CPU has no event of the name. */
bool counter_find(Counter *counter, const Machine *machine, const char *name, GError **error);

/* The same, but only what the machine can count, and any failure has an error that suggests what to do. */
bool counter_resolve(Counter *counter, const Machine *machine, const char *name, GError **error);

/* Whether it needs a counter of the cores. */
bool counter_needs_pmu(const Counter *counter, const Machine *machine);

/* The name without its modifiers. */
char *counter_base_name(const char *name);
