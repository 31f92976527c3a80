/* An x86-64 instruction, reduced to what replay must know to run it elsewhere. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* As instructions number them. */
typedef enum {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R11 = R8 + 3,
    GPR_COUNT = 16,
    NO_GPR = GPR_COUNT,
} Gpr;

typedef enum {
    SEGMENT_FS,
    SEGMENT_GS,
    SEGMENT_COUNT,
    NO_SEGMENT = SEGMENT_COUNT,
} Segment;

enum {
    MOST_INSTRUCTION_BYTES = 15,
    ARITHMETIC_FLAGS = 0x8d5,
    ZERO_FLAG = 0x40,
    DIRECTION_FLAG = 0x400,
};

typedef enum {
    /* Translated, inside a block. */
    OP_PLAIN,
    OP_NOTHING,
    OP_MEMORY,
    OP_CONSTANT, /* lea relative to the instruction pointer */
    OP_PUSH,
    OP_POP,
    OP_LEAVE,
    /* Translated, and the end of a block. */
    OP_JUMP,
    OP_BRANCH,
    OP_COUNT_BRANCH, /* jrcxz and loop */
    OP_CALL,
    OP_RETURN,
    /* Emulated, each a block of its own. */
    OP_MOVS,
    OP_STOS,
    OP_LODS,
    OP_CMPS,
    OP_SCAS,
    OP_GATHER,
    OP_PUSH_FLAGS,
    OP_POP_FLAGS,
    OP_READ_CLOCK,
    /* The end of a window. */
    OP_SYSTEM_CALL,
    OP_UNSUPPORTED,
} Operation;

/* Where a push, pop, jump or call has its operand. */
typedef enum {
    IN_CONSTANT,
    IN_REGISTER,
    IN_MEMORY,
} OperandPlace;

typedef enum {
    ENCODING_LEGACY,
    ENCODING_VEX,
    ENCODING_EVEX,
} Encoding;

typedef enum {
    REPEAT_NEVER,
    REPEAT_ALWAYS,
    REPEAT_WHILE_EQUAL,
    REPEAT_WHILE_UNEQUAL,
} Repeat;

typedef struct {
    int64_t displacement; /* the whole address, if relative to the instruction pointer */
    uint8_t base, index;  /* Gpr; a gather's index is a vector register */
    uint8_t scale;
    uint8_t segment; /* Segment */
    bool narrow;     /* 32 bits */
} MemoryOperand;

typedef struct {
    uint64_t address;
    uint64_t constant; /* a target, a value, or the bytes that a return drops */
    MemoryOperand memory;
    Operation operation;
    OperandPlace place;
    Encoding encoding;
    Repeat repeat;
    uint16_t access_bytes; /* of one element, if there are several */
    uint16_t registers_used, registers_written;
    uint16_t flags_read, flags_replaced;
    uint8_t bytes[MOST_INSTRUCTION_BYTES];
    uint8_t length;
    uint8_t prefix_bytes, modrm_at, immediate_at;
    uint8_t rex; /* or 0 */
    uint8_t reg; /* Gpr */
    uint8_t condition;
    bool writes_memory;
    bool uses_high_byte; /* such as ah, which rules out a REX prefix */
    bool unrepeatable;   /* its result differs from one run to the next */
    struct {
        uint8_t destination, mask, index_bytes, elements;
    } gather;
} Instruction;

/* What cannot be decoded, or not be run safely, comes out as OP_UNSUPPORTED. */
void instruction_decode(Instruction *instruction, uint64_t address, const uint8_t *bytes, size_t available);

static inline bool instruction_is_translated(const Instruction *instruction)
{
    return instruction->operation <= OP_RETURN;
}

static inline bool instruction_ends_block(const Instruction *instruction)
{
    return instruction->operation >= OP_JUMP;
}
