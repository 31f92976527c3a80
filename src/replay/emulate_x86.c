#include "replay/emulate_x86.h"

#include <cpuid.h>
#include <glib.h>
#include <sys/syscall.h>

#include "cache/geometry.h"

enum {
    ELEMENTS_PER_SLOW_TURN = MOST_EMULATED_ACCESSES / 2,
    /* In an XSAVE area. */
    XMM_AT = 160,
    COMPONENTS_AT = 512,
    YMM_HIGH_AT = 576,
    SSE_AND_AVX = 6,
    ZMM_HIGH_COMPONENT = 6,
    CPUID_XSAVE_LEAF = 0xd,
    XMM_BYTES = 16,
    /* Interrupts are enabled, and bit 1 is always set. */
    CONSTANT_FLAGS = 0x202,
};

static void trace(Emulator *emulator, uint64_t address)
{
    emulator->accesses[emulator->head.access_count++] = address;
}

static bool load(Emulator *emulator, uint64_t address, void *value, size_t bytes)
{
    trace(emulator, address);
    return mirror_read(emulator->mirror, address, value, bytes) == bytes;
}

static bool store(Emulator *emulator, uint64_t address, uint64_t value, size_t bytes)
{
    trace(emulator, address);
    return mirror_write(emulator->mirror, address, &value, bytes);
}

static void compare(Core *core, uint64_t left, uint64_t right, unsigned bytes)
{
    const unsigned unused_bits = 64 - 8 * bytes;
    const uint64_t difference = left - right;
    const uint64_t a = left << unused_bits, b = right << unused_bits, result = a - b;
    const uint64_t carry = a < b, parity = !__builtin_parity(difference & 0xff);
    const uint64_t half_carry = (left ^ right ^ difference) >> 4 & 1, zero = result == 0;
    const uint64_t sign = result >> 63, overflow = ((a ^ b) & (a ^ result)) >> 63;
    core->flags = (core->flags & ~(uint64_t)ARITHMETIC_FLAGS) | carry | parity << 2 | half_carry << 4 |
                  zero << 6 | sign << 7 | overflow << 11;
}

static void advance(Core *core, const Instruction *instruction, uint64_t elements)
{
    const uint64_t bytes = elements * instruction->access_bytes;
    const uint64_t step = core->flags & DIRECTION_FLAG ? -bytes : bytes;
    if (instruction->operation != OP_STOS && instruction->operation != OP_SCAS)
        core->registers[RSI] += step;
    if (instruction->operation != OP_LODS)
        core->registers[RDI] += step;
    if (instruction->repeat != REPEAT_NEVER)
        core->registers[RCX] -= elements;
}

static bool run_element(Emulator *emulator, const Instruction *instruction)
{
    uint64_t *registers = emulator->core->registers;
    const unsigned bytes = instruction->access_bytes;
    const Operation operation = instruction->operation;
    uint64_t value = registers[RAX], other = 0;
    if (operation == OP_LODS && bytes == sizeof(uint32_t))
        value = 0;
    if (operation != OP_STOS && operation != OP_SCAS && !load(emulator, registers[RSI], &value, bytes))
        return false;
    if (operation == OP_LODS) {
        registers[RAX] = value;
    } else if (operation == OP_MOVS || operation == OP_STOS) {
        if (!store(emulator, registers[RDI], value, bytes))
            return false;
    } else {
        if (!load(emulator, registers[RDI], &other, bytes))
            return false;
        compare(emulator->core, value, other, bytes);
    }
    advance(emulator->core, instruction, 1);
    return true;
}

static uint64_t left_in_page(uint64_t address)
{
    return PAGE_BYTES - address % PAGE_BYTES;
}

