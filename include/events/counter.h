/* From the name of an event to what the kernel must be told to count it on a machine. */
#pragma once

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
} Encoding;

typedef struct {
    char name[128];        /* of the column */
    Encoding encodings[2]; /* one for each type of core; their counts add up */
    size_t encoding_count;
    bool nanoseconds;
    bool user_only, kernel_only;
    /* If set, the encoding is AMD's IBS, which samples all instructions. Those count that are loads served
     * from beyond this level. */
    ServedFrom missed_level;
} Counter;

/* The counter borrows from the machine. */
bool counter_resolve(Counter *counter, const Machine *machine, const char *name, GError **error);
