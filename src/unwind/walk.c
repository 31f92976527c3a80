#include "unwind/walk.h"

enum {
    WORD = sizeof(uint64_t),
    RED_ZONE = 128,
};

const UnwindRule unwind_frame_pointer_rule = {
    RULE_CALL,
    3,
    {{WORD, REGISTER_BP, REGISTER_IP, true},
     {2 * WORD, REGISTER_BP, REGISTER_SP, false},
     {0, REGISTER_BP, REGISTER_BP, true}},
};

UnwindRule unwind_fixed_frame_rule(int32_t frame_bytes)
{
    return (UnwindRule){RULE_CALL,
                        frame_bytes > WORD ? 3 : 2,
                        {{frame_bytes - WORD, REGISTER_SP, REGISTER_IP, true},
                         {frame_bytes, REGISTER_SP, REGISTER_SP, false},
                         {frame_bytes - 2 * WORD, REGISTER_SP, REGISTER_BP, true}}};
}

static inline bool apply(const UnwindRule *rule, Walk *walk, const StackCopy *copy, Registers *caller)
{
    const uint64_t *own = walk->registers.value;
    uint64_t results[RULE_MOST_STEPS];
    *caller = walk->registers;
    for (unsigned i = 0; i < rule->step_count; i++) {
        const RuleStep *step = &rule->steps[i];
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): a base is always an earlier step
        const uint64_t address =
            (step->base < RULE_RESULTS ? own[step->base] : results[step->base - RULE_RESULTS]) +
            (uint64_t)step->offset;
        results[i] = address;
        if (step->load) {
            /* In an epilogue, the tables still list registers that have been popped. */
            if (own[REGISTER_SP] - address - 1 < RED_ZONE && step->target < REGISTER_IP &&
                step->target != REGISTER_SP) {
                results[i] = own[step->target];
            } else if (!stack_copy_read(copy, address, &results[i])) {
                walk->wanted = address;
                return false;
            }
        }
        if (step->target < REGISTER_COUNT)
            caller->value[step->target] = results[i];
    }
    return true;
}

/* Without a rule: a stub or a leaf has its return address on top, and other code may keep a frame pointer. */
static const UnwindRule *guess_rule(const Walk *walk, const UnwindSpace *space, const StackCopy *copy,
                                    UnwindRule *room)
{
    const uint64_t sp = walk->registers.value[REGISTER_SP], bp = walk->registers.value[REGISTER_BP];
    uint64_t word;
    if (walk->innermost && stack_copy_read(copy, sp, &word) && space->is_return_address(space->owner, word)) {
        *room = unwind_fixed_frame_rule(WORD);
        return room;
    }
    if (bp < sp || bp % WORD != 0)
        return NULL;
    if (!stack_copy_read(copy, bp + WORD, &word) || space->is_return_address(space->owner, word))
        return &unwind_frame_pointer_rule;
    return NULL;
}

WalkEnd unwind_walk(Walk *walk, const UnwindSpace *space, const StackCopy *copy, GArray *frames)
{
    const guint first = frames->len;
    for (const uint64_t *own = walk->registers.value; frames->len < WALK_MOST_FRAMES;) {
        const UnwindFrame frame = {own[REGISTER_IP] - !walk->innermost, own[REGISTER_SP], own[REGISTER_BP],
                                   walk->innermost};
        const UnwindRule *rule = space->rule_at(space->owner, frame.address, walk->innermost);
        if (rule || frames->len == first)
            g_array_append_val(frames, frame);
        UnwindRule guessed;
        if (rule && rule->kind == RULE_NONE)
            rule = guess_rule(walk, space, copy, &guessed);
        if (!rule)
            return WALK_LOST;
        if (rule->kind == RULE_ROOT)
            return WALK_ROOT;
        Registers caller;
        if (!apply(rule, walk, copy, &caller))
            return WALK_CUT;
        /* A handler may run on a stack of its own, and vfork() keeps its return address in a register. */
        if (rule->kind == RULE_CALL && caller.value[REGISTER_SP] < frame.sp + !walk->innermost)
            return WALK_LOST;
        walk->registers = caller;
        walk->innermost = rule->kind == RULE_SIGNAL;
    }
    return WALK_LOST;
}