/* How many elements a forward copy or fill can move at once. */
static uint64_t bulk_elements(const Core *core, const Instruction *instruction)
{
    const uint64_t to = core->registers[RDI], from = core->registers[RSI];
    if (instruction->repeat == REPEAT_NEVER || core->flags & DIRECTION_FLAG ||
        (instruction->operation != OP_MOVS && instruction->operation != OP_STOS))
        return 0;
    uint64_t bytes = left_in_page(to);
    if (instruction->operation == OP_MOVS)
        bytes = MIN(MIN(bytes, left_in_page(from)), to - from);
    return MIN(bytes / instruction->access_bytes, core->registers[RCX]);
}

static bool run_in_bulk(Emulator *emulator, const Instruction *instruction, uint64_t elements)
{
    const uint64_t *registers = emulator->core->registers;
    const uint64_t to = registers[RDI], from = registers[RSI], bytes = elements * instruction->access_bytes;
    const bool copies = instruction->operation == OP_MOVS;
    uint8_t *destination = mirror_page(emulator->mirror, page_of(to), true);
    const uint8_t *source = copies ? mirror_page(emulator->mirror, page_of(from), false) : destination;
    if (!destination || !source)
        return false;
    destination += to % PAGE_BYTES;
    if (copies) {
        memmove(destination, source + from % PAGE_BYTES, bytes);
    } else {
        memcpy(destination, &registers[RAX], instruction->access_bytes);
        for (uint64_t filled = instruction->access_bytes; filled < bytes; filled *= 2)
            memcpy(destination + filled, destination, MIN(filled, bytes - filled));
    }
    for (uint64_t offset = 0; offset < bytes + CACHE_LINE_BYTES - 1; offset += CACHE_LINE_BYTES) {
        if (copies)
            trace(emulator, from + MIN(offset, bytes - 1));
        trace(emulator, to + MIN(offset, bytes - 1));
    }
    advance(emulator->core, instruction, elements);
    return true;
}

static bool run_string(Emulator *emulator, const Instruction *instruction)
{
    const Core *core = emulator->core;
    if (instruction->repeat == REPEAT_NEVER)
        return run_element(emulator, instruction);
    const uint64_t elements = bulk_elements(core, instruction);
    if (elements > 0 && !run_in_bulk(emulator, instruction, elements))
        return false;
    const bool compares = instruction->operation == OP_CMPS || instruction->operation == OP_SCAS;
    for (unsigned i = 0; elements == 0 && i < ELEMENTS_PER_SLOW_TURN && core->registers[RCX] > 0; i++) {
        if (!run_element(emulator, instruction))
            return false;
        if (compares && ((core->flags & ZERO_FLAG) != 0) == (instruction->repeat == REPEAT_WHILE_UNEQUAL))
            return true;
    }
    emulator->head.finished = core->registers[RCX] == 0;
    return true;
}

typedef struct {
    uint8_t bytes[2 * XMM_BYTES];
} Vector;

static Vector read_vector(const Core *core, unsigned number)
{
    Vector vector;
    memcpy(vector.bytes, core->vector + XMM_AT + number * XMM_BYTES, XMM_BYTES);
    memcpy(vector.bytes + XMM_BYTES, core->vector + YMM_HIGH_AT + number * XMM_BYTES, XMM_BYTES);
    return vector;
}

/* Where the CPU has wider registers, a write of 256 bits clears the rest. */
static void clear_zmm_high(Core *core, unsigned number)
{
    static unsigned bytes, offset;
    unsigned unused;
    if (!__builtin_cpu_supports("avx512f"))
        return;
    if (!offset)
        __cpuid_count(CPUID_XSAVE_LEAF, ZMM_HIGH_COMPONENT, bytes, offset, unused, unused);
    memset(core->vector + offset + number * 2 * XMM_BYTES, 0, 2 * XMM_BYTES);
}

static void write_vector(Core *core, unsigned number, const Vector *vector)
{
    memcpy(core->vector + XMM_AT + number * XMM_BYTES, vector->bytes, XMM_BYTES);
    memcpy(core->vector + YMM_HIGH_AT + number * XMM_BYTES, vector->bytes + XMM_BYTES, XMM_BYTES);
    clear_zmm_high(core, number);
    core->vector[COMPONENTS_AT] |= SSE_AND_AVX;
}

