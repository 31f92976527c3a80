#include "symbols/flow.h"

#include <string.h>

enum {
    MOST_NODES = 1 << 14,
    FIRST_OUTLINE = MOST_NODES,
};

/* For each next byte: 0, another node, or FIRST_OUTLINE plus the position of an outline. */
typedef struct {
    uint16_t next[256];
} Node;

struct FlowDecoder {
    GArray *nodes, *outlines;
};

FlowDecoder *flow_decoder_new(void)
{
    FlowDecoder *decoder = g_new(FlowDecoder, 1);
    decoder->nodes = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Node)), 1);
    decoder->outlines = g_array_new(FALSE, FALSE, sizeof(Outline));
    return decoder;
}

void flow_decoder_free(FlowDecoder *decoder)
{
    g_array_unref(decoder->nodes);
    g_array_unref(decoder->outlines);
    g_free(decoder);
}

static uint16_t *next_of(const FlowDecoder *decoder, unsigned node, uint8_t byte)
{
    return &g_array_index(decoder->nodes, Node, node).next[byte];
}

static void remember(FlowDecoder *decoder, const uint8_t *opcode, size_t length, Outline outline)
{
    if (length == 0 || decoder->nodes->len + length > MOST_NODES)
        return;
    unsigned node = 0;
    for (size_t i = 0; i + 1 < length && node < FIRST_OUTLINE; i++) {
        if (!*next_of(decoder, node, opcode[i])) {
            *next_of(decoder, node, opcode[i]) = (uint16_t)decoder->nodes->len;
            g_array_set_size(decoder->nodes, decoder->nodes->len + 1);
        }
        node = *next_of(decoder, node, opcode[i]);
    }
    guint known = 0;
    while (known < decoder->outlines->len &&
           memcmp(&g_array_index(decoder->outlines, Outline, known), &outline, sizeof outline) != 0)
        known++;
    if (known == decoder->outlines->len)
        g_array_append_val(decoder->outlines, outline);
    if (node < FIRST_OUTLINE)
        *next_of(decoder, node, opcode[length - 1]) = (uint16_t)(FIRST_OUTLINE + known);
}

Outline flow_decode(FlowDecoder *decoder, const uint8_t *code, size_t length)
{
    unsigned node = *next_of(decoder, 0, code[0]);
    for (size_t i = 1; node && node < FIRST_OUTLINE && i < length; i++)
        node = *next_of(decoder, node, code[i]);
    if (node >= FIRST_OUTLINE &&
        g_array_index(decoder->outlines, Outline, node - FIRST_OUTLINE).length <= length)
        return g_array_index(decoder->outlines, Outline, node - FIRST_OUTLINE);
    size_t opcode_length;
    const Outline outline = outline_instruction(code, length, &opcode_length);
    remember(decoder, code, opcode_length, outline);
    return outline;
}

int32_t flow_distance(Outline outline, const uint8_t *code)
{
    int32_t distance = 0;
    memcpy((char *)&distance + sizeof distance - outline.distance_size,
           code + outline.length - outline.distance_size, outline.distance_size);
    return outline.distance_size ? distance >> (sizeof distance - outline.distance_size) * 8 : 0;
}

const char *vector_set_name(VectorSet vectors)
{
    static const char *const names[] = {"scalar", "SSE", "AVX", "AVX2", "AVX-512"};
    return names[vectors];
}
