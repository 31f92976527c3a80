/* The rows that a profile is made of: what was observed, never what is estimated from it.
 *
 * Rows name each other by id, and id 0 is "none" in every table. The fields above a blank line are a
 * row's key. Those below it may be revised later, as when a name arrives after its address. */
#pragma once

#include <stdint.h>

#include "cache/geometry.h"

typedef uint32_t StringId, RunId, ModuleId, FunctionId, FrameId, LoopId, LocationId, StackId, ThreadId,
    TaskId, ObjectId, ContextId, EventId, WindowId;

typedef enum {
    TARGET_UNKNOWN, /* imported */
    TARGET_LAUNCHED,
    TARGET_ATTACHED,
    TARGET_MACHINE,
} TargetKind;

typedef enum {
    RUN_RECORDING, /* in a file: the recorder never finished it */
    RUN_EXITED,    /* status is the exit status */
    RUN_KILLED,    /* status is the signal */
    RUN_ENDED,     /* the target is gone; how is unknown */
    RUN_DETACHED,  /* recording stopped while the target ran */
} RunState;

/* One recording of one target on one host. */
typedef struct {
    uint64_t serial; /* random */

    uint64_t start_unix_ns;
    uint64_t duration_ns;
    uint64_t paused_ns; /* by replay */
    uint64_t lost_samples;
    uint64_t throttles;
    StringId host, command, cpu_name, cpu_id, kernel, engine;
    /* Runs of one trial add up (hosts, ranks). Trials repeat a job, so an event's figure is its mean
     * over the trials that recorded it. */
    uint32_t trial;
    uint32_t pid;
    uint32_t target; /* TargetKind */
    uint32_t state;  /* RunState */
    uint32_t status;
    CacheGeometry geometry;
} Run;

/* Anything else worth a line in a run's summary: a setting, a limit that was met, damage to the file. */
typedef struct {
    RunId run;
    StringId name;

    StringId text;
} Fact;

typedef enum {
    SOURCE_MEASURED,
    SOURCE_MODELLED,
    SOURCE_IMPORTED,
} EventSource;

typedef enum {
    UNIT_COUNT,
    UNIT_NANOSECONDS,
} EventUnit;

#define EVENT_TIME "time"

typedef struct {
    StringId name;
    uint32_t source; /* EventSource */

    uint32_t unit;            /* EventUnit */
    EventId per;              /* if set, the figure is a mean: this event's sum over that one's */
    uint32_t internal;        /* feeds an estimate or an analysis, and is no column */
    uint32_t detail;          /* a column in CSV, but on screen only when asked for */
    uint32_t sampled_blindly; /* it was sampled, but its recording does not say how often */
} Event;

/* Says that a run recorded an event, with the counter's latest reading where there is a counter. */
typedef struct {
    RunId run;
    EventId event;

    uint64_t count;
    uint64_t enabled_ns; /* 0: no counter was read */
    uint64_t running_ns; /* below enabled_ns: multiplexed */
} Reading;

#define UNKNOWN_NAME "[unknown]"
#define MODULE_GENERATED "[jit]"

typedef struct {
    StringId path;
    StringId build_id; /* hexadecimal */

    StringId name;
} Module;

typedef struct {
    ModuleId module;
    StringId name; /* demangled */
} Function;

/* A source line. */
typedef struct {
    FunctionId function;
    StringId file;
    uint32_t line;
    FrameId inlined_into;
} Frame;

typedef struct {
    uint64_t header; /* address in the function's module */
    FunctionId function;
    LoopId outer;

    StringId file;
    uint32_t first_line, last_line;
    StringId instruction_set;
} Loop;

/* An instruction. In a caller it is the last byte of the call. */
typedef struct {
    uint64_t address; /* as in the module's file; 0 where a recording has only names */
    ModuleId module;
    FrameId variant; /* tells apart what shares an address (generated code, or bare names); otherwise 0 */

    FrameId frame; /* innermost; never 0, so that every location has some name */
    LoopId loop;   /* innermost */
} Location;

