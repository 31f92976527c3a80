#include "query/annotate.h"

#include <glib/gstdio.h>

#include "support/figures.h"
#include "support/synthetic.h"
#include "support/unit.h"

static const char source[] = "#include <a.h>\n\nint step(void)\n{\n\twork();\n\treturn 1;\n}\n\nint other;\n";

TEST(source_comes_from_the_profile_before_the_disk)
{
    Synthetic s = synthetic_new();
    g_autoptr(Profile) profile = s.profile;
    synthetic_samples(&s, "step:5", "l2-miss", 3, 1);
    synthetic_samples(&s, "step", "l2-miss", 1, 1);
    synthetic_samples(&s, "step:900", "l2-miss", 2, 1);
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    const Row *step = function_named(query, "step");

    g_autoptr(Annotation) bare = annotation_new(query, step, NULL);
    assert_true(!bare->has_source && bare->line_count == 3 && strstr(bare->note, "--source-path"));

    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "sim.c", NULL);
    g_autofree char *folders = g_strconcat("/nowhere:", folder, NULL);
    assert_true(g_file_set_contents(path, "1\n2\n3\n4\nedited\n", -1, NULL));
    g_autoptr(Annotation) from_disk = annotation_new(query, step, folders);
    assert_true(from_disk->has_source && strstr(from_disk->note, "as it is now"));

    SourceFile file = {s.module, profile_intern(profile, "sim.c"), 0};
    file.text = profile_intern(profile, source);
    profile_put_source_file(profile, &file);
    g_autoptr(Annotation) recorded = annotation_new(query, step, folders);
    assert_true(g_remove(path) == 0 && g_rmdir(folder) == 0);
    assert_null(recorded->note);
    const uint32_t numbers[] = {3, 4, 5, 6, 7, 900, 0};
    assert_int_equal(recorded->line_count, G_N_ELEMENTS(numbers));
    double sum = 0;
    for (size_t i = 0; i < recorded->line_count; i++) {
        assert_int_equal(recorded->lines[i].number, numbers[i]);
        sum += recorded->lines[i].row ? self_of(query, recorded->lines[i].row, "l2-miss").value : 0;
    }
    assert_same(sum, 6);
    assert_string_equal(recorded->lines[2].text, "        work();");
}

static StackId place(Synthetic *s, StackId caller, const char *frames, uint64_t address)
{
    const LocationId named = profile_stack(s->profile, synthetic_stack(s, frames))->location;
    const Location location = {address, s->module, .frame = profile_location(s->profile, named)->frame};
    return profile_put_stack(s->profile, &(Stack){caller, profile_put_location(s->profile, &location)});
}

static void miss_at(const Synthetic *s, StackId stack, uint64_t count)
{
    const EventId event = profile_add_event(s->profile, s->run, "l2-miss", (Event){0});
    profile_put_observation(s->profile, &(Observation){count, stack, s->context, 0, (uint16_t)event, 0});
}

TEST(instructions_carry_their_counts_their_calls_and_their_jumps)
{
    Synthetic s = synthetic_new();
    g_autoptr(Profile) profile = s.profile;
    /* mov rax, [rax]; call elsewhere; jne to the start; ret */
    const uint8_t bytes[] = {0x48, 0x8b, 0x00, 0xe8, 0, 1, 0, 0, 0x75, 0xf6, 0xc3};
    miss_at(&s, place(&s, 0, "step:5+next:2", 0x100), 7);
    miss_at(&s, place(&s, 0, "step:6", 0x103), 1);
    miss_at(&s, place(&s, place(&s, 0, "step:6", 0x107), "work", 0x208), 20);
    profile_put_code(profile,
                     &(Code){0x100, s.module, 1, profile_intern_bytes(profile, bytes, sizeof bytes)});
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);

    g_autoptr(Annotation) step = annotation_new(query, function_named(query, "step"), NULL);
    assert_int_equal(step->instruction_count, 4);
    const AssemblyLine *load = &step->instructions[0], *call = load + 1, *jump = load + 2;
    assert_true(g_str_has_prefix(load->text, "mov") && load->jumped_to && load->line == 5);
    assert_string_equal(load->inlined, "next");
    assert_same(self_of(query, load->row, "l2-miss").value, 7);
    assert_same(self_of(query, call->row, "l2-miss").value, 1);
    assert_same(total_of(query, call->row, "l2-miss").value, 21);
    assert_true(call->jump_target == 0 && jump->jump_target == 0x100 && !jump->row);

    g_autoptr(Annotation) work = annotation_new(query, function_named(query, "work"), NULL);
    assert_true(!work->has_code && work->instruction_count == 1 && work->instructions[0].address == 0x208);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(source_comes_from_the_profile_before_the_disk),
        cmocka_unit_test(instructions_carry_their_counts_their_calls_and_their_jumps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
