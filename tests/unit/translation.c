/* The translator against the CPU: seeded random instructions must leave the same registers and memory whether
 * they run natively or translated. The "target" is this very process. */
#include <Zydis/Zydis.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "replay/emit_x86.h"
#include "replay/runner.h"

#include "support/unit.h"

enum {
    CODE_BYTES = 64 << 10,
    DATA_BYTES = 3 * PAGE_BYTES,
    SEQUENCES = 400,
    UNITS = 40,
    X86_CALL_INDIRECT = 2,
};

/* Everything that a sequence may change. */
typedef struct {
    uint8_t data[DATA_BYTES];
    uint64_t stack[PAGE_BYTES / sizeof(uint64_t)];
    uint8_t vectors[32][64];
    uint64_t masks[8];
    uint64_t registers[GPR_COUNT];
    uint64_t repeats;
} State;

static struct {
    State state;
    uint64_t caller_sp;
    uint64_t caller_stack[64];
    _Alignas(PAGE_BYTES) uint8_t code[CODE_BYTES];
} * world;

static GRand *generator;
static Mirror *mirror;
static Runner *runner;
static sigjmp_buf on_native_fault;
static const Gpr callee_saved[] = {RBX, RBP, R8 + 4, R8 + 5, R8 + 6, R8 + 7};

static uint32_t below(uint32_t limit)
{
    return g_rand_int(generator) % limit;
}

static bool has_avx512(void)
{
    return __builtin_cpu_supports("avx512bw");
}

static void move_avx512_state(CodeArea *code, bool store)
{
    for (unsigned i = 0; i < 32; i++) { /* vmovdqu64 */
        EMIT(code, 0x62, (uint8_t)((i & 8 ? 0 : 0x80) | (i & 16 ? 0 : 0x10) | 0x61), 0xfe, 0x48,
             store ? 0x7f : 0x6f, (uint8_t)((i & 7) << 3 | 4), 0x25);
        emit_32(code, (uint32_t)(uintptr_t)world->state.vectors[i]);
    }
    for (unsigned i = 0; i < 8; i++) { /* kmovq */
        EMIT(code, 0xc4, 0xe1, 0xf8, store ? 0x91 : 0x90, (uint8_t)(i << 3 | 4), 0x25);
        emit_32(code, (uint32_t)(uintptr_t)&world->state.masks[i]);
    }
}

static void move_vectors(CodeArea *code, bool store)
{
    if (has_avx512()) {
        move_avx512_state(code, store);
        return;
    }
    for (unsigned i = 0; i < 16; i++) { /* vmovdqu */
        EMIT(code, 0xc5, i < 8 ? 0xfe : 0x7e, store ? 0x7f : 0x6f, (uint8_t)((i & 7) << 3 | 4), 0x25);
        emit_32(code, (uint32_t)(uintptr_t)world->state.vectors[i]);
    }
}

static void define_flags(CodeArea *code)
{
    emit_with_register(code, X86_CMP, below(GPR_COUNT), below(GPR_COUNT));
}

static CodeArea begin_function(void)
{
    CodeArea code = {.next = world->code};
    for (size_t i = 0; i < G_N_ELEMENTS(callee_saved); i++)
        emit_with_register(&code, X86_GROUP_FF, X86_PUSH_MEMORY, callee_saved[i]);
    emit_with_memory(&code, X86_STORE, RSP, at_pointer(&world->caller_sp));
    for (Gpr reg = 0; reg < GPR_COUNT; reg++)
        emit_with_memory(&code, X86_LOAD, reg, at_pointer(&world->state.registers[reg]));
    move_vectors(&code, false);
    define_flags(&code);
    return code;
}

