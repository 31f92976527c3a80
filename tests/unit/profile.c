#include "profile/profile.h"

#include "support/unit.h"

TEST(equal_strings_share_an_id)
{
    g_autoptr(Profile) profile = profile_new();
    assert_int_equal(profile_intern(profile, ""), 0);
    assert_int_equal(profile_intern(profile, "main"), profile_intern_bytes(profile, "mainly", 4));
    const StringId code = profile_intern_bytes(profile, "main\0!", 6);
    assert_int_not_equal(code, profile_intern(profile, "main"));
    assert_int_equal(profile_bytes(profile, code)->length, 6);
}

TEST(a_revision_keeps_the_id_and_is_noted_once)
{
    g_autoptr(Profile) profile = profile_new();
    profile->revisions = g_array_new(FALSE, FALSE, sizeof(Revision));
    const LocationId id = profile_put_location(profile, &(Location){.address = 16, .frame = 1});
    for (int i = 0; i < 2; i++)
        assert_int_equal(profile_put_location(profile, &(Location){.address = 16, .frame = 2}), id);
    assert_int_equal(profile_location(profile, id)->frame, 2);
    assert_int_equal(profile->revisions->len, 1);
}

TEST(rows_are_found_again_as_the_table_grows)
{
    g_autoptr(Profile) profile = profile_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    static StackId ids[200][200];
    for (int i = 0; i < 100000; i++) {
        const Stack stack = {g_rand_int(random) % 200, g_rand_int(random) % 200};
        StackId *id = &ids[stack.caller][stack.location];
        assert_int_equal(profile_find_stack(profile, &stack), *id);
        *id = profile_put_stack(profile, &stack);
        assert_memory_equal(profile_stack(profile, *id), &stack, sizeof stack);
    }
}

TEST(the_schema_covers_every_field_and_refers_upwards)
{
    for (TableKind table = 0; table < TABLE_COUNT; table++) {
        size_t covered = 0;
        for (const FieldSchema *field = profile_schema[table].fields; field->name; field++) {
            assert_int_equal(field->offset, covered);
            assert_true(field->refers_to <= table || field->refers_to >= TABLE_COUNT);
            covered += field->size;
        }
        assert_in_range(profile_schema[table].row_size - covered, 0, sizeof(uint32_t));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_strings_share_an_id),
        cmocka_unit_test(a_revision_keeps_the_id_and_is_noted_once),
        cmocka_unit_test(rows_are_found_again_as_the_table_grows),
        cmocka_unit_test(the_schema_covers_every_field_and_refers_upwards),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
