/* Runs translated code, and deals with each of its exits. */
#include "replay/runner.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "replay/code_cache_x86.h"
#include "replay/emulate_x86.h"
#include "replay/pages_x86.h"
#include "replay/translate_x86.h"

enum {
    CORE_BYTES = 4 << 20,
    CODE_BYTES = 60 << 20,
    SIGNAL_STACK_BYTES = 64 << 10,
};
_Static_assert(sizeof(Core) <= CORE_BYTES, "the core fits");

struct Runner {
    PageTable pages;
    Core *core;
    Mirror *mirror;
    CodeCache code;
    void (*enter)(void);
    const uint8_t *fault_exit;
    uint64_t clock_at_start;
    bool guesses_calls;
    Surroundings surroundings;
    /* The run under way. */
    const RunPlan *plan;
    RunResult result;
    uint32_t unwanted_probes;
    uint64_t ip;
    const uint8_t *borrowed; /* by the block that has been left in the middle, or NULL */
    uint8_t signal_stack[SIGNAL_STACK_BYTES];
};

static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
static const Runner *the_runner;

static void on_fault(G_GNUC_UNUSED int number, G_GNUC_UNUSED siginfo_t *information, void *context)
{
    greg_t *ip = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    if ((uintptr_t)*ip - (uintptr_t)the_runner->core >= CORE_BYTES + CODE_BYTES)
        _exit(ERROR_FAILED);
    *ip = (greg_t)the_runner->fault_exit;
}

Runner *runner_new(Mirror *mirror)
{
    uint8_t *memory = mmap(NULL, CORE_BYTES + CODE_BYTES, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    Core *core = (Core *)memory;
    madvise(memory, CORE_BYTES + CODE_BYTES, MADV_HUGEPAGE);
    if (mprotect(core->guard, sizeof core->guard, PROT_NONE) != 0 ||
        mprotect(memory + CORE_BYTES, CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        munmap(memory, CORE_BYTES + CODE_BYTES);
        return NULL;
    }
    memset(core, 0, offsetof(Core, guard)); /* now, rather than during a pause */

    Runner *runner = g_aligned_alloc0(1, sizeof(Runner), alignof(Runner));
    runner->core = core;
    runner->mirror = mirror;
    CodeArea code = {memory + CORE_BYTES, memory + CORE_BYTES, memory + CORE_BYTES + CODE_BYTES};
    runner->enter = translate_gateway(core, &code);
    runner->fault_exit = translate_exit(core, &code, &(Exit){.kind = EXIT_FAULT});
    code_cache_init(&runner->code, core, mirror, code);
    page_table_init(&runner->pages, core, mirror);

    /* The stack pointer of translated code is the target's, and points at nothing here. */
    the_runner = runner;
    sigaltstack(&(stack_t){.ss_sp = runner->signal_stack, .ss_size = SIGNAL_STACK_BYTES}, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(fault_signals); i++)
        sigaction(fault_signals[i],
                  &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK}, NULL);
    return runner;
}

void runner_free(Runner *runner)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fault_signals); i++)
        signal(fault_signals[i], SIG_DFL);
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    code_cache_deinit(&runner->code);
    page_table_deinit(&runner->pages);
    munmap(runner->core, CORE_BYTES + CODE_BYTES);
    g_aligned_free(runner);
}

void runner_prepare(Runner *runner, bool forget)
{
    code_cache_prepare(&runner->code, forget);
    page_table_clear(&runner->pages);
    runner->clock_at_start = 0;
}

void runner_guess_calls(Runner *runner, bool guesses, const Input *input)
{
    runner->surroundings = (Surroundings){.mirror = runner->mirror, .input = input};
    runner->guesses_calls = guesses;
}

void runner_make_room(Runner *runner)
{
    code_cache_make_room(&runner->code);
}

Registers thread_state_registers(const struct user_regs_struct *general)
{
    return (Registers){{general->rax, general->rdx, general->rcx, general->rbx, general->rsi, general->rdi,
                        general->rbp, general->rsp, general->r8, general->r9, general->r10, general->r11,
                        general->r12, general->r13, general->r14, general->r15, general->rip}};
}