typedef struct {
    StackId caller;
    LocationId location;
} Stack;

/* A thread under one name. */
typedef struct {
    RunId run;
    uint32_t pid, tid;
    StringId process_name, thread_name;
} Thread;

/* A phase of work that the program has named. */
typedef struct {
    TaskId outer;
    StringId name;
} Task;

typedef enum {
    OBJECT_ANONYMOUS,
    OBJECT_GLOBAL,
    OBJECT_STACK,
    OBJECT_FILE,
    OBJECT_HEAP,
} ObjectKind;

/* A piece of the target's memory. */
typedef struct {
    uint32_t kind; /* ObjectKind */
    StringId name;
    ModuleId module;
    LocationId site; /* where it was allocated */

    uint64_t bytes; /* the most that it held */
} Object;

/* Everything about an observation but its stack and its time. */
typedef struct {
    ThreadId thread; /* never 0: it leads to the run */
    TaskId task;
    ObjectId object;
    uint32_t in_kernel;
} Context;

/* Samples that agree in everything but their periods. */
typedef struct {
    uint64_t value; /* sum of the periods */
    StackId stack;
    ContextId context;
    uint32_t time_ms; /* since the start of the run */
    uint16_t event;   /* EventId */
    uint16_t samples; /* 0: the value was counted, and has no sampling error */
} Observation;

typedef enum {
    WINDOW_CONFIRMED,
    WINDOW_DIVERGED,    /* the real thread went another way */
    WINDOW_AMBIGUOUS,   /* its registers fitted many moments of the replay */
    WINDOW_SYSTEM_CALL, /* too short before a system call */
    WINDOW_UNSUPPORTED, /* too short before an instruction or memory that replay cannot follow */
    WINDOW_TOO_SHORT,   /* the pause ran out */
    WINDOW_NOT_STOPPED, /* no safe moment to stop the thread */
    WINDOW_TRACED,      /* a debugger has it */
    WINDOW_REFUSED,     /* no permission */
    WINDOW_OUTCOME_COUNT,
} WindowOutcome;

/* One attempt to replay a stretch of a thread. */
typedef struct {
    uint64_t duration_ns;    /* user-mode time that the real thread took for the counted stretch */
    uint64_t undisturbed_ns; /* the same at the thread's mean speed around then; 0 if unknown */
    uint64_t
        resumed_ns; /* from the pause to the end of the counted stretch; 0 for a chain across system calls */
    uint64_t pause_ns;
    uint64_t accesses; /* of data */
    /* Accesses whose outcome rested on what the cache held before the window, which is a guess. */
    uint32_t l1d_unsure, l2_unsure;
    uint32_t cold_code_lines; /* that ran for the first time since the pause */
    ThreadId thread;
    uint32_t time_ms;
    uint32_t outcome; /* WindowOutcome */
} Window;

/* A window's instructions, and its misses of each level, are put down to the code of a few picked ones: of
 * all, or of at least so many. */
enum {
    WINDOW_LEAST_PICKS = 24
};

/* What the model counted in a window. Rows of a window are adjacent. Those of a measured event, which
 * a session may hold, are no part of any figure. */
typedef struct {
    uint64_t value;
    WindowId window;
    StackId stack;
    ContextId context;
    EventId event;
} WindowCount;

/* Conflict misses of a window that agree in every detail. */
typedef struct {
    uint64_t misses;
    WindowId window;
    LocationId location;
    ObjectId object, victim; /* what came in, and what it evicted */
    uint32_t level;          /* CacheLevel */
    uint32_t set;
    uint32_t stride;   /* bytes between this instruction's misses; 0 if they are irregular */
    uint32_t physical; /* it would miss with the pages placed at random, too */
} Conflict;

/* Machine code that holds an often seen location. */
typedef struct {
    uint64_t address;
    ModuleId module;
    FunctionId function;

    StringId bytes;
} Code;

/* A source file as it was when the module ran. */
typedef struct {
    ModuleId module;
    StringId file;

    StringId text;
} SourceFile;