static void end_function(CodeArea *code)
{
    EMIT(code, 0x9c, 0xfc); /* pushf; cld */
    for (Gpr reg = 0; reg < GPR_COUNT; reg++)
        emit_with_memory(code, X86_STORE, reg, at_pointer(&world->state.registers[reg]));
    move_vectors(code, true);
    emit_with_memory(code, X86_LOAD, RSP, at_pointer(&world->caller_sp));
    for (size_t i = G_N_ELEMENTS(callee_saved); i-- > 0;)
        emit_with_register(code, X86_POP_MEMORY, 0, callee_saved[i]);
    EMIT(code, 0xc3);
}

static void shuffle_state(void)
{
    uint32_t *words = (uint32_t *)&world->state;
    for (size_t i = 0; i < sizeof world->state / sizeof *words; i++)
        words[i] = g_rand_int(generator) >> below(4) * 10;
    world->state.registers[RSP] = (uintptr_t)&world->state.stack[G_N_ELEMENTS(world->state.stack) / 2];
    world->state.repeats = 3;
}

static void leave_native_code(G_GNUC_UNUSED int number)
{
    siglongjmp(on_native_fault, 1);
}

/* False if it faulted. */
__attribute__((no_sanitize("undefined"))) static bool run_natively(void)
{
    const int signals[] = {SIGILL, SIGSEGV, SIGFPE, SIGBUS};
    static struct sigaction before[G_N_ELEMENTS(signals)];
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = leave_native_code, .sa_flags = SA_ONSTACK},
                  &before[i]);
    const bool finished = sigsetjmp(on_native_fault, true) == 0 && (((void (*)(void))world->code)(), true);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaction(signals[i], &before[i], NULL);
    return finished;
}

static RunResult run_translated(void)
{
    static const uint8_t system_call[] = {0x0f, 0x05};
    uint8_t *end = memcpy(world->code + CODE_BYTES - sizeof system_call, system_call, sizeof system_call);
    uint64_t *top = &world->caller_stack[G_N_ELEMENTS(world->caller_stack) - 1];
    *top = (uintptr_t)end;
    ThreadState start = {.general = {.rip = (uintptr_t)world->code, .rsp = (uintptr_t)top}};
    const uint32_t mxcsr = __builtin_ia32_stmxcsr();
    memcpy(start.vector + offsetof(struct user_fpregs_struct, mxcsr), &mxcsr, sizeof mxcsr);
    bool code_changed;
    assert_true(mirror_prepare(mirror, &code_changed));
    runner_prepare(runner, code_changed);
    mirror_open(mirror);
    return runner_run(runner, &start, &(RunPlan){0});
}

/* Often across a page boundary. */
static uint64_t random_address(void)
{
    const uint64_t offset =
        below(2) ? 1024 + below(DATA_BYTES - 2048) : (1 + below(2)) * PAGE_BYTES - below(40);
    return (uintptr_t)world->state.data + (below(2) ? offset : offset & ~UINT64_C(31));
}

/* Points the operand at the data, by its registers or else by its displacement. */
static bool aim_operand(CodeArea *code, Instruction *instruction, const ZydisDecodedInstruction *decoded)
{
    const MemoryOperand *memory = &instruction->memory;
    const bool gathers = instruction->operation == OP_GATHER;
    const uint64_t index = gathers ? 0 : below(9);
    uint64_t rest = random_address();
    if (memory->segment != NO_SEGMENT || memory->base == RSP ||
        (!gathers && memory->base != NO_GPR && memory->base == memory->index))
        return false;
    if (gathers) { /* vpsrlq leaves small indexes */
        EMIT(code, 0xc4, memory->index < 8 ? 0xe1 : 0xc1, (uint8_t)((~memory->index & 15) << 3 | 5), 0x73,
             (uint8_t)(0xd0 | (memory->index & 7)), 58);
    } else if (memory->index != NO_GPR) {
        emit_constant(code, memory->index, index);
        rest -= index * memory->scale;
    }
    if (memory->base != NO_GPR) {
        emit_constant(code, memory->base, rest - (uint64_t)memory->displacement);
        return true;
    }
    /* Relative to the instruction pointer, it would have to be aimed again wherever it is copied. */
    if (!(decoded->attributes & ZYDIS_ATTRIB_HAS_SIB))
        return false;
    memcpy(instruction->bytes + decoded->raw.disp.offset, &rest, sizeof(int32_t));
    return true;
}

