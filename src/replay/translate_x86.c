/* A block borrows three registers that it does not use, and runs as:
 *
 *     lend the registers; check for room in the trace; write the block's name there
 *     for each instruction:  write its address there; look up its page; run it on the copy
 *     give the registers back; jump to the next block
 *
 * The flags are saved around the added code only where they matter. They never do across a call, a return or
 * an indirect jump, as in every calling convention. */
#include "replay/translate_x86.h"

#include <glib.h>

enum {
    MOST_CODE_PER_BLOCK = 16 << 10,
    LOW_REGISTERS = 0xff,
    /* lahf and sahf need rax. */
    NEVER_BORROWED = 1 << RAX | 1 << RSP,
    /* x87, SSE, AVX and AVX-512; not the protection keys, which are the helper's own. */
    VECTOR_COMPONENTS = 0xe7,
};

typedef struct {
    Core *core;
    CodeArea *hot, *cold;
    Translation *translation;
    Gpr trace, address, spare;
    Instruction instructions[MOST_BLOCK_INSTRUCTIONS];
    bool flags_matter[MOST_BLOCK_INSTRUCTIONS]; /* before each instruction */
    unsigned count;
    unsigned current, accesses; /* how far it has come */
} Translator;

static const Gpr callee_saved[] = {RBX, RBP, R8 + 4, R8 + 5, R8 + 6, R8 + 7};

static void emit_vector_state(Core *core, CodeArea *area, unsigned operation)
{
    emit_constant(area, RAX, VECTOR_COMPONENTS);
    emit_constant(area, RDX, 0);
    emit_with_memory(area, X86_GROUP_STATE, operation, at_pointer(core->vector));
}

void (*translate_gateway(Core *core, CodeArea *area))(void)
{
    const uint8_t *enter = area->next;
    for (size_t i = 0; i < G_N_ELEMENTS(callee_saved); i++)
        emit_with_register(area, X86_GROUP_FF, X86_PUSH_MEMORY, callee_saved[i]);
    emit_with_memory(area, X86_STORE, RSP, at_pointer(&core->host_stack));
    emit_vector_state(core, area, X86_XRSTOR);
    emit_with_memory(area, X86_GROUP_FF, X86_PUSH_MEMORY, at_pointer(&core->flags));
    EMIT(area, 0x9d); /* popf */
    for (Gpr reg = 0; reg < GPR_COUNT; reg++)
        emit_with_memory(area, X86_LOAD, reg, at_pointer(&core->registers[reg]));
    emit_with_memory(area, X86_GROUP_FF, X86_JMP_INDIRECT, at_pointer(&core->jump));

    core->leave = area->next;
    for (Gpr reg = 0; reg < GPR_COUNT; reg++)
        emit_with_memory(area, X86_STORE, reg, at_pointer(&core->registers[reg]));
    emit_with_memory(area, X86_LOAD, RSP, at_pointer(&core->host_stack));
    EMIT(area, 0x9c, 0x58, 0xfc); /* pushf; pop rax; cld */
    emit_with_memory(area, X86_STORE, RAX, at_pointer(&core->flags));
    emit_vector_state(core, area, X86_XSAVE);
    core->host_mxcsr = __builtin_ia32_stmxcsr();
    emit_with_memory(area, X86_GROUP_STATE, X86_LDMXCSR, at_pointer(&core->host_mxcsr));
    if (__builtin_cpu_supports("avx"))
        EMIT(area, 0xc5, 0xf8, 0x77); /* vzeroupper, or the C code's SSE instructions crawl */
    for (size_t i = G_N_ELEMENTS(callee_saved); i-- > 0;)
        emit_with_register(area, X86_POP_MEMORY, 0, callee_saved[i]);
    EMIT(area, 0xc3); /* ret */

    core->jump_missed = translate_exit(core, area, &(Exit){.kind = EXIT_INDIRECT});
    return (void (*)(void))enter;
}

uint8_t *translate_exit(const Core *core, CodeArea *area, const Exit *exit)
{
    const Exit *stored = emit_data(area, exit, sizeof *exit);
    uint8_t *code = area->next;
    emit_with_memory(area, X86_STORE_IMM32, 0, at_pointer(&core->exit));
    emit_32(area, (uint32_t)(uintptr_t)stored);
    emit_jump(area, ALWAYS, core->leave);
    return code;
}

