#include "support/unit.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/debug_info.h"
#include "symbols/kernel.h"
#include "symbols/loops.h"
#include "symbols/name.h"

static void assert_demangles(const char *symbol, const char *expected)
{
    g_autofree char *name = name_demangle(symbol);
    assert_string_equal(name, expected);
}

TEST(demangles_and_drops_suffixes)
{
    assert_demangles("", "");
    assert_demangles("main.main", "main.main");
    assert_demangles("memcpy@@GLIBC_2.14", "memcpy");
    assert_demangles("chase.constprop.0.cold", "chase");
    assert_demangles("_Znwm@plt", "operator new(unsigned long)@plt");
    assert_demangles("_ZN2ns3maxIiEET_S1_S1_.isra.0", "ns::max<int>(int, int)");
    assert_demangles("_ZN4core3ptr13drop_in_place17h0123456789abcdefE.llvm.123", "core::ptr::drop_in_place");
    assert_demangles("_RINvCs1234_5crate3sumyEB2_", "crate::sum::<u64>");
    assert_demangles("_Zbroken", "_Zbroken");
}

static void assert_shortens(const char *name, size_t width, const char *expected)
{
    g_autofree char *shortened = name_shorten(name, width);
    assert_string_equal(shortened, expected);
}

TEST(shortens_what_says_least_first)
{
    const char *name =
        "std::vector<geo::Point<float>, std::allocator<geo::Point<float> > >::push_back(int) const";
    assert_shortens(name, 100, name);
    assert_shortens(name, 60, "std::vector<geo::Point<float>>::push_back(int) const");
    assert_shortens(name, 45, "std::vector<geo::Point<float>>::push_back");
    assert_shortens(name, 35, "vector<Point<float>>::push_back");
    assert_shortens(name, 28, "vector<Point<…>>::push_back");
    assert_shortens(name, 20, "vector<…>::push_back");
    assert_shortens("a::b::Stream::operator<<(long, long)", 20, "Stream::operator<<");
    assert_shortens("a::b::Less::operator()(long, long)", 20, "Less::operator()");
    assert_shortens("java.util.concurrent.ConcurrentHashMap.get(Object)", 30, "ConcurrentHashMap.get");
    assert_shortens("漢字漢字漢字", 6, "漢…字");
}

TEST(shortened_names_fit_and_stay_distinct)
{
    static const char *const parts[] = {"ns::",      "Box<", ">",   "(",    ")",  ", ",
                                        "operator<", "é",    "int", "long", "->", "a.b"};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) common = g_string_new("f");
        for (int i = g_rand_int_range(random, 0, 40); i > 0; i--)
            g_string_append(common, parts[g_rand_int(random) % G_N_ELEMENTS(parts)]);
        g_autofree char *a = g_strconcat(common->str, "Apple", common->str, NULL),
                        *b = g_strconcat(common->str, "Pear", common->str, NULL);
        const size_t width = g_rand_int(random) % 60;
        g_auto(GStrv) names = names_shorten((const char *[]){a, b, a}, 3, width);
        assert_true(g_utf8_validate(names[0], -1, NULL));
        assert_in_range(g_utf8_strlen(names[0], -1), 0, width);
        assert_string_equal(names[0], names[2]);
        if (width >= 10)
            assert_string_not_equal(names[0], names[1]);
    }
}

TEST(disassembles_every_byte)
{
    g_autoptr(GArray) code = disassemble("\x48\xff\xcf\x75\xfb\x06\xc3", 7, 0x1000);
    const Instruction *instructions = (const Instruction *)code->data;
    assert_int_equal(code->len, 4);
    assert_string_equal(instructions[0].text, "dec rdi");
    assert_string_equal(instructions[1].text, "jnz 0x1000");
    assert_int_equal(instructions[1].target, 0x1000);
    assert_string_equal(instructions[2].text, "(bad)");
    assert_int_equal(instructions[3].address, 0x1006);
}

static VectorSet vectors_in(const char *bytes)
{
    const Outline outline = outline_instruction((const uint8_t *)bytes, strlen(bytes), &(size_t){0});
    assert_int_equal(outline.length, strlen(bytes));
    return outline.vectors;
}