/* State that the comparison leaves out, or that differs by design. */
static bool is_comparable(const ZydisDecodedInstruction *decoded)
{
    const ZydisISAExt set = decoded->meta.isa_ext;
    const char *name = ZydisMnemonicGetString(decoded->mnemonic);
    const bool is_avx512 = decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX || name[0] == 'k';
    return set != ZYDIS_ISA_EXT_X87 && set != ZYDIS_ISA_EXT_MMX && (has_avx512() || !is_avx512) &&
           name[0] != 'f' && !strstr(name, "mxcsr") && decoded->mnemonic != ZYDIS_MNEMONIC_STD;
}

static bool uses_mmx(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands)
{
    for (unsigned i = 0; i < decoded->operand_count; i++)
        if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
            ZydisRegisterGetClass(operands[i].reg.value) == ZYDIS_REGCLASS_MMX)
            return true;
    return false;
}

static void random_bytes(uint8_t bytes[MOST_INSTRUCTION_BYTES])
{
    for (size_t i = 0; i < MOST_INSTRUCTION_BYTES; i++)
        bytes[i] = (uint8_t)below(256);
    CodeArea start = {.next = bytes};
    static const uint8_t prefixes[] = {0x66, 0xf2, 0xf3, 0x67, 0xf0, 0x3e};
    const uint32_t form = below(8);
    if (form == 0) {
        EMIT(&start, 0xc5, (uint8_t)(below(256) | (below(2) ? 0x78 : 0)));
    } else if (form == 1) {
        EMIT(&start, 0xc4, (uint8_t)(below(8) << 5 | (1 + below(3))), (uint8_t)(below(256) & 0xfc) | 1);
    } else if (form == 3) {
        EMIT(&start, 0x62, (uint8_t)(below(16) << 4 | (1 + below(3))), (uint8_t)(below(256) | 4));
    } else if (form == 2 && below(8) == 0) { /* a gather */
        EMIT(&start, 0xc4, (uint8_t)(below(8) << 5 | 2), (uint8_t)(below(256) & 0xfc) | 1,
             (uint8_t)(0x90 + below(4)), (uint8_t)(below(24) << 3 | 4));
    } else {
        if (below(3) == 0)
            EMIT(&start, prefixes[below(sizeof prefixes)]);
        if (below(2))
            EMIT(&start, (uint8_t)(0x40 | below(16)));
        if (below(3) == 0)
            EMIT(&start, 0x0f);
    }
}

/* One random instruction, after those that make it safe. False if the bytes were no use. */
static bool try_unit(CodeArea *code, unsigned counts[OP_UNSUPPORTED])
{
    uint8_t bytes[MOST_INSTRUCTION_BYTES];
    Instruction instruction;
    ZydisDisassembledInstruction known;
    random_bytes(bytes);
    instruction_decode(&instruction, 0, bytes, sizeof bytes);
    const Operation operation = instruction.operation;
    const bool moves_stack = operation == OP_PUSH || operation == OP_POP || operation == OP_PUSH_FLAGS;
    const bool is_string = operation >= OP_MOVS && operation <= OP_SCAS;
    if (!(operation <= OP_MEMORY || moves_stack || is_string || operation == OP_GATHER) ||
        instruction.unrepeatable ||
        (moves_stack ? operation == OP_POP && instruction.place == IN_REGISTER && instruction.reg == RSP
                     : instruction.registers_written & 1 << RSP) ||
        !ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, 0, bytes, sizeof bytes, &known)) ||
        !is_comparable(&known.info) || uses_mmx(&known.info, known.operands))
        return false;
    if (is_string) {
        emit_constant(code, RSI, random_address());
        emit_constant(code, RDI, random_address());
        emit_constant(code, RCX, below(120));
        EMIT(code, below(4) ? 0xfc : 0xfd); /* cld or std */
    } else if ((operation == OP_MEMORY || operation == OP_GATHER || instruction.place == IN_MEMORY) &&
               !aim_operand(code, &instruction, &known.info)) {
        return false;
    }
    emit_bytes(code, instruction.bytes, instruction.length);
    if (known.info.cpu_flags && known.info.cpu_flags->undefined)
        define_flags(code);
    counts[operation]++;
    return true;
}

