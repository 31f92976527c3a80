/* What the kernel lets this process sample, and when it refuses, why and how to mend that. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/error.h"

typedef struct {
    int refusal;      /* errno of opening the simplest event on ourselves; 0 if that works */
    bool kernel;      /* samples may be taken in kernel mode */
    bool watchdog;    /* the NMI watchdog holds one of the counters */
    bool counts_lost; /* PERF_FORMAT_LOST is known */
} Access;

typedef int (*EventOpener)(struct perf_event_attr *attr, pid_t pid, int cpu);

/* perf_event_open, closed on exec. */
int access_open_event(struct perf_event_attr *attr, pid_t pid, int cpu);

Access access_probe(void);

/* These three give 0 if it works, and otherwise errno. */
int access_try_whole_cpu(int cpu);
int access_try_process(pid_t pid);
int access_try_hardware(void);

/* A number under /proc/sys/kernel, such as "perf_event_paranoid". */
long access_setting(const char *name, long if_absent);

/* Why Access.refusal came about, and the fix. */
char *access_explain_refusal(int refusal);
/* Why access_try_whole_cpu() failed although Access.refusal is 0, and the fix. */
char *access_explain_whole_cpu(void);
