/* Machine code as instructions. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    FLOW_NEXT,
    FLOW_CALL,
    FLOW_BRANCH, /* to its target or to the next */
    FLOW_JUMP,
    FLOW_END, /* a return, a trap, or a byte that starts no instruction */
} InstructionFlow;

typedef struct {
    uint64_t address;
    uint64_t target; /* of a direct call, branch or jump; otherwise 0 */
    uint32_t length;
    InstructionFlow flow;
    char text[96]; /* Intel syntax; "(bad)" for a byte that starts no instruction */
} Instruction;

/* An array of Instruction that covers every byte. */
GArray *disassemble(const void *code, size_t length, uint64_t address);

enum {
    LONGEST_CALL = 8
};

/* Whether a call instruction ends where these bytes do, as one does before every return address. */
bool ends_with_call(const uint8_t code[LONGEST_CALL]);
