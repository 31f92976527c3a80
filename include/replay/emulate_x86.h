/* The instructions that cannot run as they are: they reach memory in ways that one redirected operand does
 * not cover, or they read the clock or ask the kernel. */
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

/* Sets the registers as a system call does that succeeds and changes nothing that the thread will read, such
 * as a write. The call is not made. False for any other. */
bool emulate_system_call(Core *core, const Instruction *instruction);
