#include "replay/emit_x86.h"

enum {
    REX = 0x40,
    REX_W = 8,
    REX_R = 4,
    REX_X = 2,
    REX_B = 1,
    NARROW_ADDRESS = 0x67,
    TWO_BYTE_VEX = 0xc5,
    THREE_BYTE_VEX = 0xc4,
    VEX_NOT_X = 0x40,
    VEX_NOT_B = 0x20,
};

static bool is_extended(unsigned reg)
{
    return reg >= R8 && reg < GPR_COUNT;
}

static void emit_opcode(CodeArea *area, Opcode opcode, unsigned reg, unsigned index, unsigned base)
{
    EMIT(area, (uint8_t)(REX | REX_W | (is_extended(reg) ? REX_R : 0) | (is_extended(index) ? REX_X : 0) |
                         (is_extended(base) ? REX_B : 0)));
    if (opcode > UINT8_MAX)
        EMIT(area, (uint8_t)(opcode >> 8));
    EMIT(area, (uint8_t)opcode);
}

static uint8_t pack(unsigned top, unsigned middle, unsigned bottom)
{
    return (uint8_t)(top << 6 | (middle & 7) << 3 | (bottom & 7));
}

static void emit_address(CodeArea *area, unsigned reg, MemoryOperand memory)
{
    const bool has_base = memory.base != NO_GPR, has_index = memory.index != NO_GPR;
    const bool is_small = memory.displacement == (int8_t)memory.displacement;
    const bool needs_none = memory.displacement == 0 && (memory.base & 7) != RBP;
    const unsigned mode = !has_base || needs_none ? 0 : is_small ? 1 : 2;
    if (has_base && !has_index && (memory.base & 7) != RSP)
        EMIT(area, pack(mode, reg, memory.base));
    else
        EMIT(area, pack(mode, reg, RSP),
             pack(has_index ? (unsigned)__builtin_ctz(memory.scale) : 0, has_index ? memory.index : RSP,
                  has_base ? memory.base : RBP));
    if (mode == 1)
        EMIT(area, (uint8_t)memory.displacement);
    else if (mode == 2 || !has_base)
        emit_32(area, (uint32_t)memory.displacement);
}

void emit_with_memory(CodeArea *area, Opcode opcode, unsigned reg, MemoryOperand memory)
{
    if (memory.narrow)
        EMIT(area, NARROW_ADDRESS);
    emit_opcode(area, opcode, reg, memory.index, memory.base);
    emit_address(area, reg, memory);
}

void emit_with_register(CodeArea *area, Opcode opcode, unsigned reg, Gpr other)
{
    emit_opcode(area, opcode, reg, NO_GPR, other);
    EMIT(area, pack(3, reg, other));
}

void emit_constant(CodeArea *area, Gpr reg, uint64_t value)
{
    EMIT(area, (uint8_t)(REX | REX_W | (is_extended(reg) ? REX_B : 0)), (uint8_t)(0xb8 | (reg & 7)));
    emit_bytes(area, &value, sizeof value);
}

void aim_jump(uint8_t *jump_end, const uint8_t *target)
{
    const int32_t distance = (int32_t)((intptr_t)target - (intptr_t)jump_end);
    memcpy(jump_end - sizeof distance, &distance, sizeof distance);
}

uint8_t *emit_jump(CodeArea *area, Condition condition, const uint8_t *target)
{
    if (condition == ALWAYS)
        EMIT(area, 0xe9);
    else
        EMIT(area, 0x0f, (uint8_t)(0x80 | condition));
    area->next += sizeof(int32_t);
    aim_jump(area->next, target);
    return area->next;
}

void emit_redirected(CodeArea *area, const Instruction *instruction, Gpr base)
{
    /* Only the prefixes that pick an opcode or a size stay. The memory is private, so `lock` goes too. */
    const uint8_t *next = instruction->bytes;
    for (; next < instruction->bytes + instruction->prefix_bytes; next++)
        if (*next == 0x66 || *next == 0xf2 || *next == 0xf3)
            EMIT(area, *next);

    const uint8_t inverted = VEX_NOT_X | (is_extended(base) ? 0 : VEX_NOT_B);
    if (instruction->encoding == ENCODING_LEGACY) {
        if (instruction->rex || is_extended(base))
            EMIT(area,
                 (uint8_t)(REX | (instruction->rex & (REX_W | REX_R)) | (is_extended(base) ? REX_B : 0)));
    } else if (next[0] == TWO_BYTE_VEX) {
        EMIT(area, THREE_BYTE_VEX, (uint8_t)((next[1] & 0x80) | inverted | 1), next[1] & 0x7f);
        next += 2;
    } else {
        EMIT(area, next[0], (uint8_t)((next[1] & ~(VEX_NOT_X | VEX_NOT_B)) | inverted));
        next += 2;
    }
    const uint8_t *modrm = instruction->bytes + instruction->modrm_at;
    emit_bytes(area, next, (size_t)(modrm - next));
    emit_address(area, *modrm >> 3 & 7, at_offset(base, 0));
    emit_bytes(area, instruction->bytes + instruction->immediate_at,
               instruction->length - instruction->immediate_at);
}

void *emit_data(CodeArea *area, const void *data, size_t bytes)
{
    area->next += -(uintptr_t)area->next % sizeof(uint64_t);
    void *copy = area->next;
    emit_bytes(area, data, bytes);
    return copy;
}
