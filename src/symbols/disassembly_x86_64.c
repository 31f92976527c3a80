#include "symbols/disassembly.h"

#include <Zydis/Zydis.h>
#include <string.h>

#include "symbols/flow.h"

static ZydisDecoder new_decoder(void)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return decoder;
}

static InstructionFlow flow_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return FLOW_CALL;
    case ZYDIS_CATEGORY_COND_BR:
        return FLOW_BRANCH;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return FLOW_JUMP;
    case ZYDIS_CATEGORY_RET:
        return FLOW_END;
    default:
        return decoded->mnemonic == ZYDIS_MNEMONIC_UD2 || decoded->mnemonic == ZYDIS_MNEMONIC_HLT ? FLOW_END
                                                                                                  : FLOW_NEXT;
    }
}

/* Scalar code too copies, clears and masks whole vector registers. */
static bool is_scalar_housekeeping(const ZydisDecodedInstruction *decoded,
                                   const ZydisDecodedOperand *operands)
{
    const size_t count = decoded->operand_count_visible;
    const bool between_registers = count >= 2 && operands[count - 1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                                   operands[count - 2].type == ZYDIS_OPERAND_TYPE_REGISTER;
    return decoded->meta.category == ZYDIS_CATEGORY_LOGICAL_FP ||
           (between_registers && (decoded->meta.category == ZYDIS_CATEGORY_DATAXFER ||
                                  operands[count - 1].reg.value == operands[count - 2].reg.value));
}

static VectorSet vectors_of(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands)
{
    unsigned widest = 0;
    for (size_t i = 0; i < decoded->operand_count_visible; i++)
        if (operands[i].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
            widest = MAX(widest, operands[i].size);
    const char *mnemonic = ZydisMnemonicGetString(decoded->mnemonic);
    const bool packed_integers = g_str_has_prefix(mnemonic + (*mnemonic == 'v'), "p");
    const bool single_lane =
        !packed_integers &&
        (g_str_has_suffix(mnemonic, "ss") || g_str_has_suffix(mnemonic, "sd") || strstr(mnemonic, "cvts"));
    if (widest < 128 || single_lane || g_str_has_suffix(mnemonic, "movq") ||
        g_str_has_suffix(mnemonic, "movd") || is_scalar_housekeeping(decoded, operands))
        return VECTORS_NONE;
    switch (decoded->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_EVEX:
        return VECTORS_AVX512;
    case ZYDIS_INSTRUCTION_ENCODING_VEX:
        return decoded->meta.isa_ext == ZYDIS_ISA_EXT_AVX ? VECTORS_AVX : VECTORS_AVX2;
    default:
        return VECTORS_SSE;
    }
}

Outline outline_instruction(const uint8_t *code, size_t length, size_t *opcode_length)
{
    const ZydisDecoder decoder = new_decoder();
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    *opcode_length = 0;
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, length, &decoded, operands)))
        return (Outline){.length = 1, .flow = FLOW_END};
    if (decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_3DNOW)
        *opcode_length = decoded.raw.disp.size     ? decoded.raw.disp.offset
                         : decoded.raw.imm[0].size ? decoded.raw.imm[0].offset
                                                   : decoded.length;
    return (Outline){
        .length = decoded.length,
        .flow = (uint8_t)flow_of(&decoded),
        .vectors = (uint8_t)vectors_of(&decoded, operands),
        .distance_size = decoded.raw.imm[0].is_relative ? decoded.raw.imm[0].size / 8 : 0,
        .padding = decoded.mnemonic == ZYDIS_MNEMONIC_NOP || decoded.mnemonic == ZYDIS_MNEMONIC_INT3,
    };
}

GArray *disassemble(const void *code, size_t length, uint64_t address)
{
    const ZydisDecoder decoder = new_decoder();
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED);
    GArray *instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));
    for (size_t at = 0; at < length;) {
        Instruction instruction = {.address = address + at, .length = 1, .flow = FLOW_END, .text = "(bad)"};
        ZydisDecodedInstruction decoded;
        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
        if (ZYAN_SUCCESS(
                ZydisDecoderDecodeFull(&decoder, (const char *)code + at, length - at, &decoded, operands))) {
            instruction.length = decoded.length;
            instruction.flow = flow_of(&decoded);
            if (decoded.raw.imm[0].is_relative)
                instruction.target = instruction.address + decoded.length + decoded.raw.imm[0].value.u;
            ZydisFormatterFormatInstruction(&formatter, &decoded, operands, decoded.operand_count_visible,
                                            instruction.text, sizeof instruction.text, instruction.address,
                                            NULL);
        }
        g_array_append_val(instructions, instruction);
        at += instruction.length;
    }
    return instructions;
}

bool ends_with_call(const uint8_t code[LONGEST_CALL])
{
    const ZydisDecoder decoder = new_decoder();
    for (size_t length = 2; length <= LONGEST_CALL; length++) {
        const uint8_t *start = code + LONGEST_CALL - length;
        ZydisDecodedInstruction decoded;
        if ((*start == 0xe8 || *start == 0xff) &&
            ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, start, length, &decoded)) &&
            decoded.length == length && decoded.meta.category == ZYDIS_CATEGORY_CALL)
            return true;
    }
    return false;
}
