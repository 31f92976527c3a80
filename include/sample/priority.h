/* A target with hundreds of busy threads leaves each of hotmiss's threads a sliver of a CPU, too little to
 * keep up with the samples. So these ask to go first, as far as the user's rights allow. */
#pragma once

#include <stdint.h>

/* The kernel's struct sched_attr, which libc does not declare. */
typedef struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t slice_ns, deadline_ns, period_ns;
} Priority;

/* For the calling thread. Returns what it had, which it must get back before it forks a command. */
Priority priority_raise(void);
void priority_restore(const Priority *before);
