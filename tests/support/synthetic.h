/* Made-up profiles, for tests and benchmarks. */
#pragma once

#include "profile/profile.h"

typedef struct {
    Profile *profile; /* the caller frees it */
    RunId run;
    ModuleId module;   /* "sim", for functions that name none */
    ContextId context; /* for what is added next */
    uint32_t time_ms;  /* the same */
    WindowId window;
} Synthetic;

/* A profile with one run of one thread: "./sim", launched, which exited with 0 after a second. */
Synthetic synthetic_new(void);
/* Goes on in another such run. */
void synthetic_next_run(Synthetic *synthetic, uint32_t trial);
/* Goes on in another thread of the run. */
void synthetic_thread(Synthetic *synthetic, uint32_t pid, uint32_t tid, const char *process,
                      const char *thread);
/* Goes on in this task, such as "frame/physics", or at this global variable. NULL means none. */
void synthetic_task(Synthetic *synthetic, const char *path);
void synthetic_object(Synthetic *synthetic, const char *name, uint64_t bytes);

/* A stack from the outside in, such as "main:30;step:20+scale:5;libc.so.6!memcpy". Lines are in "sim.c", and
 * the function after a + is inlined into the one before. */
StackId synthetic_stack(Synthetic *synthetic, const char *stack);

/* Samples of a measured event. */
void synthetic_samples(Synthetic *synthetic, const char *stack, const char *event, unsigned samples,
                       uint64_t period);
/* An exact count, without sampling error. */
void synthetic_count(Synthetic *synthetic, const char *stack, const char *event, EventSource source,
                     uint64_t count);

/* Starts a confirmed window, and the run's modelled events if need be. */
void synthetic_window(Synthetic *synthetic, uint64_t duration_ns);
/* What the model counted in that window. */
void synthetic_window_count(Synthetic *synthetic, const char *stack, const char *event, uint64_t count);

typedef struct {
    uint32_t seed;
    uint32_t functions, stacks;
    uint32_t samples; /* of time, instructions, l1d-miss and l2-miss by turns; the first reach each stack */
    uint32_t depth;   /* the most that a stack has */
    uint32_t threads;
    uint32_t windows; /* if not 0, all events but time are modelled */
    bool varied; /* with inlining, loops, tasks, objects; an odd seed adds stackless samples, which no session
                    holds */
} SyntheticShape;

/* A random profile, the same for the same shape. Its functions are called function_0 and so on. */
Profile *synthetic_random(SyntheticShape shape);
