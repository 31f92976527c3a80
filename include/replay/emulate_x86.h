/* The instructions that cannot run as they are: they reach memory in ways that one redirected operand does
 * not cover, or they read the clock or ask the kernel. */
#pragma once

#include "replay/core_x86.h"
#include "replay/input.h"

enum {
    MOST_EMULATED_ACCESSES = 160
};

typedef struct {
    Core *core;
    Mirror *mirror;
    uint64_t clock; /* what the time-stamp counter reads */
    /* The result of a turn: */
    uint64_t *accesses;
    EmulatedHead head;
} Emulator;

/* Runs the instruction, or a part of a repeated one. False if memory failed it, or it is not emulated. */
bool emulate_turn(Emulator *emulator, const Instruction *instruction);

/* What the system calls of a run have to go by. */
typedef struct {
    Mirror *mirror;
    const Input *input; /* may be NULL */
    size_t input_used;
} Surroundings;

/* Does what a system call would whose result is easy to tell: a write that succeeds, or a read of the input.
 * The call is not made. False for any other. */
bool emulate_system_call(Core *core, const Instruction *instruction, Surroundings *surroundings);
