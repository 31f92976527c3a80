/* Unwinds this very process, and compares with what the C library finds. */
#include "support/unit.h"

#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/proc.h"
#include "collect/stacks.h"

typedef struct {
    Profile *profile;
    Collector *collector;
} Fixture;

static Fixture start(void)
{
    Profile *profile = profile_new();
    const CollectorConfig config = {
        .profile = profile, .run = profile_add_run(profile, &(Run){0}), .live = true, .stacks = true};
    Collector *collector = collector_new(&config);
    collector_add(collector,
                  &(Record){.kind = RECORD_PROCESS, .time_ns = 1, .pid = getpid(), .tid = getpid()});
    return (Fixture){profile, collector};
}

static void stop(Fixture fixture)
{
    collector_free(fixture.collector);
    profile_free(fixture.profile);
}

static Fixture self;
static size_t copy_bytes;
static StackId unwound;

__attribute__((noinline)) static void compare_with_backtrace(void)
{
    static const int order[REGISTER_COUNT] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                              REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                              REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    static void *expected[1024];
    static uint8_t copy[1 << 20];
    static uint64_t time_ns = UINT64_MAX / 2;
    ucontext_t context;
    getcontext(&context);
    UserState user = {.present = true, .stack = copy};
    for (Register i = 0; i < REGISTER_COUNT; i++)
        user.registers.value[i] = (uint64_t)context.uc_mcontext.gregs[order[i]];
    user.stack_bytes = proc_read_memory(getpid(), user.registers.value[REGISTER_SP], copy, copy_bytes);
    const Record record = {.time_ns = time_ns++, .pid = getpid(), .tid = getpid()};
    size_t depth;
    const CollectedFrame *frames = collector_unwind(self.collector, &record, &user, &depth);
    unwound = frames[0].stack;

    const size_t expected_depth = (size_t)backtrace(expected, G_N_ELEMENTS(expected));
    assert_in_range(expected_depth - depth, 0, 1); /* a sanitizer adds a frame of its own */
    assert_int_equal(profile_stack(self.profile, frames[depth - 1].stack)->caller, 0);
    for (size_t i = 1; i < depth; i++) {
        const Location *location =
            profile_location(self.profile, profile_stack(self.profile, frames[i].stack)->location);
        assert_in_range(((uint64_t)expected[i + expected_depth - depth] - location->address) % 4096, 0, 1);
    }
}

static const char *function_above(StackId stack, unsigned steps)
{
    while (steps-- > 0)
        stack = profile_stack(self.profile, stack)->caller;
    const FunctionId function =
        profile_outer_function(self.profile, profile_stack(self.profile, stack)->location);
    return profile_string(self.profile, profile_function(self.profile, function)->name);
}

__attribute__((noinline)) static void recurse(int depth)
{
    if (depth > 0)
        recurse(depth - 1);
    else
        compare_with_backtrace();
    __asm__ volatile("");
}

__attribute__((noinline)) static void realign_and_grow(size_t bytes)
{
    _Alignas(256) char aligned[256];
    char *grown = __builtin_alloca(bytes);
    compare_with_backtrace();
    __asm__ volatile("" : : "r"(aligned), "r"(grown) : "memory");
}

static void on_signal(G_GNUC_UNUSED int number)
{
    realign_and_grow(100);
}

TEST(follows_deep_recursion)
{
    self = start();
    copy_bytes = 1 << 20;
    recurse(500);
    assert_string_equal(function_above(unwound, 0), "compare_with_backtrace");
    assert_string_equal(function_above(unwound, 501), "recurse");
    assert_string_equal(function_above(unwound, 502), "follows_deep_recursion");
    stop(self);
}

TEST(crosses_signals_and_realigned_frames)
{
    self = start();
    copy_bytes = 1 << 20;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    raise(SIGUSR1);
    assert_string_equal(function_above(unwound, 1), "realign_and_grow");
    stop(self);
}

TEST(completes_a_short_copy_from_the_process)
{
    self = start();
    copy_bytes = 8192;
    const size_t before = collector_stack_bytes_wanted(self.collector);
    realign_and_grow(40000);
    assert_string_equal(function_above(unwound, 2), "completes_a_short_copy_from_the_process");
    assert_in_range(collector_stack_bytes_wanted(self.collector), MAX(before + 1, 40000), 65528);
    stop(self);
}

static UnwindSection copy_section(const Binary *binary, const char *name)
{
    const Section section = binary_section(binary, name);
    return (UnwindSection){g_memdup2(section.bytes, section.size), section.size, section.address};
}

TEST(finds_the_same_rules_without_an_index)
{
    g_autoptr(Binary) binary = binary_open(open("/proc/self/exe", O_RDONLY));
    const UnwindSection frames = copy_section(binary, ".eh_frame"),
                        index = copy_section(binary, ".eh_frame_hdr");
    UnwindTable *indexed = unwind_table_new(frames, index, (UnwindSection){0});
    UnwindTable *scanned = unwind_table_new(frames, (UnwindSection){0}, (UnwindSection){0});
    const Section text = binary_section(binary, ".text");
    size_t known = 0;
    for (uint64_t address = text.address; address < text.address + text.size; address += 97) {
        const UnwindRule *rule = unwind_table_rule(indexed, address);
        assert_memory_equal(rule, unwind_table_rule(scanned, address), sizeof *rule);
        known += rule->kind == RULE_CALL;
    }
    assert_true(known > text.size / 97 * 3 / 4);
    unwind_table_free(indexed);
    unwind_table_free(scanned);
    g_free((void *)frames.bytes);
    g_free((void *)index.bytes);
}

TEST(damaged_tables_give_only_sound_rules)
{
    g_autoptr(Binary) binary = binary_open(open("/proc/self/exe", O_RDONLY));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const Section text = binary_section(binary, ".text");
    for (int round = 0; round < 20; round++) {
        const UnwindSection frames = copy_section(binary, ".eh_frame"),
                            index = copy_section(binary, ".eh_frame_hdr");
        for (size_t i = 0; i < frames.size / 30; i++)
            ((uint8_t *)frames.bytes)[g_rand_int(random) % frames.size] = (uint8_t)g_rand_int(random);
        UnwindTable *table = unwind_table_new(frames, index, round % 2 ? frames : (UnwindSection){0});
        for (int i = 0; i < 500; i++) {
            const UnwindRule *rule = unwind_table_rule(table, text.address + g_rand_int(random) % text.size);
            for (unsigned step = 0; step < rule->step_count; step++)
                assert_in_range(rule->steps[step].base, 0, RULE_RESULTS + step - 1);
        }
        unwind_table_free(table);
        g_free((void *)frames.bytes);
        g_free((void *)index.bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_deep_recursion),
        cmocka_unit_test(crosses_signals_and_realigned_frames),
        cmocka_unit_test(completes_a_short_copy_from_the_process),
        cmocka_unit_test(finds_the_same_rules_without_an_index),
        cmocka_unit_test(damaged_tables_give_only_sound_rules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