TEST(tells_vectors_from_scalars)
{
    assert_int_equal(vectors_in("\xf2\x0f\x58\xc1"), VECTORS_NONE);           /* addsd */
    assert_int_equal(vectors_in("\x66\x0f\xef\xc0"), VECTORS_NONE);           /* pxor, to clear */
    assert_int_equal(vectors_in("\x66\x0f\x28\xc1"), VECTORS_NONE);           /* movapd between registers */
    assert_int_equal(vectors_in("\x66\x0f\x58\xc1"), VECTORS_SSE);            /* addpd */
    assert_int_equal(vectors_in("\xc5\xfc\x58\xc1"), VECTORS_AVX);            /* vaddps ymm */
    assert_int_equal(vectors_in("\xc5\xfd\xfe\xc1"), VECTORS_AVX2);           /* vpaddd ymm */
    assert_int_equal(vectors_in("\x62\xf1\x7c\x48\x58\xc1"), VECTORS_AVX512); /* vaddps zmm */
}

TEST(remembered_opcodes_decode_like_new_ones)
{
    g_autoptr(FlowDecoder) decoder = flow_decoder_new();
    g_autoptr(Binary) self = binary_open(open("/proc/self/exe", O_RDONLY));
    const Section text = binary_section(self, ".text");
    for (size_t at = 0; at < MIN(text.size, 100000); at++) {
        const size_t length = MIN(text.size - at, 1 + at % 20);
        const Outline fast = flow_decode(decoder, text.bytes + at, length);
        const Outline slow = outline_instruction(text.bytes + at, length, &(size_t){0});
        assert_memory_equal(&fast, &slow, sizeof fast);
    }
}

TEST(finds_nested_loops_and_switches)
{
    g_autoptr(FlowDecoder) decoder = flow_decoder_new();
    /* 0: push; 1: push; 2: jnz 1; 4: jnz 0; 6: jz 10; 8: jmp rax; 10: ret; 11: nop; 12: jmp 6; 14: jmp 10 */
    g_autoptr(LoopNest) nest =
        loop_nest_new(decoder, "\x50\x50\x75\xfd\x75\xfa\x74\x02\xff\xe0\xc3\x90\xeb\xf8\xeb\xfa", 16, 100);
    const uint32_t outer = loop_nest_find(nest, 100), inner = loop_nest_find(nest, 103),
                   cases = loop_nest_find(nest, 112);
    assert_int_equal(nest->loops->len, 4);
    assert_int_equal(loop_nest_at(nest, inner)->outer, outer);
    assert_int_equal(loop_nest_at(nest, inner)->header, 101);
    assert_int_equal(loop_nest_at(nest, outer)->last_branch, 104);
    assert_int_equal(loop_nest_at(nest, cases)->header, 106);
    /* A jump backwards is not always a loop. */
    assert_int_equal(loop_nest_find(nest, 110) + loop_nest_find(nest, 111) + loop_nest_find(nest, 114), 0);
}

TEST(any_code_gives_a_sound_nest)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(FlowDecoder) decoder = flow_decoder_new();
    for (int round = 0; round < 1000; round++) {
        uint8_t code[200];
        for (size_t i = 0; i < sizeof code; i += 2) {
            code[i] =
                (const uint8_t[]){0x75, 0x75, 0x75, 0xeb, 0xb0, 0xb0, 0xb0, 0xff}[g_rand_int(random) % 8];
            code[i + 1] = code[i] == 0xff ? 0xe0 : (uint8_t)(g_rand_int_range(random, -20, 20) * 2);
        }
        g_autoptr(LoopNest) nest = loop_nest_new(decoder, code, sizeof code, 4096);
        for (uint32_t loop = 1; loop < nest->loops->len; loop++) {
            assert_in_range(loop_nest_at(nest, loop)->outer, 0, loop - 1);
            assert_int_equal(loop_nest_find(nest, loop_nest_at(nest, loop)->header), loop);
        }
    }
}

static int open_nothing(G_GNUC_UNUSED const void *context, G_GNUC_UNUSED const char *path)
{
    return -1;
}

