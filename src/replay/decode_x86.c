#include "replay/decode_x86.h"

#include <Zydis/Zydis.h>
#include <string.h>

typedef struct {
    ZydisDecodedInstruction is;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} Decoded;

static Gpr gpr_of(ZydisRegister reg)
{
    const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15 ? (Gpr)(whole - ZYDIS_REGISTER_RAX)
                                                                      : NO_GPR;
}

static uint16_t bit_of(ZydisRegister reg)
{
    return (uint16_t)(1U << gpr_of(reg));
}

static bool is_instruction_pointer(ZydisRegister reg)
{
    return reg == ZYDIS_REGISTER_RIP || reg == ZYDIS_REGISTER_EIP;
}

static void note_memory(Instruction *out, const Decoded *decoded, const ZydisDecodedOperand *operand)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    out->memory = (MemoryOperand){
        .displacement = memory->disp.value,
        .base = (uint8_t)gpr_of(memory->base),
        .index = (uint8_t)gpr_of(memory->index),
        .scale = memory->scale,
        .segment = memory->segment == ZYDIS_REGISTER_FS   ? SEGMENT_FS
                   : memory->segment == ZYDIS_REGISTER_GS ? SEGMENT_GS
                                                          : NO_SEGMENT,
        .narrow = decoded->is.address_width == 32,
    };
    if (is_instruction_pointer(memory->base))
        out->memory.displacement = (int64_t)(out->address + out->length + (uint64_t)memory->disp.value);
    out->access_bytes = operand->size / 8;
    out->writes_memory = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
}

static void note_registers(Instruction *out, const Decoded *decoded)
{
    for (unsigned i = 0; i < decoded->is.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            out->registers_used |= bit_of(operand->mem.base) | bit_of(operand->mem.index);
        } else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            const ZydisRegister reg = operand->reg.value;
            out->registers_used |= bit_of(reg);
            if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
                out->registers_written |= bit_of(reg);
            out->uses_high_byte |= reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH;
        }
    }
}

static void note_flags(Instruction *out, const Decoded *decoded)
{
    const ZydisAccessedFlags *flags = decoded->is.cpu_flags;
    if (!flags)
        return;
    out->flags_read = flags->tested & ARITHMETIC_FLAGS;
    /* A shift by nothing leaves the flags alone, and x87 compares only some of them. */
    const ZydisInstructionCategory category = decoded->is.meta.category;
    if (category != ZYDIS_CATEGORY_SHIFT && category != ZYDIS_CATEGORY_ROTATE &&
        category != ZYDIS_CATEGORY_X87_ALU)
        out->flags_replaced =
            (flags->modified | flags->set_0 | flags->set_1 | flags->undefined) & ARITHMETIC_FLAGS;
}

static void note_layout(Instruction *out, const ZydisDecodedInstruction *is)
{
    out->encoding = is->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX    ? ENCODING_VEX
                    : is->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX ? ENCODING_EVEX
                                                                      : ENCODING_LEGACY;
    out->prefix_bytes = is->raw.prefix_count;
    out->rex = is->attributes & ZYDIS_ATTRIB_HAS_REX ? out->bytes[is->raw.rex.offset] : 0;
    out->modrm_at = is->raw.modrm.offset;
    out->immediate_at =
        (uint8_t)(out->modrm_at + (is->attributes & ZYDIS_ATTRIB_HAS_SIB ? 2 : 1) + is->raw.disp.size / 8);
}

