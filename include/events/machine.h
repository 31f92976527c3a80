/* A machine as its kernel describes it: the CPU, and the units that count events. */
#pragma once

#include "events/cpus.h"

/* A folder in /sys/bus/event_source/devices. */
typedef struct {
    char *name;
    char *folder; /* NULL if the unit is only imagined */
    uint32_t type;
    GArray *cpus;     /* of int; NULL if it counts on all */
    const Core *core; /* NULL if it is no core's, or that of an unknown one */
} Pmu;

typedef struct {
    char *root; /* NULL for a CPU that is only asked about */
    char *cpu_name;
    char *cpu_id;   /* as in GenuineIntel-6-55-7: vendor, decimal family, hexadecimal model and stepping */
    GArray *online; /* of int */
    /* Two on a hybrid CPU, the performance cores' first. Where the counters are hidden, those that the CPU
     * would have. */
    Pmu cores[2];
    size_t core_count;
    bool counters_hidden;
    GHashTable *others; /* the units that machine_pmu() has read, by name */
} Machine;

/* `root` is "/", or a folder with a proc and a sys of its own. What cannot be read is left empty. */
Machine *machine_read(const char *root);
/* A machine with the CPU of this name or id; or, with NULL, this machine. */
Machine *machine_choose(const char *cpu, GError **error);
void machine_free(Machine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Machine, machine_free)

/* Any unit by its name, or NULL. */
const Pmu *machine_pmu(const Machine *machine, const char *name);
/* The name of a core's design where that is known, and otherwise of the CPU. */
const char *machine_core_name(const Machine *machine, const Pmu *core);
/* libpfm4's table for one of the machine's cores, or NULL. */
const char *machine_pfm_table(const Machine *machine, const Pmu *core);

/* The text of one of the PMU's files, such as "format/umask", or NULL. */
char *pmu_attribute(const Pmu *pmu, const char *name);
/* A NULL unit counts everywhere. */
bool pmu_counts_on(const Pmu *pmu, int cpu);

/* The numbers in "0,2-5", ascending and each once; NULL if the text is no such list. */
GArray *cpu_list_parse(const char *text);
bool cpu_list_has(const GArray *cpus, int cpu);
