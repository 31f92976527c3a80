/* Runs a thread's future on a mirror of its memory, and traces it. Its instructions run natively, but each
 * access is redirected into the mirror and each jump into other translated code, so they reach nothing else.
 */
#pragma once

#include <sys/user.h>

#include "base/registers.h"
#include "replay/input.h"
#include "replay/mirror.h"

enum {
    VECTOR_STATE_BYTES = 2688, /* an XSAVE area up to the last AVX-512 register */
    MOST_BLOCK_INSTRUCTIONS = 24,
    MOST_BLOCK_ACCESSES = 24,
    MOST_PROBES = 16,
    CODE_SEGMENT_64 = 0x33, /* any other is that of a 32-bit program */
};

/* As ptrace gives it. */
typedef struct {
    struct user_regs_struct general;
    uint8_t vector[VECTOR_STATE_BYTES];
} ThreadState;

Registers thread_state_registers(const struct user_regs_struct *general);

typedef enum {
    BLOCK_PLAIN,
    BLOCK_CALL,   /* its last access stores the return address */
    BLOCK_RETURN, /* its last access loads it */
    BLOCK_EMULATED,
} BlockKind;

/* Instructions that run one after the other. A trace is a sequence of 64-bit words: a pointer to a Block,
 * then the address of each of its accesses. An emulated block has an EmulatedHead after the pointer. */
typedef struct {
    uint64_t address;
    uint8_t bytes;
    uint8_t instruction_count, access_count;
    uint8_t kind; /* BlockKind */
    struct {
        uint8_t offset; /* of the instruction */
        uint8_t last_byte;
    } accesses[MOST_BLOCK_ACCESSES];
    uint8_t instruction_offsets[MOST_BLOCK_INSTRUCTIONS];
} Block;

typedef struct {
    uint32_t access_count;
    uint32_t finished; /* a repeated instruction takes many turns, and counts once */
} EmulatedHead;

/* The words that follow a block's pointer in a trace. */
static inline size_t block_words(const Block *block, const uint64_t *following)
{
    EmulatedHead head;
    if (block->kind != BLOCK_EMULATED)
        return block->access_count;
    __builtin_memcpy(&head, following, sizeof head);
    return 1 + head.access_count;
}

typedef enum {
    END_ASKED,
    END_OUT_OF_MEMORY, /* at a page that the mirror does not have */
    END_SYSTEM_CALL,
    END_UNSUPPORTED,
} RunEnd;

/* A state to look out for. */
typedef struct {
    Registers registers;
    bool exact; /* false: registers that the code nearby does not use may differ */
} Probe;

/* A system call leaves the flags in r11, and a replay keeps its flags right only where they matter. */
static inline bool may_hold_saved_flags(const Registers *registers, Register reg)
{
    const uint64_t changing_flags = 0xcd5, constant_flags = 0x202;
    return reg == REGISTER_R11 && (registers->value[reg] & ~changing_flags) == constant_flags;
}

typedef struct {
    /* Whole blocks of the trace, in order. False ends the run. */
    bool (*trace)(void *listener, const uint64_t *words, size_t count);
    /* The thread may be in a probe's state, `position` words into the trace. False: stop looking for it. */
    bool (*meet)(void *listener, size_t probe, const Registers *registers, uint64_t position);
    void *listener;
    const Probe *probes;
    size_t probe_count;
    uint64_t deadline_ns; /* 0 for none */
    uint64_t most_words;  /* to gather before handing them over; 0 for many */
} RunPlan;

typedef struct {
    RunEnd end;
    uint64_t words;
    uint64_t running_ns; /* without fetching and translating; measured if the plan has a deadline */
    uint64_t guessed_calls;
    bool unrepeatable; /* it read a clock or the like, so the real thread will differ in places */
} RunResult;

typedef struct Runner Runner;

/* One per process, since it takes over the signals that faults raise. NULL if memory is refused. */
Runner *runner_new(Mirror *mirror);
void runner_free(Runner *runner);

/* Between windows: has generated code checked again, or with `forget` drops all translations. */
void runner_prepare(Runner *runner, bool forget);
/* Whether runs go on past system calls whose result is easy to guess, which with an `input` includes its
 * reads. No call is ever made. */
void runner_guess_calls(Runner *runner, bool guesses, const Input *input);
/* Before a pause: gets memory ready for new translations. */
void runner_make_room(Runner *runner);

RunResult runner_run(Runner *runner, const ThreadState *start, const RunPlan *plan);

/* Where a run stands: while it hands over its trace, or once it has ended at a system call. */
Registers runner_registers(const Runner *runner);