static bool run_gather(Emulator *emulator, const Instruction *instruction)
{
    Core *core = emulator->core;
    const MemoryOperand *memory = &instruction->memory;
    const size_t bytes = instruction->access_bytes, elements = instruction->gather.elements;
    const Vector indexes = read_vector(core, memory->index),
                 mask = read_vector(core, instruction->gather.mask);
    Vector result = read_vector(core, instruction->gather.destination);
    const uint64_t base =
        (memory->base == NO_GPR ? 0 : core->registers[memory->base]) + (uint64_t)memory->displacement;
    for (size_t i = 0; i < elements; i++) {
        int64_t index = 0;
        memcpy(&index, indexes.bytes + i * instruction->gather.index_bytes, instruction->gather.index_bytes);
        if (instruction->gather.index_bytes == sizeof(int32_t))
            index = (int32_t)index;
        if (mask.bytes[(i + 1) * bytes - 1] & 0x80 &&
            !load(emulator, base + (uint64_t)index * memory->scale, result.bytes + i * bytes, bytes))
            return false;
    }
    memset(result.bytes + elements * bytes, 0, sizeof result.bytes - elements * bytes);
    write_vector(core, instruction->gather.destination, &result);
    write_vector(core, instruction->gather.mask, &(Vector){0});
    return true;
}

bool emulate_turn(Emulator *emulator, const Instruction *instruction)
{
    Core *core = emulator->core;
    uint64_t *registers = core->registers;
    emulator->head = (EmulatedHead){.finished = true};
    switch (instruction->operation) {
    case OP_MOVS:
    case OP_STOS:
    case OP_LODS:
    case OP_CMPS:
    case OP_SCAS:
        return run_string(emulator, instruction);
    case OP_GATHER:
        return run_gather(emulator, instruction);
    case OP_PUSH_FLAGS:
        registers[RSP] -= sizeof(uint64_t);
        return store(emulator, registers[RSP], core->flags | CONSTANT_FLAGS, sizeof(uint64_t));
    case OP_POP_FLAGS:
        registers[RSP] += sizeof(uint64_t);
        if (!load(emulator, registers[RSP] - sizeof(uint64_t), &core->flags, sizeof(uint64_t)))
            return false;
        core->flags &= ARITHMETIC_FLAGS | DIRECTION_FLAG;
        return true;
    case OP_READ_CLOCK:
        registers[RAX] = (uint32_t)emulator->clock;
        registers[RDX] = emulator->clock >> 32;
        if (instruction->registers_written & 1 << RCX)
            registers[RCX] = 0;
        return true;
    default:
        return false;
    }
}

static bool emulate_read(uint64_t *registers, Surroundings *surroundings)
{
    const Input *input = surroundings->input;
    if (!input || (int)registers[RDI] != input->fd)
        return false;
    const size_t length = MIN(registers[RDX], input->length - surroundings->input_used);
    if ((length < registers[RDX] && !input->ends_file) ||
        !mirror_write(surroundings->mirror, registers[RSI], input->bytes + surroundings->input_used, length))
        return false;
    surroundings->input_used += length;
    registers[RAX] = length;
    return true;
}

bool emulate_system_call(Core *core, const Instruction *instruction, Surroundings *surroundings)
{
    uint64_t *registers = core->registers;
    switch (registers[RAX]) {
    case SYS_read:
        if (!emulate_read(registers, surroundings))
            return false;
        break;
    case SYS_write:
    case SYS_pwrite64:
    case SYS_sendto:
        registers[RAX] = registers[RDX];
        break;
    case SYS_munmap:
    case SYS_close:
        registers[RAX] = 0;
        break;
    default:
        return false;
    }
    registers[RCX] = instruction->address + instruction->length;
    registers[R11] = core->flags | CONSTANT_FLAGS;
    return true;
}
