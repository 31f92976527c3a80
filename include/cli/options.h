/* The command line, parsed and checked. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

typedef enum {
    ENGINE_TIMER = 0,
    ENGINE_PMU = 1 << 0,
    ENGINE_REPLAY = 1 << 1,
    ENGINE_EXACT = 1 << 2,
    ENGINE_AUTO = 1 << 3,
} Engines;

/* Options that were not given are 0 or NULL. Lists of strings end at NULL. */

typedef struct {
    char **command;
    GArray *pids; /* of pid_t */
    bool all_cpus;
    char *cpus;
    char **events;
    unsigned frequency;
    uint64_t sample_after;
    double duration_seconds, delay_seconds;
    Engines engines; /* ENGINE_AUTO if not given */
    double budget_percent;
    char *cache;
    unsigned repeat;
    bool no_stacks, objects, no_multiplex, cold;
    char **ssh_hosts;
    bool deploy;
    char *baseline;
} RecordOptions;

typedef struct {
    char *by, *sort, *columns, *filter, *format, *delimiter, *source_path;
    char **metrics;
    unsigned top;
    bool stacks, summary, conflicts;
    char **fail_on;
} TableOptions;

typedef struct {
    RecordOptions record;
    TableOptions table;
    char **operands; /* files, or what `events` and `explain` look up; never NULL */
    char *output;
    char *export_event;
    bool with_source;
    char *cpu;
} Options;
