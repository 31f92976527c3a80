/* The loops in a function's machine code, and how they nest. */
#pragma once

#include "symbols/flow.h"

/* Loops are numbered from 1, outer ones first; 0 is none. */
typedef struct {
    uint64_t header;
    uint64_t last_branch; /* the last one that leads back to the header */
    uint32_t outer;
    VectorSet vectors; /* the widest in it, apart from its inner loops */
} MachineLoop;

/* Instructions that run one after the other. */
typedef struct {
    uint64_t start;
    uint32_t length;
    uint32_t loop; /* innermost */
} LoopBlock;

typedef struct {
    GArray *loops;  /* of MachineLoop */
    GArray *blocks; /* of LoopBlock, by address: those that are in a loop */
} LoopNest;

/* Larger functions are taken to have no loops. */
enum {
    LOOPS_MOST_BYTES = 256 << 10
};

LoopNest *loop_nest_new(FlowDecoder *decoder, const void *code, size_t length, uint64_t address);
void loop_nest_free(LoopNest *nest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LoopNest, loop_nest_free)

/* The innermost loop around any byte of an instruction. */
uint32_t loop_nest_find(const LoopNest *nest, uint64_t address);

static inline const MachineLoop *loop_nest_at(const LoopNest *nest, uint32_t loop)
{
    return &g_array_index(nest->loops, MachineLoop, loop);
}

bool loop_nest_within(const LoopNest *nest, uint32_t inner, uint32_t loop);