/* Units that this CPU runs without a fault. */
static GPtrArray *make_units(size_t count, unsigned counts[OP_UNSUPPORTED])
{
    GPtrArray *units = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    shuffle_state();
    const State start = world->state;
    while (units->len < count) {
        uint8_t bytes[128];
        CodeArea unit = {.next = bytes};
        if (!try_unit(&unit, counts))
            continue;
        CodeArea code = begin_function();
        emit_bytes(&code, bytes, (size_t)(unit.next - bytes));
        end_function(&code);
        world->state = start;
        if (run_natively())
            g_ptr_array_add(units, g_bytes_new(bytes, (size_t)(unit.next - bytes)));
    }
    return units;
}

static void emit_unit(CodeArea *code, const GPtrArray *units)
{
    gsize size;
    const void *bytes = g_bytes_get_data(units->pdata[below(units->len)], &size);
    emit_bytes(code, bytes, size);
}

static void emit_relative(CodeArea *code, Opcode opcode, Gpr reg, const void *target)
{
    EMIT(code, (uint8_t)(0x48 | (reg >= R8) << 2), (uint8_t)opcode, (uint8_t)((reg & 7) << 3 | 5));
    code->next += sizeof(int32_t);
    aim_jump(code->next, target);
}

static void emit_call(CodeArea *code, Gpr reg)
{
    uint8_t *over = emit_jump(code, ALWAYS, NULL);
    const uint8_t *callee = code->next;
    EMIT(code, 0x55, 0x48, 0x89, 0xe5, 0x50, 0xc9, 0xc3); /* push rbp; mov rbp, rsp; push rax; leave; ret */
    aim_jump(over, code->next);
    if (below(2)) {
        emit_relative(code, X86_LEA, reg, callee);
        emit_with_register(code, X86_GROUP_FF, X86_CALL_INDIRECT, reg);
    } else {
        emit_jump(code, ALWAYS, callee)[-JUMP_BYTES] = 0xe8;
    }
    define_flags(code);
}

/* Returns its end. */
static const uint8_t *emit_sequence(const GPtrArray *units)
{
    CodeArea code = begin_function();
    const uint8_t *loop = code.next;
    for (unsigned left = 1 + below(UNITS); left > 0; left--) {
        const uint32_t form = below(16);
        const Gpr reg = below(2) ? R8 + below(8) : below(RSP);
        uint8_t *skip = form < 3 ? emit_jump(&code, below(16), NULL) : NULL;
        if (form == 3) { /* loop and jrcxz */
            EMIT(&code, (uint8_t)(0xe0 + below(4)), JUMP_BYTES);
            skip = emit_jump(&code, ALWAYS, NULL);
        }
        if (form == 4)
            emit_call(&code, reg);
        else if (form == 5)
            emit_relative(&code, below(2) ? X86_STORE : X86_ADD, reg, (const void *)random_address());
        else
            emit_unit(&code, units);
        if (skip)
            aim_jump(skip, code.next);
    }
    EMIT(&code, 0x9c); /* pushf keeps each round's flags for the comparison */
    emit_with_memory(&code, X86_GROUP_FF, 1, at_pointer(&world->state.repeats)); /* dec */
    emit_jump(&code, IF_NOT_EQUAL, loop);
    end_function(&code);
    return code.next;
}

static void print_sequence(const uint8_t *end)
{
    ZydisDisassembledInstruction one;
    for (const uint8_t *at = world->code;
         at < end && ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, (uintptr_t)at, at,
                                                        MOST_INSTRUCTION_BYTES, &one));
         at += one.info.length)
        print_message("%s\n", one.text);
}

