/* How HotSpot lays out its frames. */
#include <string.h>

#include "collect/jvm.h"

enum {
    WORD = sizeof(uint64_t)
};

#define POLL_ON_RETURN "\x49\x3b\xa7" /* cmp rsp, [r15 + OFFSET] */
#define JUMP_IF_ABOVE "\x0f\x87"

static bool code_is(const CodePiece *piece, uint64_t address, const char *bytes)
{
    size_t size;
    const char *code = g_bytes_get_data(piece->code, &size);
    const uint64_t offset = address - piece->start;
    return offset < size && strlen(bytes) <= size - offset &&
           memcmp(code + offset, bytes, strlen(bytes)) == 0;
}

/* Prologues are `push rbp; sub rsp, N` or `sub rsp, N; mov [rsp + M], rbp`. Epilogues are `add rsp, N;
 * pop rbp`, a poll for a safepoint, and `ret`. */
static uint32_t frame_bytes_at(const CodePiece *piece, uint64_t address)
{
    if (address < piece->prologue_end) {
        for (uint64_t at = piece->entry; at < address; at++)
            if (code_is(piece, at, "\x48\x83\xec") || code_is(piece, at, "\x48\x81\xec"))
                return piece->frame_bytes;
        return address > piece->entry && code_is(piece, address - 1, "\x55") ? 2 * WORD : WORD;
    }
    if (code_is(piece, address, "\x5d"))
        return 2 * WORD;
    if (code_is(piece, address, "\xc3") || code_is(piece, address, POLL_ON_RETURN) ||
        (code_is(piece, address, JUMP_IF_ABOVE) && code_is(piece, address - 7, POLL_ON_RETURN)))
        return WORD;
    return piece->frame_bytes;
}

UnwindRule jvm_frame_rule(const CodePiece *piece, uint64_t address, bool innermost)
{
    if (piece->kind == PIECE_FIXED_FRAME)
        return unwind_fixed_frame_rule(
            (int32_t)(innermost ? frame_bytes_at(piece, address) : piece->frame_bytes));
    /* The interpreter extends its caller's frame, and keeps the stack pointer from before. */
    return (UnwindRule){RULE_CALL,
                        3,
                        {{WORD, REGISTER_BP, REGISTER_IP, true},
                         {-WORD, REGISTER_BP, REGISTER_SP, true},
                         {0, REGISTER_BP, REGISTER_BP, true}}};
}
