/* A thread's user-mode stack, from registers and a copy of its top to rows of a profile. */
#pragma once

#include "collect/collector.h"
#include "collect/processes.h"
#include "collect/tasks.h"

#define TRUNCATED_NAME "[truncated]"

typedef struct Stacks Stacks;
/* What is remembered of one thread's stack. */
typedef struct StackMemory StackMemory;

Stacks *stacks_new(Collector *collector, Tasks *tasks);
void stacks_free(Stacks *stacks);
void stack_memory_free(StackMemory *memory);

/* Whether the process's stacks are walked: for its callers, or only to find its tasks. Samples are asked to
 * copy them from then on. */
bool stacks_needed(Stacks *stacks, const Process *process);

/* The slow half, which needs no lock: finds the return addresses, and searches for tasks. */
void stacks_walk(Stacks *stacks, ProcessThread *thread, const Record *record, const UserState *user);
/* The other half, which needs it: the frames of the last walk, as for collector_unwind(). */
const CollectedFrame *stacks_intern(Stacks *stacks, size_t *count);

size_t stacks_bytes_wanted(const Stacks *stacks);
