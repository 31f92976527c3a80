/* Registers and stack bytes to return addresses. It knows nothing of symbols. */
#pragma once

#include <glib.h>
#include <string.h>

#include "unwind/table.h"

typedef struct {
    uint64_t address; /* in a caller, the last byte of the call */
    uint64_t sp, bp;
    bool interrupted; /* as the innermost frame was, and one below a signal handler */
} UnwindFrame;

/* The address space that a stack belongs to. */
typedef struct {
    void *owner;
    /* NULL if no code is there. `innermost`: the code was interrupted at this address, and made no call. */
    const UnwindRule *(*rule_at)(void *owner, uint64_t address, bool innermost);
    /* Whether a call could have pushed this word. Asked only where there is no rule. */
    bool (*is_return_address)(void *owner, uint64_t address);

} UnwindSpace;

typedef struct {
    const uint8_t *bytes;
    size_t size;
    uint64_t address;
    /* Stack beyond the copy. May be NULL. */
    bool (*read_more)(void *reader, uint64_t address, uint64_t *word);
    void *reader;
} StackCopy;

static inline bool stack_copy_read(const StackCopy *copy, uint64_t address, uint64_t *word)
{
    const uint64_t offset = address - copy->address;
    if (offset < copy->size && copy->size - offset >= sizeof *word) {
        memcpy(word, copy->bytes + offset, sizeof *word);
        return true;
    }
    return copy->read_more && copy->read_more(copy->reader, address, word);
}

typedef enum {
    WALK_ROOT,
    WALK_CUT,  /* the next frame lies in memory that could not be read */
    WALK_LOST, /* the code or the stack makes no sense from here on */
} WalkEnd;

/* Where a walk stands. One that was cut can go on with more memory. */
typedef struct {
    Registers registers;
    bool innermost;
    uint64_t wanted; /* the address that could not be read */
} Walk;

enum {
    WALK_MOST_FRAMES = 16384
};

/* Appends UnwindFrames from the present one outwards. */
WalkEnd unwind_walk(Walk *walk, const UnwindSpace *space, const StackCopy *copy, GArray *frames);

/* Rules for code without tables: */
extern const UnwindRule unwind_frame_pointer_rule;
/* With `frame_bytes` between the stack pointer and the caller's, the last two words being the caller's
 * frame pointer and the return address. A frame of one word has only the latter. */
UnwindRule unwind_fixed_frame_rule(int32_t frame_bytes);