void translation_divert(Translation *translation, const uint8_t *target)
{
    CodeArea entry = {.next = translation->entry};
    if (target)
        emit_jump(&entry, ALWAYS, target);
    else
        EMIT(&entry, 0x0f, 0x1f, 0x44, 0x00, 0x00); /* nop */
}

/* Aims a jump at an exit that resumes at the present place, unless it says otherwise. */
static void exit_from(Translator *translator, uint8_t *jump_end, Exit exit)
{
    exit.translation = translator->translation;
    exit.resume = exit.resume ? exit.resume : translator->hot->next;
    aim_jump(jump_end, translate_exit(translator->core, translator->cold, &exit));
}

static void save_flags(Translator *translator)
{
    if (!translator->flags_matter[translator->current])
        return;
    emit_with_memory(translator->hot, X86_STORE, RAX, at_pointer(&translator->core->saved_rax));
    EMIT(translator->hot, 0x9f, 0x0f, 0x90, 0xc0); /* lahf; seto al */
}

static void restore_flags(Translator *translator)
{
    if (!translator->flags_matter[translator->current])
        return;
    EMIT(translator->hot, 0x04, 0x7f, 0x9e); /* add al, 127; sahf */
    emit_with_memory(translator->hot, X86_LOAD, RAX, at_pointer(&translator->core->saved_rax));
}

static void compute_address(Translator *translator, MemoryOperand memory)
{
    CodeArea *hot = translator->hot;
    if (memory.base == NO_GPR && memory.index == NO_GPR)
        emit_constant(hot, translator->address,
                      (uint64_t)memory.displacement & (memory.narrow ? UINT32_MAX : UINT64_MAX));
    else
        emit_with_memory(hot, X86_LEA, translator->address, memory);
    if (memory.segment == NO_SEGMENT)
        return;
    emit_with_memory(hot, X86_LOAD, translator->spare,
                     at_pointer(&translator->core->segments[memory.segment]));
    emit_with_memory(
        hot, X86_LEA, translator->address,
        (MemoryOperand){0, (uint8_t)translator->address, (uint8_t)translator->spare, 1, NO_SEGMENT, false});
}

/* Traces an access, and leaves the address of its copy in the address register. */
static MemoryOperand reach(Translator *translator, MemoryOperand memory, uint16_t bytes, bool writes)
{
    CodeArea *hot = translator->hot;
    const Gpr address = translator->address, slot = translator->spare;
    const PageSlot *first = translator->core->pages;
    Block *block = &translator->translation->block;
    block->accesses[translator->accesses].offset = block->instruction_offsets[translator->current];
    block->accesses[translator->accesses].last_byte = (uint8_t)(MIN(bytes, 64) - 1);
    const uint16_t word = (uint16_t)++translator->accesses;

    compute_address(translator, memory);
    emit_with_memory(hot, X86_STORE, address, at_offset(translator->trace, word * (int64_t)sizeof(uint64_t)));
    save_flags(translator);
    emit_with_register(hot, X86_LOAD, slot, address);
    emit_with_register(hot, X86_GROUP_SHIFT, X86_SHR, slot);
    EMIT(hot, (uint8_t)__builtin_ctz(PAGE_BYTES / sizeof(PageSlot)));
    emit_with_register(hot, X86_GROUP_IMM32, X86_AND_IMM, slot);
    emit_32(hot, (PAGE_SLOT_COUNT - 1) * sizeof(PageSlot));
    emit_with_memory(hot, X86_SUB, address,
                     at_offset(slot, (int64_t)(writes ? &first->writable : &first->readable)));
    emit_with_register(hot, X86_GROUP_IMM32, X86_CMP_IMM, address);
    emit_32(hot, PAGE_BYTES - bytes);
    uint8_t *outside = emit_jump(hot, IF_ABOVE, NULL);
    emit_with_memory(hot, X86_ADD, address, at_offset(slot, (int64_t)&first->copy));
    exit_from(translator, outside, (Exit){.kind = EXIT_ACCESS, .access = {word, bytes, writes}});
    restore_flags(translator);
    return at_offset(address, 0);
}

static MemoryOperand reach_word(Translator *translator, MemoryOperand memory, bool writes)
{
    return reach(translator, memory, sizeof(uint64_t), writes);
}

