/* What a source reports, in the target's own terms: processes, addresses and registers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "base/registers.h"
#include "profile/rows.h"

/* The path of its mapping goes on with the name of the symbol whose address is given as the offset. */
#define KERNEL_PATH "[kernel.kallsyms]"

typedef enum {
    RECORD_SAMPLE,
    RECORD_MAPPING,
    RECORD_NAME,    /* a thread has a new name */
    RECORD_EXEC,    /* and its process a new name and an empty address space */
    RECORD_FORK,    /* a new thread, or a new process if the pids differ */
    RECORD_EXIT,    /* of one thread */
    RECORD_PROCESS, /* read this process's present mappings and names from /proc */
    RECORD_LOST,
    RECORD_THROTTLE,
    RECORD_WINDOW,
} RecordKind;

/* A thread's user-mode state, from which its stack is unwound. */
typedef struct {
    bool present;
    Registers registers;
    const uint8_t *stack; /* from the stack pointer up */
    size_t stack_bytes;
} UserState;

typedef struct {
    EventId event;
    uint64_t period;
    uint64_t ip;
    uint64_t data_address; /* 0 if unknown */
    bool in_kernel;
    const uint64_t *chain; /* as the kernel walked it, innermost first, with its context markers */
    size_t chain_length;
    UserState user;
} SampleRecord;

typedef struct {
    uint64_t start, length, file_offset;
    uint64_t inode;
    dev_t device;
    bool executable;
    const char *path;
    const char *build_id; /* hexadecimal, or NULL */
} MappingRecord;

typedef struct {
    RecordKind kind;
    uint64_t time_ns; /* on the clock of the collector's start_ns */
    pid_t pid, tid;
    union {
        SampleRecord sample;
        MappingRecord mapping;
        const char *name;
        struct {
            pid_t pid, tid;
        } parent;
        uint64_t lost;
        const struct WindowRecord *window;
    };
} Record;

/* Where records go. A record, and what it points to, is borrowed for the call. */
typedef struct {
    void (*add)(void *receiver, const Record *record);
    void *receiver;
} RecordSink;