Registers runner_registers(const Runner *runner)
{
    Registers registers = {.value[REGISTER_IP] = runner->ip};
    for (Gpr reg = 0; reg < GPR_COUNT; reg++)
        registers.value[register_of(reg)] = runner->core->registers[reg];
    for (Borrowed role = 0; runner->borrowed && role < BORROWED_COUNT; role++)
        if (runner->borrowed[role] != NO_GPR)
            registers.value[register_of(runner->borrowed[role])] = runner->core->lent[role];
    return registers;
}

static void load_state(Core *core, const ThreadState *state)
{
    const Registers registers = thread_state_registers(&state->general);
    for (Gpr reg = 0; reg < GPR_COUNT; reg++)
        core->registers[reg] = registers.value[register_of(reg)];
    core->flags = state->general.eflags & (ARITHMETIC_FLAGS | DIRECTION_FLAG);
    core->segments[SEGMENT_FS] = state->general.fs_base;
    core->segments[SEGMENT_GS] = state->general.gs_base;
    memcpy(core->vector, state->vector, sizeof core->vector);
    core->trace_next = core->trace;
}

/* Each step below returns the code to run next, or NULL with the result's end set. */

static const uint8_t *end_run(Runner *runner, RunEnd end)
{
    runner->result.end = end;
    return NULL;
}

static const uint8_t *end_for_memory(Runner *runner)
{
    return end_run(runner, mirror_ran_out(runner->mirror) ? END_OUT_OF_MEMORY : END_UNSUPPORTED);
}

static const uint8_t *go_to(Runner *runner, uint64_t address)
{
    return code_cache_find(&runner->code, address) ?: end_for_memory(runner);
}

static bool hand_over_trace(Runner *runner)
{
    Core *core = runner->core;
    const size_t count = (size_t)(core->trace_next - core->trace);
    core->trace_next = core->trace;
    runner->result.words += count;
    return !runner->plan->trace || runner->plan->trace(runner->plan->listener, core->trace, count);
}

static uint64_t position(const Runner *runner)
{
    return runner->result.words + (uint64_t)(runner->core->trace_next - runner->core->trace);
}

static void meet(Runner *runner, uint32_t probe, const Registers *registers)
{
    if (runner->unwanted_probes & 1U << probe ||
        runner->plan->meet(runner->plan->listener, probe, registers, position(runner)))
        return;
    runner->unwanted_probes |= 1U << probe;
    runner->core->probes[probe][RSP] = 1;
}

static void meet_in_block(Runner *runner, const Exit *exit)
{
    runner->ip = runner->plan->probes[exit->probe].registers.value[REGISTER_IP];
    const Registers registers = runner_registers(runner);
    meet(runner, exit->probe, &registers);
}

/* A sample may have caught a repeated instruction anywhere in the turn that led from `before` to now. */
static void meet_in_turn(Runner *runner, const Registers *before)
{
    const Registers after = runner_registers(runner);
    const int64_t elements = (int64_t)(before->value[REGISTER_CX] - after.value[REGISTER_CX]);
    for (uint32_t probe = 0; probe < runner->plan->probe_count; probe++) {
        const Registers *wanted = &runner->plan->probes[probe].registers;
        const uint64_t done = before->value[REGISTER_CX] - wanted->value[REGISTER_CX];
        if (wanted->value[REGISTER_IP] != runner->ip ||
            (done > 0 && (elements <= 0 || done >= (uint64_t)elements)))
            continue;
        Registers then = *before;
        for (Register reg = 0; done > 0 && reg < REGISTER_IP; reg++)
            then.value[reg] += (uint64_t)((int64_t)(after.value[reg] - before->value[reg]) / elements) * done;
        meet(runner, probe, &then);
    }
}

static const uint8_t *pass_system_call(Runner *runner, const Instruction *instruction)
{
    if (!runner->guesses_calls || !emulate_system_call(runner->core, instruction, &runner->surroundings))
        return end_run(runner, END_SYSTEM_CALL);
    runner->result.guessed_calls++;
    return go_to(runner, instruction->address + instruction->length);
}