/* Returns how many of the places have a line. */
static size_t describe_file(int file, uint64_t text_start, size_t text_size)
{
    g_autoptr(Binary) binary = binary_open(dup(file));
    g_autoptr(SymbolTable) symbols = symbol_table_new();
    if (binary)
        binary_add_symbols(binary, SYMBOLS_CODE, symbols);
    DebugInfo *info = debug_info_open(file, open_nothing, NULL);
    size_t described = 0;
    for (uint64_t address = text_start; info && address < text_start + text_size;
         address += text_size / 100) {
        SourceFrame frames[MOST_SOURCE_FRAMES];
        const size_t count = debug_info_frames(info, address, frames);
        described += count > 0 && frames[count - 1].line > 0 && symbol_table_find(symbols, address);
    }
    debug_info_free(info);
    return described;
}

TEST(damaged_files_are_survived)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    g_autoptr(Binary) self = binary_open(open("/proc/self/exe", O_RDONLY));
    const Section text = binary_section(self, ".text");
    g_autofree char *whole = NULL;
    gsize size;
    assert_true(g_file_get_contents("/proc/self/exe", &whole, &size, NULL));
    const size_t described = describe_file(open("/proc/self/exe", O_RDONLY), text.address, text.size);
    if (binary_has_section(self, ".debug_info"))
        assert_true(described > 0);
    for (size_t round = 1; round <= 40; round++) {
        const int file = memfd_create("damaged", 0);
        assert_int_equal(write(file, whole, size), size);
        for (size_t i = 0; i < round * round; i++)
            assert_int_equal(
                pwrite(file, &(uint32_t){g_rand_int(random)}, 1, (off_t)(g_rand_int(random) % size)), 1);
        describe_file(file, text.address, text.size);
    }
}

static SymbolTable *kernel_of(const char *list, const KernelAnchor *anchor)
{
    const int descriptor = memfd_create("kallsyms", 0);
    assert_int_equal(pwrite(descriptor, list, strlen(list), 0), strlen(list));
    return kernel_functions(descriptor, anchor);
}

TEST(a_kernel_is_named_wherever_it_was_booted)
{
    const char *list = "ffffffff81000000 T _stext\n"
                       "ffffffff810000f0 T __pfx_vfs_read\n"
                       "ffffffff81000100 t alias\n"
                       "ffffffff81000100 T vfs_read\n"
                       "short\n"
                       "ffffffff81000180 D table\n"
                       "ffffffff81000200 T _etext\n"
                       "ffffffffc0000000 t probe\t[driver]\n";
    g_autoptr(SymbolTable) running = kernel_of(list, NULL);
    assert_string_equal(symbol_table_find(running, 0xffffffff810001ff)->name, "vfs_read");
    assert_string_equal(symbol_table_find(running, 0xffffffffc0000010)->name, "probe");
    assert_null(symbol_table_find(running, 0xffffffff90000000));

    g_autoptr(SymbolTable) moved = kernel_of(list, &(KernelAnchor){(char *)"_stext", 0xffffffff85000000});
    assert_string_equal(symbol_table_find(moved, 0xffffffff85000100)->name, "vfs_read");
    assert_null(symbol_table_find(moved, 0xffffffff81000100));
    assert_null(symbol_table_find(moved, 0xffffffffc4000010));

    assert_null(kernel_of(list, &(KernelAnchor){(char *)"absent", 0xffffffff85000000}));
    assert_null(kernel_of("0000000000000000 T _stext\n0000000000000000 T vfs_read\n", NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(demangles_and_drops_suffixes),
        cmocka_unit_test(shortens_what_says_least_first),
        cmocka_unit_test(shortened_names_fit_and_stay_distinct),
        cmocka_unit_test(disassembles_every_byte),
        cmocka_unit_test(remembered_opcodes_decode_like_new_ones),
        cmocka_unit_test(tells_vectors_from_scalars),
        cmocka_unit_test(finds_nested_loops_and_switches),
        cmocka_unit_test(any_code_gives_a_sound_nest),
        cmocka_unit_test(a_kernel_is_named_wherever_it_was_booted),
        cmocka_unit_test(damaged_files_are_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