TEST(random_sequences_match_the_cpu)
{
    runner = runner_new(mirror);
    if (!__builtin_cpu_supports("avx2"))
        skip();
    unsigned counts[OP_UNSUPPORTED] = {0}, compared = 0;
    g_autoptr(GPtrArray) units = make_units(6000, counts);
    const Operation wanted[] = {OP_PLAIN, OP_MEMORY, OP_PUSH, OP_POP,  OP_MOVS,
                                OP_STOS,  OP_LODS,   OP_CMPS, OP_SCAS, OP_GATHER};
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
        assert_true(counts[wanted[i]] > 10);

    static State before, translated;
    for (int sequence = 0; sequence < SEQUENCES; sequence++) {
        const uint8_t *end = emit_sequence(units);
        shuffle_state();
        before = world->state;
        const RunResult result = run_translated();
        assert_memory_equal(&world->state, &before, sizeof before);
        assert_int_equal(mirror_read(mirror, (uintptr_t)&world->state, &translated, sizeof translated),
                         sizeof translated);
        const bool finished = run_natively();
        assert_int_equal(result.end, finished ? END_SYSTEM_CALL : END_UNSUPPORTED);
        if (finished && memcmp(&translated, &world->state, sizeof translated) != 0)
            print_sequence(end);
        if (finished)
            assert_memory_equal(&translated, &world->state, sizeof translated);
        compared += finished;
    }
    assert_true(compared > SEQUENCES / 2);
}

static RunEnd end_of(const uint8_t *bytes, size_t count)
{
    CodeArea code = {.next = world->code};
    emit_constant(&code, RAX, (uintptr_t)&end_of);
    emit_bytes(&code, bytes, count);
    EMIT(&code, 0xc3);
    return run_translated().end;
}

#define END_OF(...) end_of((const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

TEST(what_could_reach_outside_the_mirror_ends_the_window)
{
    runner = runner_new(mirror);
    assert_int_equal(END_OF(0x8a, 0x08), END_SYSTEM_CALL);                   /* reading code is fine */
    assert_int_equal(END_OF(0x88, 0x08), END_UNSUPPORTED);                   /* writing it is not */
    assert_int_equal(END_OF(0x31, 0xc0, 0x8a, 0x08), END_UNSUPPORTED);       /* nor is address 0 */
    assert_int_equal(END_OF(0x31, 0xc0, 0xff, 0xe0), END_UNSUPPORTED);       /* as a target either */
    assert_int_equal(END_OF(0xcd, 0x80), END_UNSUPPORTED);                   /* int */
    assert_int_equal(END_OF(0x0f, 0x34), END_UNSUPPORTED);                   /* sysenter */
    assert_int_equal(END_OF(0x0f, 0xa3, 0x08), END_UNSUPPORTED);             /* bt [rax], ecx */
    assert_int_equal(END_OF(0xff, 0x28), END_UNSUPPORTED);                   /* jmp far */
    assert_int_equal(END_OF(0xd7), END_UNSUPPORTED);                         /* xlat */
    assert_int_equal(END_OF(0xf3, 0x48, 0x0f, 0xae, 0xd0), END_UNSUPPORTED); /* wrfsbase */
    assert_int_equal(END_OF(0x31, 0xc9, 0xf7, 0xf1), END_UNSUPPORTED);       /* division by zero */
}

/* How many of three reads of four bytes a run gets past. */
static uint64_t reads_passed(int fd, const Input *input)
{
    CodeArea code = {.next = world->code};
    for (size_t i = 0; i < 3; i++) {
        emit_constant(&code, RAX, SYS_read);
        emit_constant(&code, RDI, (uint64_t)fd);
        emit_constant(&code, RSI, (uintptr_t)world->caller_stack + 4 * i);
        emit_constant(&code, RDX, 4);
        EMIT(&code, 0x0f, 0x05);
    }
    emit_constant(&code, RAX, SYS_getpid);
    EMIT(&code, 0xc3);
    memset(world->caller_stack, 0, sizeof world->caller_stack);
    runner_guess_calls(runner, true, input);
    return run_translated().guessed_calls;
}

