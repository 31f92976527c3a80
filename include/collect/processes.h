/* The processes and threads of a run, as its records describe them. Those that have ended are kept for a
 * few seconds, since windows arrive late. */
#pragma once

#include "collect/address_space.h"
#include "collect/heap.h"
#include "collect/images.h"

/* A name, and the one before it. Both are interned. */
typedef struct {
    const char *present, *former;
    uint64_t changed_ns;
} ChangingName;

typedef struct Process {
    pid_t pid;
    ChangingName name;
    AddressSpace space;
    unsigned thread_count; /* of those that are kept */
    Rights rights;
    uint64_t rights_read_ns;
    struct Generated *generated; /* NULL until it runs such code */
    Heap *heap;                  /* NULL unless its allocations are logged */
    bool has_tasks;
} Process;

typedef struct ProcessThread {
    pid_t tid;
    Process *process;
    ChangingName name;
    uint64_t ended_ns; /* 0 while it runs */
    ThreadId row;      /* under these names: */
    const char *row_name, *row_process_name;
    struct StackMemory *stack;
    uint64_t stack_pointer, stack_top; /* at the last walk */
} ProcessThread;

typedef struct Processes Processes;

Processes *processes_new(bool live, Images *images);
void processes_free(Processes *processes);

/* Takes in a record of a mapping, name, exec, fork, exit or process. */
void processes_update(Processes *processes, const Record *record);

/* The record's thread, added if new. */
ProcessThread *processes_thread(Processes *processes, const Record *record);

/* A list of every Process, for g_list_free(). */
GList *processes_list(Processes *processes);

/* As heap_reader_trouble(). */
const char *processes_heap_trouble(const Processes *processes);

/* Mappings that all processes share: the kernel's, in a recording from elsewhere. */
AddressSpace *processes_kernel_space(Processes *processes);

/* Needs the profile's lock. */
ThreadId process_thread_row(ProcessThread *thread, Profile *profile, RunId run, uint64_t time_ns);
