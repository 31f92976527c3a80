/* A machine as its kernel describes it: the CPU, and the units that count events. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* A folder in /sys/bus/event_source/devices. */
typedef struct {
    char *name;
    char *folder;
    uint32_t type;
    GArray *cpus; /* of int; NULL if it counts on all */
} Pmu;

typedef struct {
    char *cpu_name;
    char *cpu_id; /* as in GenuineIntel-6-55-7: vendor, decimal family, hexadecimal model and stepping */
    GArray *online; /* of int */
    /* Two on a hybrid CPU, the performance cores' first; none where the counters are hidden. */
    Pmu cores[2];
    size_t core_count;
    Pmu ibs; /* AMD's sampler of instructions; its name is NULL if there is none */
} Machine;

/* `root` is "/", or a folder with a proc and a sys of its own. What cannot be read is left empty. */
Machine *machine_read(const char *root);
void machine_free(Machine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Machine, machine_free)

/* The text of one of the PMU's files, such as "format/umask", or NULL. */
char *pmu_attribute(const Pmu *pmu, const char *name);
bool pmu_counts_on(const Pmu *pmu, int cpu);

/* The numbers in "0,2-5", ascending and each once; NULL if the text is no such list. */
GArray *cpu_list_parse(const char *text);
bool cpu_list_has(const GArray *cpus, int cpu);
