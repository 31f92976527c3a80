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

/* Sets of options. Each command takes some of them. */
typedef enum {
    TAKES_TARGET = 1 << 0, /* what to record, and how */
    TAKES_BASELINE = 1 << 1,
    TAKES_OUTPUT = 1 << 2,
    TAKES_VIEW = 1 << 3, /* what both the screen and a report can be told */
    TAKES_METRICS = 1 << 4,
    TAKES_TABLE = 1 << 5,
    TAKES_FORMAT = 1 << 6,
    TAKES_DELIMITER = 1 << 7,
    TAKES_SUMMARY = 1 << 8,
    TAKES_CONFLICTS = 1 << 9,
    TAKES_FAIL_ON = 1 << 10,
    TAKES_EXPORT = 1 << 11,
    TAKES_CPU = 1 << 12,
    TAKES_REMOTE = 1 << 13,
    TAKES_SOURCE = 1 << 14,
} OptionSets;

typedef struct {
    const char *command; /* for messages: "hotmiss report" */
    OptionSets takes;
    bool operands_are_command; /* the first word that is no option starts the command, even without -- */
} OptionRules;

typedef enum {
    REQUEST_RUN,
    REQUEST_HELP,
    REQUEST_VERSION,
} OptionRequest;

/* `arguments` ends at NULL, and its first word is skipped. Clear the options whatever the result. */
bool options_parse(Options *options, OptionRequest *request, const OptionRules *rules, char **arguments,
                   GError **error);
void options_clear(Options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

bool options_name_target(const RecordOptions *record);
const char *options_engine_name(Engines engines);

/* One line for each option of these sets, for --help. */
char *options_describe(OptionSets sets);

/* Adds the words that give another hotmiss the same options of these sets. */
void options_spell(const Options *options, OptionSets sets, GStrvBuilder *words);