/* The one operand of a push, pop, jump or call. */
static Operation with_operand(Instruction *out, const Decoded *decoded, Operation operation)
{
    const ZydisDecodedOperand *operand = &decoded->operands[0];
    if (decoded->is.operand_width != 64 || decoded->is.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
        return OP_UNSUPPORTED;
    switch (operand->type) {
    case ZYDIS_OPERAND_TYPE_IMMEDIATE:
        out->place = IN_CONSTANT;
        out->constant = operand->imm.value.u + (operand->imm.is_relative ? out->address + out->length : 0);
        return operation;
    case ZYDIS_OPERAND_TYPE_REGISTER:
        out->place = IN_REGISTER;
        out->reg = (uint8_t)gpr_of(operand->reg.value);
        return out->reg == NO_GPR ? OP_UNSUPPORTED : operation;
    case ZYDIS_OPERAND_TYPE_MEMORY:
        out->place = IN_MEMORY;
        note_memory(out, decoded, operand);
        return operation;
    default:
        return OP_UNSUPPORTED;
    }
}

static Operation classify_branch(Instruction *out, const Decoded *decoded)
{
    const ZydisDecodedInstruction *is = &decoded->is;
    const bool is_short = is->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT;
    out->condition = is->opcode & 0xf;
    if (is->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
        return OP_UNSUPPORTED;
    if ((is->opcode & 0xf0) == (is_short ? 0x70 : 0x80))
        return with_operand(out, decoded, OP_BRANCH);
    out->memory.narrow = is->address_width == 32;
    return is_short && (is->opcode & 0xfc) == 0xe0 ? with_operand(out, decoded, OP_COUNT_BRANCH)
                                                   : OP_UNSUPPORTED;
}

static Operation classify_string(Instruction *out, const ZydisDecodedInstruction *is)
{
    if (is->address_width != 64 ||
        is->attributes & (ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS))
        return OP_UNSUPPORTED;
    out->access_bytes = is->opcode & 1 ? is->operand_width / 8 : 1;
    out->repeat = is->attributes & ZYDIS_ATTRIB_HAS_REP     ? REPEAT_ALWAYS
                  : is->attributes & ZYDIS_ATTRIB_HAS_REPE  ? REPEAT_WHILE_EQUAL
                  : is->attributes & ZYDIS_ATTRIB_HAS_REPNE ? REPEAT_WHILE_UNEQUAL
                                                            : REPEAT_NEVER;
    switch (is->opcode & 0xfe) {
    case 0xa4:
        return OP_MOVS;
    case 0xa6:
        return OP_CMPS;
    case 0xaa:
        return OP_STOS;
    case 0xac:
        return OP_LODS;
    default:
        return OP_SCAS;
    }
}

static Operation classify_gather(Instruction *out, const Decoded *decoded)
{
    const ZydisDecodedOperand *memory = &decoded->operands[1];
    note_memory(out, decoded, memory);
    out->memory.index = (uint8_t)ZydisRegisterGetId(memory->mem.index);
    out->access_bytes = decoded->is.raw.vex.W ? 8 : 4;
    out->gather.destination = (uint8_t)ZydisRegisterGetId(decoded->operands[0].reg.value);
    out->gather.mask = (uint8_t)ZydisRegisterGetId(decoded->operands[2].reg.value);
    out->gather.index_bytes = decoded->is.opcode & 1 ? 8 : 4;
    const unsigned widest =
        out->access_bytes > out->gather.index_bytes ? out->access_bytes : out->gather.index_bytes;
    out->gather.elements = (uint8_t)((decoded->is.raw.vex.L ? 32 : 16) / widest);
    return out->memory.narrow || out->memory.segment != NO_SEGMENT ? OP_UNSUPPORTED : OP_GATHER;
}

/* An instruction may be copied only if its one way to memory is the operand that gets redirected. */
static Operation classify_ordinary(Instruction *out, const Decoded *decoded)
{
    Operation operation = OP_PLAIN;
    for (unsigned i = 0; i < decoded->is.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            (is_instruction_pointer(operand->reg.value) ||
             ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_SEGMENT))
            return OP_UNSUPPORTED;
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        if (operand->mem.type != ZYDIS_MEMOP_TYPE_MEM ||
            operand->encoding != ZYDIS_OPERAND_ENCODING_MODRM_RM || operand->size == 0 ||
            operation == OP_MEMORY)
            return OP_UNSUPPORTED;
        note_memory(out, decoded, operand);
        operation = OP_MEMORY;
    }
    return operation;
}

static Operation classify_by_category(Instruction *out, const Decoded *decoded)
{
    switch (decoded->is.meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_CLDEMOTE:
    case ZYDIS_CATEGORY_CLFLUSHOPT:
    case ZYDIS_CATEGORY_CLWB:
        return OP_NOTHING;
    case ZYDIS_CATEGORY_COND_BR:
        return classify_branch(out, decoded);
    case ZYDIS_CATEGORY_STRINGOP:
        return classify_string(out, &decoded->is);
    case ZYDIS_CATEGORY_AVX2GATHER:
        return classify_gather(out, decoded);
    case ZYDIS_CATEGORY_INVALID:
    case ZYDIS_CATEGORY_AMX_TILE:
    case ZYDIS_CATEGORY_CALL:
    case ZYDIS_CATEGORY_CET:
    case ZYDIS_CATEGORY_CLZERO:
    case ZYDIS_CATEGORY_ENQCMD:
    case ZYDIS_CATEGORY_HRESET:
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_IO:
    case ZYDIS_CATEGORY_IOSTRINGOP:
    case ZYDIS_CATEGORY_MOVDIR:
    case ZYDIS_CATEGORY_MPX:
    case ZYDIS_CATEGORY_PADLOCK:
    case ZYDIS_CATEGORY_PCONFIG:
    case ZYDIS_CATEGORY_PKU:
    case ZYDIS_CATEGORY_POP:
    case ZYDIS_CATEGORY_PUSH:
    case ZYDIS_CATEGORY_RDPRU:
    case ZYDIS_CATEGORY_RDRAND:
    case ZYDIS_CATEGORY_RDSEED:
    case ZYDIS_CATEGORY_RDWRFSGS:
    case ZYDIS_CATEGORY_RET:
    case ZYDIS_CATEGORY_SEGOP:
    case ZYDIS_CATEGORY_SGX:
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_SYSRET:
    case ZYDIS_CATEGORY_SYSTEM:
    case ZYDIS_CATEGORY_UINTR:
    case ZYDIS_CATEGORY_UNCOND_BR:
    case ZYDIS_CATEGORY_VTX:
    case ZYDIS_CATEGORY_WAITPKG:
    case ZYDIS_CATEGORY_XSAVE:
    case ZYDIS_CATEGORY_XSAVEOPT:
        return OP_UNSUPPORTED;
    default:
        return classify_ordinary(out, decoded);
    }
}

static Operation classify(Instruction *out, const Decoded *decoded)
{
    const ZydisDecodedOperand *operands = decoded->operands;
    switch (decoded->is.mnemonic) {
    case ZYDIS_MNEMONIC_ENDBR64:
    case ZYDIS_MNEMONIC_RDSSPQ:

    case ZYDIS_MNEMONIC_CLFLUSH:
    case ZYDIS_MNEMONIC_LFENCE:
    case ZYDIS_MNEMONIC_MFENCE:
    case ZYDIS_MNEMONIC_SFENCE:
        return OP_NOTHING;
    case ZYDIS_MNEMONIC_PAUSE:
        /* With a REX prefix, some CPUs exchange r8 and rax instead. */
        return out->rex ? OP_UNSUPPORTED : OP_NOTHING;
    case ZYDIS_MNEMONIC_LEA:
        if (!is_instruction_pointer(operands[1].mem.base))
            return OP_PLAIN;
        note_memory(out, decoded, &operands[1]);
        out->reg = (uint8_t)gpr_of(operands[0].reg.value);
        out->constant =
            (uint64_t)out->memory.displacement & (operands[0].size == 64 ? UINT64_MAX : UINT32_MAX);
        return operands[0].size == 16 || out->memory.narrow ? OP_UNSUPPORTED : OP_CONSTANT;
    case ZYDIS_MNEMONIC_PUSH:
        return with_operand(out, decoded, OP_PUSH);
    case ZYDIS_MNEMONIC_POP:
        return with_operand(out, decoded, OP_POP);
    case ZYDIS_MNEMONIC_JMP:
        return with_operand(out, decoded, OP_JUMP);
    case ZYDIS_MNEMONIC_CALL:
        return with_operand(out, decoded, OP_CALL);
    case ZYDIS_MNEMONIC_RET:
        out->constant = decoded->is.operand_count_visible ? operands[0].imm.value.u : 0;
        return decoded->is.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ? OP_UNSUPPORTED : OP_RETURN;
    case ZYDIS_MNEMONIC_LEAVE:
        return decoded->is.operand_width == 64 ? OP_LEAVE : OP_UNSUPPORTED;
    case ZYDIS_MNEMONIC_PUSHFQ:
        return OP_PUSH_FLAGS;
    case ZYDIS_MNEMONIC_POPFQ:
        return OP_POP_FLAGS;
    case ZYDIS_MNEMONIC_RDTSC:
    case ZYDIS_MNEMONIC_RDTSCP:
        out->unrepeatable = true;
        return OP_READ_CLOCK;
    case ZYDIS_MNEMONIC_CPUID:
    case ZYDIS_MNEMONIC_RDPID:
        out->unrepeatable = true;
        return OP_PLAIN;
    case ZYDIS_MNEMONIC_XGETBV:
        return OP_PLAIN;
    case ZYDIS_MNEMONIC_SYSCALL:
        return OP_SYSTEM_CALL;
    case ZYDIS_MNEMONIC_BT:
    case ZYDIS_MNEMONIC_BTC:
    case ZYDIS_MNEMONIC_BTR:
    case ZYDIS_MNEMONIC_BTS:
        /* A bit number in a register reaches beyond the operand. */
        if (operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY && operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER)
            return OP_UNSUPPORTED;
        return classify_ordinary(out, decoded);
    default:
        return classify_by_category(out, decoded);
    }
}

void instruction_decode(Instruction *instruction, uint64_t address, const uint8_t *bytes, size_t available)
{
    *instruction = (Instruction){.address = address, .operation = OP_UNSUPPORTED};
    ZydisDecoder decoder;
    Decoded decoded;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, available, &decoded.is, decoded.operands)))
        return;
    instruction->length = decoded.is.length;
    memcpy(instruction->bytes, bytes, decoded.is.length);
    const ZydisInstructionEncoding encoding = decoded.is.encoding;
    if (encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY && encoding != ZYDIS_INSTRUCTION_ENCODING_VEX &&
        encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX)
        return;
    note_layout(instruction, &decoded.is);
    instruction->operation = classify(instruction, &decoded);
    if (instruction->operation != OP_NOTHING) {
        note_registers(instruction, &decoded);
        note_flags(instruction, &decoded);
    }
}