TEST(reads_of_an_ordinary_file_are_served_and_leave_it_alone)
{
    runner = runner_new(mirror);
    g_autofree char *path = NULL;
    const int writer = g_file_open_tmp(NULL, &path, NULL), reader = open(path, O_RDONLY);
    unlink(path);
    assert_int_equal(write(writer, "skip, then", 10), 10);
    assert_int_equal(fsync(writer), 0);
    lseek(reader, 4, SEEK_SET);
    g_autofree Input *input = input_peek(getpid(), reader, 4);
    if (!input && errno == EPERM)
        skip();
    assert_int_equal(reads_passed(reader, input), 3);
    char seen[8];
    mirror_read(mirror, (uintptr_t)world->caller_stack, seen, sizeof seen);
    assert_string_equal(seen, ", then");
    assert_int_equal(world->caller_stack[0], 0);
    assert_int_equal(lseek(reader, 0, SEEK_CUR), 4);

    assert_int_equal(reads_passed(writer, input), 0);
    input->ends_file = false;
    assert_int_equal(reads_passed(reader, input), 1);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_null(input_peek(getpid(), ends[0], 4));
    assert_null(input_peek(getpid(), writer, 4));
    assert_null(input_peek(getpid(), open("/proc/self/stat", O_RDONLY), 4));
}

/* This CPU need not have AVX-512 to check how its instructions are encoded anew. */
TEST(a_redirected_evex_instruction_differs_only_in_its_address)
{
    for (int found = 0; found < 2000;) {
        uint8_t bytes[MOST_INSTRUCTION_BYTES], copy[2 * MOST_INSTRUCTION_BYTES];
        random_bytes(bytes);
        Instruction instruction;
        instruction_decode(&instruction, 0, bytes, sizeof bytes);
        if (instruction.operation != OP_MEMORY || bytes[0] != 0x62)
            continue;
        found++;
        const Gpr base = below(GPR_COUNT);
        emit_redirected(&(CodeArea){.next = copy}, &instruction, base);
        ZydisDisassembledInstruction before, after;
        ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, 0, bytes, sizeof bytes, &before);
        assert_true(
            ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, 0, copy, sizeof copy, &after)));
        g_autofree char *wanted =
            g_strdup_printf("%.*s[%s]%s", (int)strcspn(before.text, "["), before.text,
                            ZydisRegisterGetString(ZYDIS_REGISTER_RAX + base), strchr(before.text, ']') + 1);
        g_autoptr(GString) got = g_string_new(after.text), expected = g_string_new(wanted);
        g_string_replace(got, "ss:", "", 0);
        g_string_replace(expected, "ds:", "", 0);
        assert_string_equal(got->str, expected->str);
    }
}

/* Each test makes its own, since cmocka replaces the signal handlers before it. */
static int free_runner(G_GNUC_UNUSED void **state)
{
    runner_free(runner);
    return 0;
}

static int set_up(G_GNUC_UNUSED void **state)
{
    world = mmap(NULL, sizeof *world, PROT_READ | PROT_WRITE | PROT_EXEC,
                 MAP_SHARED | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    generator = g_rand_new_with_seed(1);
    mirror = mirror_new(open("/proc/self/mem", O_RDONLY), open("/proc/self/maps", O_RDONLY));
    return world == MAP_FAILED || !mirror;
}

static int tear_down(G_GNUC_UNUSED void **state)
{
    mirror_free(mirror);
    g_rand_free(generator);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(random_sequences_match_the_cpu, free_runner),
        cmocka_unit_test_teardown(what_could_reach_outside_the_mirror_ends_the_window, free_runner),
        cmocka_unit_test_teardown(reads_of_an_ordinary_file_are_served_and_leave_it_alone, free_runner),
        cmocka_unit_test(a_redirected_evex_instruction_differs_only_in_its_address),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