static void move_stack(Translator *translator, int64_t bytes)
{
    emit_with_memory(translator->hot, X86_LEA, RSP, at_offset(RSP, bytes));
}

/* Between two accesses, which both need the borrowed registers, a value waits in memory. */
static void copy_word(Translator *translator, MemoryOperand to, MemoryOperand from)
{
    emit_with_memory(translator->hot, X86_LOAD, translator->spare, from);
    emit_with_memory(translator->hot, X86_STORE, translator->spare, to);
}

static void push_constant(Translator *translator, uint64_t value)
{
    const MemoryOperand top = reach_word(translator, at_offset(RSP, -8), true);
    emit_constant(translator->hot, translator->spare, value);
    emit_with_memory(translator->hot, X86_STORE, translator->spare, top);
    move_stack(translator, -8);
}

static void translate_push(Translator *translator, const Instruction *instruction)
{
    const MemoryOperand value = at_pointer(&translator->core->value);
    if (instruction->place == IN_CONSTANT) {
        push_constant(translator, instruction->constant);
        return;
    }
    if (instruction->place == IN_MEMORY)
        copy_word(translator, value, reach_word(translator, instruction->memory, false));
    const MemoryOperand top = reach_word(translator, at_offset(RSP, -8), true);
    if (instruction->place == IN_MEMORY)
        copy_word(translator, top, value);
    else
        emit_with_memory(translator->hot, X86_STORE, instruction->reg, top);
    move_stack(translator, -8);
}

static void pop_into(Translator *translator, Gpr reg)
{
    const MemoryOperand top = reach_word(translator, at_offset(RSP, 0), false);
    move_stack(translator, 8);
    emit_with_memory(translator->hot, X86_LOAD, reg, top);
}

static void translate_pop(Translator *translator, const Instruction *instruction)
{
    const MemoryOperand value = at_pointer(&translator->core->value);
    pop_into(translator, instruction->place == IN_REGISTER ? instruction->reg : translator->spare);
    if (instruction->place == IN_REGISTER)
        return;
    emit_with_memory(translator->hot, X86_STORE, translator->spare, value);
    copy_word(translator, reach_word(translator, instruction->memory, true), value);
}

/* Leaves an indirect jump's or call's target in core->target. */
static void find_target(Translator *translator, const Instruction *instruction)
{
    const MemoryOperand target = at_pointer(&translator->core->target);
    if (instruction->place == IN_REGISTER)
        emit_with_memory(translator->hot, X86_STORE, instruction->reg, target);
    else if (instruction->place == IN_MEMORY)
        copy_word(translator, target, reach_word(translator, instruction->memory, false));
}

static void translate_instruction(Translator *translator, const Instruction *instruction)
{
    CodeArea *hot = translator->hot;
    switch (instruction->operation) {
    case OP_PLAIN:
        emit_bytes(hot, instruction->bytes, instruction->length);
        break;
    case OP_MEMORY:
        reach(translator, instruction->memory, instruction->access_bytes, instruction->writes_memory);
        emit_redirected(hot, instruction, translator->address);
        break;
    case OP_CONSTANT:
        emit_constant(hot, instruction->reg, instruction->constant);
        break;
    case OP_PUSH:
        translate_push(translator, instruction);
        break;
    case OP_POP:
        translate_pop(translator, instruction);
        break;
    case OP_LEAVE:
        emit_with_register(hot, X86_LOAD, RSP, RBP);
        pop_into(translator, RBP);
        break;
    case OP_JUMP:
        find_target(translator, instruction);
        break;
    case OP_CALL:
        find_target(translator, instruction);
        push_constant(translator, instruction->address + instruction->length);
        break;
    case OP_RETURN:
        pop_into(translator, translator->spare);
        emit_with_memory(hot, X86_STORE, translator->spare, at_pointer(&translator->core->target));
        if (instruction->constant)
            move_stack(translator, (int64_t)instruction->constant);
        break;
    default:
        break;
    }
}

static bool is_indirect(const Instruction *instruction)
{
    return instruction->operation == OP_RETURN ||
           ((instruction->operation == OP_JUMP || instruction->operation == OP_CALL) &&
            instruction->place != IN_CONSTANT);
}

