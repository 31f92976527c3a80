/* The instructions that cannot run as they are: they reach memory in ways that one redirected operand does
 * not cover, or they read the clock. */
#pragma once

#include "replay/core_x86.h"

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
