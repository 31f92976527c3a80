/* Completes a stack whose copy ended before its root.
 *
 * The sample is some milliseconds old by now, but outer frames change slowly. They are read from the live
 * process if it still has the frames at the cut, or else taken from an earlier stack that had them. While
 * the two disagree, the callers may have changed either before or after the sample, and it stays cut. */
#pragma once

#include <sys/types.h>

#include "unwind/walk.h"

/* One for each thread. */
typedef struct OuterFrames OuterFrames;

OuterFrames *outer_frames_new(void);
void outer_frames_free(OuterFrames *outer);

typedef struct {
    pid_t pid; /* 0 if the process cannot be read */
    uint64_t time_ns;
    const UnwindSpace *space;
    const StackCopy *copy;
    Walk walk;
    /* Whether two addresses are in one function. */
    bool (*same_function)(void *owner, uint64_t a, uint64_t b);
} CutStack;

/* Appends the missing frames, or returns false and leaves `frames` as it was. */
bool outer_frames_complete(OuterFrames *outer, const CutStack *cut, GArray *frames);

/* Shows it a whole stack. */
void outer_frames_remember(OuterFrames *outer, const GArray *frames);