static void look_up_target(Translator *translator)
{
    CodeArea *hot = translator->hot;
    Core *core = translator->core;
    const Gpr target = translator->address, slot = translator->spare;
    emit_with_memory(hot, X86_LOAD, target, at_pointer(&core->target));
    emit_with_register(hot, X86_LOAD, slot, target);
    emit_with_register(hot, X86_GROUP_IMM32, X86_AND_IMM, slot);
    emit_32(hot, JUMP_SLOT_COUNT - 1);
    emit_with_register(hot, X86_GROUP_SHIFT, X86_SHL, slot);
    EMIT(hot, (uint8_t)__builtin_ctz(sizeof(JumpSlot)));
    emit_with_memory(hot, X86_CMP, target, at_offset(slot, (int64_t)&core->jumps->address));
    emit_with_memory(hot, X86_LOAD, slot, at_offset(slot, (int64_t)&core->jumps->code));
    emit_with_memory(hot, X86_CMOVNE, slot, at_pointer(&core->jump_missed));
    emit_with_memory(hot, X86_STORE, slot, at_pointer(&core->jump));
}

static void link_to(Translator *translator, Condition condition, uint64_t target)
{
    uint8_t *jump_end = emit_jump(translator->hot, condition, NULL);
    exit_from(translator, jump_end, (Exit){.kind = EXIT_LINK, .target = target});
}

static void move_borrowed(Translator *translator, Opcode opcode)
{
    const Translation *translation = translator->translation;
    for (Borrowed role = 0; role < BORROWED_COUNT; role++)
        if (translation->borrowed[role] != NO_GPR)
            emit_with_memory(translator->hot, opcode, translation->borrowed[role],
                             at_pointer(&translator->core->lent[role]));
}

static void finish_block(Translator *translator, const uint8_t *loop)
{
    CodeArea *hot = translator->hot;
    const Instruction *last = &translator->instructions[translator->count - 1];
    const uint64_t following = last->address + last->length;
    const bool loops =
        last->operation == OP_BRANCH && last->constant == translator->translation->block.address;

    emit_with_memory(hot, X86_LEA, translator->trace,
                     at_offset(translator->trace, (translator->accesses + 1) * (int64_t)sizeof(uint64_t)));
    if (loops)
        emit_jump(hot, last->condition, loop);
    if (is_indirect(last))
        look_up_target(translator);
    emit_with_memory(hot, X86_STORE, translator->trace, at_pointer(&translator->core->trace_next));
    move_borrowed(translator, X86_LOAD);

    if (is_indirect(last)) {
        emit_with_memory(hot, X86_GROUP_FF, X86_JMP_INDIRECT, at_pointer(&translator->core->jump));
    } else if (last->operation == OP_COUNT_BRANCH) {
        if (last->memory.narrow)
            EMIT(hot, 0x67);
        EMIT(hot, (uint8_t)(0xe0 | last->condition), JUMP_BYTES);
        link_to(translator, ALWAYS, following);
        link_to(translator, ALWAYS, last->constant);
    } else if (last->operation == OP_JUMP || last->operation == OP_CALL) {
        link_to(translator, ALWAYS, last->constant);
    } else {
        if (last->operation == OP_BRANCH && !loops)
            link_to(translator, last->condition, last->constant);
        link_to(translator, ALWAYS, following);
    }
}

static void compare_registers(Translator *translator, uint32_t probe, unsigned registers,
                              GPtrArray *mismatches)
{
    for (Gpr reg = 0; reg < GPR_COUNT; reg++) {
        if (!(registers & 1U << reg))
            continue;
        emit_with_memory(translator->hot, X86_CMP, reg, at_pointer(&translator->core->probes[probe][reg]));
        g_ptr_array_add(mismatches, emit_jump(translator->hot, IF_NOT_EQUAL, NULL));
    }
}

