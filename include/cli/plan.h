/* From the options and the machine to a decision: which engines record which events of which target. */
#pragma once

#include "cli/options.h"
#include "profile/profile.h"
#include "sample/channel.h"

typedef enum {
    PURPOSE_RECORD,
    PURPOSE_WATCH, /* the user can pick processes to replay */
    PURPOSE_COUNT, /* totals are enough */
} Purpose;

enum {
    EVERY_GROUP = -1
};

typedef struct {
    SampledEvent sampled; /* without its id, which a run gives it */
    int group;            /* under --no-multiplex, each group has a run of its own */
} PlannedEvent;

typedef struct {
    const RecordOptions *options;
    Purpose purpose;
    Machine *machine;
    Access access;
    TargetKind target;
    GArray *cpus;   /* of int */
    GArray *pids;   /* of pid_t: the processes to attach to */
    GArray *events; /* of PlannedEvent */
    unsigned group_count;
    unsigned frequency;
    Engines engines; /* never ENGINE_AUTO */
    bool stacks;
    bool bare; /* one event without stacks, for systems that can bear nothing more */
    CacheGeometry geometry;
    char *rounding; /* how that differs from what was asked for, or NULL */
} Plan;

/* The mistakes that are such on any machine. plan_new() looks for them too. */
bool plan_check_options(const RecordOptions *options, GError **error);

Plan *plan_new(const RecordOptions *options, Purpose purpose, GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* The command line of the target, or a few words for whole CPUs. */
char *plan_describe_target(const Plan *plan);

/* The run as it is known before it starts. The caller holds the profile's lock. */
RunId plan_add_run(const Plan *plan, Profile *profile, unsigned trial, pid_t pid);
