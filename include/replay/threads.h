/* What /proc says about a thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    char state;             /* 'R', 'S' and so on; 0 if it is gone */
    int cpu;                /* where it last ran */
    uint64_t address_space; /* changes with an exec, and with most changes to the mappings */
    char name[16];
} ThreadStatus;

ThreadStatus thread_status(pid_t tid);
bool thread_is_alive(pid_t tid);
bool thread_is_own(pid_t tid);
pid_t thread_tracer(pid_t tid);
bool thread_ignores_signal(pid_t tid, int signal_number);

bool thread_blocks_signal(pid_t tid, int signal_number);

/* Exact while the thread is not running. */
uint64_t thread_cpu_ns(pid_t tid);
/* How many calls of the read and write families it has made. */
uint64_t thread_transfer_calls(pid_t tid);