/* The registers that the block changes are compared first, as they most likely differ. */
static void look_for_probe(Translator *translator, uint32_t probe, const Probe *wanted)
{
    CodeArea *hot = translator->hot;
    Core *core = translator->core;
    const Translation *translation = translator->translation;
    const bool flags_matter = translator->flags_matter[translator->current];
    save_flags(translator);
    if (flags_matter) {
        emit_with_memory(hot, X86_STORE, RAX, at_pointer(&core->saved_flags));
        emit_with_memory(hot, X86_LOAD, RAX, at_pointer(&core->saved_rax));
    }
    unsigned compared = wanted->exact ? UINT16_MAX : translation->registers_used | 1U << RSP;
    if (may_hold_saved_flags(&wanted->registers, REGISTER_R11))
        compared &= ~(1U << R11);
    for (Borrowed role = 0; role < BORROWED_COUNT; role++)
        compared &= ~(1U << translation->borrowed[role]);
    g_autoptr(GPtrArray) mismatches = g_ptr_array_new();
    compare_registers(translator, probe, compared & translation->registers_written, mismatches);
    compare_registers(translator, probe, compared & ~(unsigned)translation->registers_written, mismatches);
    exit_from(translator, emit_jump(hot, ALWAYS, NULL), (Exit){.kind = EXIT_PROBE, .probe = probe});
    for (guint i = 0; i < mismatches->len; i++)
        aim_jump(mismatches->pdata[i], hot->next);
    if (flags_matter)
        emit_with_memory(hot, X86_LOAD, RAX, at_pointer(&core->saved_flags));
    restore_flags(translator);
}

static void find_where_flags_matter(Translator *translator)
{
    const Instruction *last = &translator->instructions[translator->count - 1];
    unsigned live = is_indirect(last) || last->operation == OP_CALL ? 0 : ARITHMETIC_FLAGS;
    for (unsigned i = translator->count; i-- > 0;) {
        live = (live & ~(unsigned)translator->instructions[i].flags_replaced) |
               translator->instructions[i].flags_read;
        translator->flags_matter[i] = live != 0;
    }
}

static void emit_body(Translator *translator, const Probe *probes, size_t probe_count)
{
    CodeArea *hot = translator->hot;
    Core *core = translator->core;
    const Instruction *last = &translator->instructions[translator->count - 1];
    translator->trace = translator->translation->borrowed[BORROWED_TRACE];
    translator->address = translator->translation->borrowed[BORROWED_ADDRESS];
    translator->spare = translator->translation->borrowed[BORROWED_SPARE];
    find_where_flags_matter(translator);

    move_borrowed(translator, X86_STORE);
    emit_with_memory(hot, X86_LOAD, translator->trace, at_pointer(&core->trace_next));
    const uint8_t *loop = hot->next;
    if (is_indirect(last) || (instruction_ends_block(last) && last->constant <= last->address)) {
        save_flags(translator);
        emit_with_memory(hot, X86_CMP, translator->trace, at_pointer(&core->trace_limit));
        exit_from(translator, emit_jump(hot, IF_ABOVE_OR_EQUAL, NULL), (Exit){.kind = EXIT_TRACE_FULL});
        restore_flags(translator);
    }
    emit_with_memory(hot, X86_STORE_IMM32, 0, at_offset(translator->trace, 0));
    emit_32(hot, (uint32_t)(uintptr_t)&translator->translation->block);

    for (; translator->current < translator->count; translator->current++) {
        const Instruction *instruction = &translator->instructions[translator->current];
        for (uint32_t probe = 0; probe < probe_count; probe++)
            if (probes[probe].registers.value[REGISTER_IP] == instruction->address)
                look_for_probe(translator, probe, &probes[probe]);
        translate_instruction(translator, instruction);
    }
    finish_block(translator, loop);
}

static bool choose_borrowed(Translation *translation, unsigned used, bool low_address)
{
    unsigned unused = ~(used | NEVER_BORROWED) & UINT16_MAX;
    const unsigned for_address = low_address ? unused & LOW_REGISTERS : unused;
    if (__builtin_popcount(unused) < BORROWED_COUNT || !for_address)
        return false;
    translation->borrowed[BORROWED_ADDRESS] = (uint8_t)__builtin_ctz(for_address);
    unused &= ~(1U << translation->borrowed[BORROWED_ADDRESS]);
    translation->borrowed[BORROWED_TRACE] = (uint8_t)__builtin_ctz(unused);
    translation->borrowed[BORROWED_SPARE] = (uint8_t)__builtin_ctz(unused & (unused - 1));
    return true;
}