static const uint8_t *emulate(Runner *runner, const Translation *translation)
{
    Core *core = runner->core;
    const Instruction *instruction = translation->instruction;
    runner->ip = instruction->address;
    if (instruction->operation == OP_SYSTEM_CALL)
        return pass_system_call(runner, instruction);
    if (instruction->operation == OP_UNSUPPORTED)
        return end_run(runner, END_UNSUPPORTED);
    if (core->trace_next >= core->trace_limit && !hand_over_trace(runner))
        return end_run(runner, END_ASKED);

    /* Time passes at a plausible rate, and alike in every run of a window. */
    Emulator emulator = {
        core, runner->mirror, runner->clock_at_start + position(runner), core->trace_next + 2, {0}};
    const Registers before = runner_registers(runner);
    if (!emulate_turn(&emulator, instruction))
        return end_for_memory(runner);
    meet_in_turn(runner, &before);
    core->trace_next[0] = (uintptr_t)&translation->block;
    memcpy(&core->trace_next[1], &emulator.head, sizeof emulator.head);
    core->trace_next += 2 + emulator.head.access_count;
    return go_to(runner, instruction->address + (emulator.head.finished ? instruction->length : 0));
}

/* For exits from the middle of a block, where the end of the trace is in a register. */
static const uint8_t *resume_block(Runner *runner, const Exit *exit)
{
    Core *core = runner->core;
    const uint8_t *borrowed = runner->borrowed = exit->translation->borrowed;
    runner->ip = exit->translation->block.address;
    core->trace_next = (uint64_t *)core->registers[borrowed[BORROWED_TRACE]];
    if (exit->kind == EXIT_PROBE) {
        meet_in_block(runner, exit);
    } else if (exit->kind == EXIT_TRACE_FULL) {
        if (!hand_over_trace(runner))
            return end_run(runner, END_ASKED);
        core->registers[borrowed[BORROWED_TRACE]] = (uintptr_t)core->trace_next;
    } else {
        const uint8_t *copy = page_table_resolve(&runner->pages, core->trace_next[exit->access.word],
                                                 exit->access.bytes, exit->access.writes);
        if (!copy)
            return end_for_memory(runner);
        core->registers[borrowed[BORROWED_ADDRESS]] = (uintptr_t)copy;
    }
    return exit->resume;
}

static const uint8_t *handle_exit(Runner *runner, const Exit *exit)
{
    Core *core = runner->core;
    const uint8_t *code;
    runner->borrowed = NULL;
    switch (exit->kind) {
    case EXIT_ACCESS:
    case EXIT_TRACE_FULL:
    case EXIT_PROBE:
        return resume_block(runner, exit);
    case EXIT_LINK:
        code = go_to(runner, exit->target);
        if (code)
            aim_jump(exit->resume, code);
        return code;
    case EXIT_INDIRECT:
        code = go_to(runner, core->target);
        if (code)
            core->jumps[core->target % JUMP_SLOT_COUNT] = (JumpSlot){core->target, code};
        return code;
    case EXIT_RECHECK:
        return code_cache_recheck(&runner->code, exit->translation) ?: end_for_memory(runner);
    case EXIT_EMULATE:
        return emulate(runner, exit->translation);
    default:
        return end_run(runner, END_UNSUPPORTED);
    }
}

RunResult runner_run(Runner *runner, const ThreadState *start, const RunPlan *plan)
{
    Core *core = runner->core;
    runner->plan = plan;
    runner->result = (RunResult){.end = END_ASKED};
    runner->unwanted_probes = 0;
    runner->surroundings.input_used = 0;
    if (!runner->clock_at_start)
        runner->clock_at_start = __builtin_ia32_rdtsc();
    load_state(core, start);
    core->trace_limit = core->trace + MIN(plan->most_words ?: TRACE_WORDS, TRACE_WORDS);
    page_table_clear(&runner->pages);
    code_cache_set_probes(&runner->code, plan->probes, plan->probe_count);

    core->jump = go_to(runner, start->general.rip);
    for (uint64_t now = plan->deadline_ns ? clock_now_ns() : 0; core->jump && now <= plan->deadline_ns;) {
        const uint64_t entered_ns = now;
        runner->enter();
        page_table_settle(&runner->pages);
        const uint64_t left_ns = plan->deadline_ns ? clock_now_ns() : 0;
        const bool emulates = core->exit->kind == EXIT_EMULATE;
        core->jump = handle_exit(runner, core->exit);
        now = plan->deadline_ns ? clock_now_ns() : 0;
        runner->result.running_ns += (emulates ? now : left_ns) - entered_ns;
    }
    hand_over_trace(runner);
    code_cache_clear_probes(&runner->code);
    runner->result.unrepeatable = runner->code.unrepeatable || mirror_read_clock(runner->mirror);
    return runner->result;
}
