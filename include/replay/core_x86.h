/* What translated code shares with the C code around it. All of it lies below 2 GiB, so that instructions
 * can name it without a register. */
#pragma once

#include <stdalign.h>

#include "replay/emit_x86.h"
#include "replay/runner.h"

enum {
    PAGE_SLOT_COUNT = 1 << 16,
    JUMP_SLOT_COUNT = 1 << 14,
    TRACE_WORDS = 1 << 14,
    /* Only backward and indirect jumps check for room. Code that runs further without one ends the window
     * at the inaccessible page that follows. */
    TRACE_SPARE_WORDS = 1 << 16,
};

/* Found by the page's number. An access is inside the page if address - readable is small enough, which
 * one comparison tells. */
typedef struct {
    alignas(32) uint64_t readable;
    uint64_t writable;
    uint8_t *copy;
} PageSlot;

typedef struct {
    uint64_t address;
    const uint8_t *code;
} JumpSlot;

/* The registers that a block does not use, and that translation borrows. */
typedef enum {
    BORROWED_TRACE,
    BORROWED_ADDRESS,
    BORROWED_SPARE,
    BORROWED_COUNT,
} Borrowed;

typedef struct Translation {
    Block block;
    const uint8_t *original;        /* the bytes that were translated */
    const Instruction *instruction; /* of an emulated block */
    uint8_t *entry;                 /* starts with room for a jump elsewhere */
    const uint8_t *recheck;         /* where to send it for that, if its code may change */
    uint16_t registers_used, registers_written;
    uint8_t borrowed[BORROWED_COUNT]; /* Gpr */
    bool unrepeatable;
} Translation;

typedef enum {
    EXIT_ACCESS, /* to a page that has no slot, or across two */
    EXIT_TRACE_FULL,
    EXIT_LINK,     /* a jump to code that was not translated yet */
    EXIT_INDIRECT, /* to an address that has no slot */
    EXIT_RECHECK,
    EXIT_EMULATE,
    EXIT_PROBE,
    EXIT_FAULT,
} ExitKind;

/* Why translated code returns to C at some place. */
typedef struct {
    Translation *translation;
    uint8_t *resume; /* for a link, the end of the jump */
    union {
        uint64_t target;
        uint32_t probe;
        struct {
            uint16_t word, bytes;
            bool writes;
        } access;
    };
    ExitKind kind;
} Exit;

typedef struct {
    alignas(64) uint8_t vector[VECTOR_STATE_BYTES];
    uint64_t registers[GPR_COUNT];
    uint64_t flags;
    uint64_t segments[SEGMENT_COUNT];
    uint64_t *trace_next, *trace_limit;
    uint64_t lent[BORROWED_COUNT]; /* the thread's values of the borrowed registers */
    uint64_t saved_rax, saved_flags, value, target;
    const uint8_t *jump;
    const Exit *exit;
    uint64_t host_stack;
    uint32_t host_mxcsr;
    const uint8_t *leave, *jump_missed;
    uint64_t probes[MOST_PROBES][GPR_COUNT];
    JumpSlot jumps[JUMP_SLOT_COUNT];
    PageSlot pages[PAGE_SLOT_COUNT];
    alignas(PAGE_BYTES) uint64_t trace[TRACE_WORDS + TRACE_SPARE_WORDS];
    uint8_t guard[PAGE_BYTES];
} Core;

/* Where translations go: the usual path in one area, exits and data in another. */
typedef struct {
    CodeArea hot, cold;
} CodeSpace;

static inline Register register_of(Gpr gpr)
{
    static const Register low[] = {REGISTER_AX, REGISTER_CX, REGISTER_DX, REGISTER_BX,
                                   REGISTER_SP, REGISTER_BP, REGISTER_SI, REGISTER_DI};
    return gpr < R8 ? low[gpr] : (Register)gpr;
}