static unsigned count_accesses(const Instruction *instruction)
{
    switch (instruction->operation) {
    case OP_PUSH:
    case OP_POP:
    case OP_CALL:
        return instruction->place == IN_MEMORY ? 2 : 1;
    case OP_JUMP:
        return instruction->place == IN_MEMORY;
    default:
        return instruction->operation == OP_MEMORY || instruction->operation == OP_LEAVE ||
               instruction->operation == OP_RETURN;
    }
}

/* Takes as many instructions as fit one block. With none, the first is not for translating. */
static void read_block(Translator *translator, Translation *translation, const uint8_t *bytes,
                       size_t available)
{
    Block *block = &translation->block;
    bool low_address = false;
    while (translator->count < MOST_BLOCK_INSTRUCTIONS) {
        Instruction *instruction = &translator->instructions[translator->count];
        instruction_decode(instruction, block->address + block->bytes, bytes + block->bytes,
                           available - block->bytes);
        low_address |= instruction->uses_high_byte && instruction->operation == OP_MEMORY;
        if (!instruction_is_translated(instruction) ||
            block->access_count + count_accesses(instruction) > MOST_BLOCK_ACCESSES ||
            !choose_borrowed(translation, translation->registers_used | instruction->registers_used,
                             low_address))
            break;
        translation->registers_used |= instruction->registers_used;
        translation->registers_written |= instruction->registers_written;
        translation->unrepeatable |= instruction->unrepeatable;
        block->instruction_offsets[translator->count++] = block->bytes;
        block->bytes += instruction->length;
        block->access_count += (uint8_t)count_accesses(instruction);
        block->kind = instruction->operation == OP_CALL     ? BLOCK_CALL
                      : instruction->operation == OP_RETURN ? BLOCK_RETURN
                                                            : BLOCK_PLAIN;
        if (instruction_ends_block(instruction))
            break;
    }
    block->instruction_count = (uint8_t)translator->count;
    if (translator->count > 0 && block->access_count == 0 &&
        !is_indirect(&translator->instructions[translator->count - 1]))
        translation->borrowed[BORROWED_ADDRESS] = translation->borrowed[BORROWED_SPARE] = NO_GPR;
}

static bool start_translator(Translator *translator, Core *core, CodeSpace *space)
{
    translator->core = core;
    translator->hot = &space->hot;
    translator->cold = &space->cold;
    translator->count = translator->current = translator->accesses = 0;
    return space->hot.end - space->hot.next >= MOST_CODE_PER_BLOCK &&
           space->cold.end - space->cold.next >= MOST_CODE_PER_BLOCK;
}

Translation *translate_block(Core *core, CodeSpace *space, uint64_t address, const uint8_t *bytes,
                             size_t available)
{
    Translator translator;
    if (!start_translator(&translator, core, space))
        return NULL;
    Translation *translation = translator.translation =
        emit_data(&space->cold, &(Translation){.block.address = address, .entry = space->hot.next},
                  sizeof(Translation));
    translation_divert(translation, NULL);
    space->hot.next += JUMP_BYTES;
    read_block(&translator, translation, bytes, MIN(available, MOST_BLOCK_BYTES));
    if (translator.count > 0) {
        emit_body(&translator, NULL, 0);
    } else {
        translation->instruction = emit_data(&space->cold, &translator.instructions[0], sizeof(Instruction));
        translation->unrepeatable = translation->instruction->unrepeatable;
        translation->block.kind = BLOCK_EMULATED;
        translation->block.bytes =
            (uint8_t)(translation->instruction->length ?: MIN(available, MOST_INSTRUCTION_BYTES));
        exit_from(&translator, emit_jump(&space->hot, ALWAYS, NULL), (Exit){.kind = EXIT_EMULATE});
    }
    translation->original = emit_data(&space->cold, bytes, translation->block.bytes);
    return translation;
}

const uint8_t *translate_with_probes(Core *core, CodeSpace *space, Translation *translation,
                                     const Probe *probes, size_t probe_count)
{
    Translator translator;
    if (!start_translator(&translator, core, space))
        return NULL;
    const uint8_t *entry = space->hot.next;
    const Block *block = &translation->block;
    translator.translation = translation;
    do {
        const uint8_t offset = block->instruction_offsets[translator.count];
        instruction_decode(&translator.instructions[translator.count], block->address + offset,
                           translation->original + offset, (size_t)block->bytes - offset);
    } while (++translator.count < block->instruction_count);
    emit_body(&translator, probes, probe_count);
    return entry;
}
