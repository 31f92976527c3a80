/* Writing the few x86-64 instructions that translation adds. */
#pragma once

#include <string.h>

#include "replay/decode_x86.h"

/* Memory for code, filled from its start. */
typedef struct {
    uint8_t *start, *next, *end;
} CodeArea;

/* Opcodes that take a register and a register or memory. Two bytes mean an escape byte first. */
typedef enum {
    X86_ADD = 0x03,
    X86_SUB = 0x2b,
    X86_CMP = 0x3b,
    X86_GROUP_IMM32 = 0x81, /* the register picks the operation: X86_AND_IMM and so on */
    X86_STORE = 0x89,
    X86_LOAD = 0x8b,
    X86_LEA = 0x8d,
    X86_POP_MEMORY = 0x8f,
    X86_GROUP_SHIFT = 0xc1,
    X86_STORE_IMM32 = 0xc7,
    X86_GROUP_FF = 0xff,
    X86_CMOVNE = 0x0f45,
    X86_GROUP_STATE = 0x0fae,
} Opcode;

enum {
    X86_AND_IMM = 4,
    X86_CMP_IMM = 7,
    X86_SHL = 4,
    X86_SHR = 5,
    X86_JMP_INDIRECT = 4,
    X86_PUSH_MEMORY = 6,
    X86_LDMXCSR = 2,
    X86_XSAVE = 4,
    X86_XRSTOR = 5,
};

typedef enum {
    IF_ABOVE_OR_EQUAL = 0x3,
    IF_NOT_EQUAL = 0x5,
    IF_ABOVE = 0x7,
    ALWAYS = 0x10,
} Condition;

enum {
    JUMP_BYTES = 5
};

static inline void emit_bytes(CodeArea *area, const void *bytes, size_t count)
{
    memcpy(area->next, bytes, count);
    area->next += count;
}

#define EMIT(area, ...) \
    emit_bytes(area, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static inline void emit_32(CodeArea *area, uint32_t value)
{
    emit_bytes(area, &value, sizeof value);
}

static inline MemoryOperand at_offset(Gpr base, int64_t offset)
{
    return (MemoryOperand){offset, (uint8_t)base, NO_GPR, 0, NO_SEGMENT, false};
}

/* The pointer is below 2 GiB. */
static inline MemoryOperand at_pointer(const void *pointer)
{
    return at_offset(NO_GPR, (int64_t)pointer);
}

/* All with 64-bit operands. */
void emit_with_memory(CodeArea *area, Opcode opcode, unsigned reg, MemoryOperand memory);
void emit_with_register(CodeArea *area, Opcode opcode, unsigned reg, Gpr other);
void emit_constant(CodeArea *area, Gpr reg, uint64_t value);

/* Returns the end of the jump, by which it can be aimed elsewhere. */
uint8_t *emit_jump(CodeArea *area, Condition condition, const uint8_t *target);
void aim_jump(uint8_t *jump_end, const uint8_t *target);

/* A copy of the instruction, with its memory operand at the address in `base`. */
void emit_redirected(CodeArea *area, const Instruction *instruction, Gpr base);

/* A copy of some data, aligned, among the code. */
void *emit_data(CodeArea *area, const void *data, size_t bytes);
