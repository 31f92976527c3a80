/* A replayed window as replay reports it, and its way into a profile. */
#pragma once

#include "collect/collector.h"

enum {
    WINDOW_MOST_PICKS = 1024,
    WINDOW_MOST_CALLS = 1 << 15,
    WINDOW_MOST_STACK_BYTES = 256 << 10,
};

/* A call made during the window; or, if it is its own caller, the frame that was under way at the stop
 * and has this stack pointer. */
typedef struct {
    uint64_t address; /* of the call's last byte, or the stack pointer */
    uint64_t caller;  /* position of an earlier call */
} WindowCall;

typedef enum {
    PICK_L1D_MISS = LEVEL_L1D,
    PICK_L2_MISS = LEVEL_L2,
    PICK_INSTRUCTION,
    PICK_KIND_COUNT,
} PickKind;

typedef enum {
    MISS_EVICTS = 1 << 0,
    MISS_CONFLICT = 1 << 1,
    MISS_PHYSICAL = 1 << 2, /* a conflict with the pages placed at random, too */
    MISS_SEQUENTIAL = 1 << 3,
    MISS_STRIDED = 1 << 4,
} MissTraits;

/* One event, picked to stand for `weight` of its kind. */
typedef struct {
    uint64_t ip;
    uint64_t data_address, victim_address;
    uint64_t stay; /* of the victim, in accesses */
    uint32_t weight;
    uint32_t call;
    uint32_t stride;
    uint32_t set;
    uint32_t kind;   /* PickKind */
    uint32_t traits; /* MissTraits */
} WindowPick;

/* One allocation without pointers, so that copying `bytes` bytes copies all of it. Its picks are followed
 * by its calls, and those by the stack as it was at the stop. */
typedef struct WindowRecord {
    size_t bytes;
    uint64_t duration_ns, undisturbed_ns, resumed_ns, pause_ns, accesses; /* as in a Window */
    Registers registers;
    uint32_t unsure[LEVEL_COUNT], cold_code_lines;
    uint32_t outcome; /* WindowOutcome */
    uint32_t pick_count, call_count, stack_bytes;
    WindowPick picks[];
} WindowRecord;

static inline size_t window_record_bytes(size_t picks, size_t calls, size_t stack_bytes)
{
    return sizeof(WindowRecord) + picks * sizeof(WindowPick) + calls * sizeof(WindowCall) + stack_bytes;
}

/* Whether these bytes, which a helper that ran the target's code has made, are a sound record. */
bool window_record_valid(const void *bytes, size_t length);

/* Adds a RECORD_WINDOW. The caller holds the profile's lock. */
void window_collect(Collector *collector, const Record *record);
