/* The outline of machine code: lengths, jumps and vector widths, without text and many times faster than a
 * full decoding. Each distinct opcode is decoded once, and then recognised by its bytes. */
#pragma once

#include "symbols/disassembly.h"

/* The widest vectors that an instruction computes on. Arithmetic on a single lane is scalar. */
typedef enum {
    VECTORS_NONE,
    VECTORS_SSE,
    VECTORS_AVX,
    VECTORS_AVX2,
    VECTORS_AVX512,
} VectorSet;

const char *vector_set_name(VectorSet vectors);

typedef struct {
    uint8_t length;
    uint8_t flow;          /* InstructionFlow */
    uint8_t vectors;       /* VectorSet */
    uint8_t distance_size; /* of the signed distance to a direct target, which ends the instruction; or 0 */
    bool padding;
} Outline;

typedef struct FlowDecoder FlowDecoder;

FlowDecoder *flow_decoder_new(void);
void flow_decoder_free(FlowDecoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FlowDecoder, flow_decoder_free)

/* The first instruction of `length` bytes, at least one. */
Outline flow_decode(FlowDecoder *decoder, const uint8_t *code, size_t length);
/* From the end of the instruction. */
int32_t flow_distance(Outline outline, const uint8_t *code);

/* The slow way. `opcode_length` says how many of the bytes decide the result, or is 0 if there is none. */
Outline outline_instruction(const uint8_t *code, size_t length, size_t *opcode_length);
