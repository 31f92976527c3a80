#include "support/unit.h"

#include <curses.h>
#include <glib/gstdio.h>

#include "ui/action.h"
#include "ui/list.h"
#include "ui/transcript.h"

static char *read_manual(const char *name)
{
    g_autofree char *path = g_build_filename(g_getenv("ROOT") ? g_getenv("ROOT") : ".", "man", name, NULL);
    char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

TEST(the_manual_lists_exactly_the_actions)
{
    g_autoptr(GString) list = g_string_new(".Sh KEYS\n");
    for (Action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
        if (actions[action].section)
            g_string_append_printf(list, "%s.Ss %s\n.Bl -tag -width \"Esc Backspace\" -compact\n",
                                   action > ACTION_NONE + 1 ? ".El\n" : "", actions[action].section);
        g_autoptr(GString) keys = g_string_new(actions[action].keys);
        g_string_replace(keys, "\\", "\\e", 0);
        g_string_append_printf(list, ".It Ic \"\\&%s\\&\"\n%s.\n", keys->str, actions[action].help);
    }
    g_string_append(list, ".El\n.Sh ");
    g_autofree char *manual = read_manual("hotmiss-screen.7");
    if (!strstr(manual, list->str)) {
        puts(list->str);
        fail_msg("hotmiss-screen.7 needs the section above");
    }
}

TEST(no_key_has_two_actions)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (Action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
        g_auto(GStrv) keys = g_strsplit(actions[action].keys, " ", -1);
        for (char **key = keys; *key; key++)
            assert_true(g_hash_table_add(seen, g_strdup(*key)));
    }
    assert_int_equal(action_for((Input){.kind = INPUT_KEY, .code = KEY_F(6)}), ACTION_SORT);
    assert_int_equal(action_for((Input){.kind = INPUT_CHARACTER, .code = '\f'}), ACTION_REDRAW);
    assert_int_equal(action_for((Input){.kind = INPUT_CHARACTER, .code = KEY_DOWN}), ACTION_NONE);
}

#define ROLE_NAME(constant, key) key,
TEST(the_manual_names_every_role)
{
    static const char *const roles[] = {THEME_ROLES(ROLE_NAME)};
    g_autofree char *manual = read_manual("hotmiss-theme.5");
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
        g_autofree char *pattern = g_strdup_printf("^\\.It Cm (.* )?%s( |$)", roles[i]);
        assert_true(g_regex_match_simple(pattern, manual, G_REGEX_MULTILINE, 0));
    }
}

TEST(built_in_themes_show_the_cursor_with_any_number_of_colours)
{
    g_auto(GStrv) names = theme_names();
    assert_true(g_strv_length(names) >= 4);
    for (char **name = names; *name; name++)
        for (int colours = 0; colours <= 256; colours = colours ? colours * 32 : 8) {
            Theme theme;
            assert_true(theme_load(&theme, *name, colours, NULL));
            for (Role role = 0; role < ROLE_COUNT; role++)
                assert_true(theme.styles[role].foreground < colours &&
                            theme.styles[role].background < colours);
            const Style cursor = theme.styles[ROLE_CURSOR];
            assert_true(cursor.background != COLOUR_DEFAULT || cursor.attributes & A_REVERSE);
        }
}

static bool load_own_theme(const char *name, const char *text, Theme *theme, GError **error)
{
    g_autofree char *folder = g_build_filename(g_get_user_config_dir(), "hotmiss", "themes", NULL);
    g_autofree char *path = g_strdup_printf("%s/%s.theme", folder, name);
    g_mkdir_with_parents(folder, 0700);
    assert_true(g_file_set_contents(path, text, -1, NULL));
    const bool loaded = theme_load(theme, name, 8, error);
    g_remove(path);
    g_rmdir(folder);
    *strrchr(folder, '/') = '\0';
    g_rmdir(folder);
    return loaded;
}

TEST(a_theme_builds_on_the_one_that_it_hides)
{
    Theme theme;
    assert_true(load_own_theme(
        "dark", "\ufeff# mine\r\ninherit = dark\r\n\r\nHot = 200 | Red on blue\tbold\r\nbar=99\n", &theme,
        NULL));
    assert_int_equal(theme.styles[ROLE_HOT].foreground, COLOR_RED);
    assert_int_equal(theme.styles[ROLE_HOT].background, COLOR_BLUE);
    assert_int_equal(theme.styles[ROLE_HOT].attributes, A_BOLD);
    assert_int_equal(theme.styles[ROLE_BAR].foreground, COLOR_GREEN);
}

TEST(a_mistake_in_a_theme_names_its_file_and_key)
{
    static const char *const cases[][2] = {
        {"hot = 256", "mine.theme: hot: '256'"},       {"hot = red on", "mine.theme: hot: 'on'"},
        {"hot = on bold", "mine.theme: hot: 'bold'"},  {"hot = red | rde", "mine.theme: hot: 'rde'"},
        {"hott = red", "mine.theme: hott: "},          {"inherit = dusk", "mine.theme: inherit: "},
        {"[colors]\nhot=red", "mine.theme: [colors]"}, {"hot red", "hot red"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Theme theme;
        g_autoptr(GError) error = NULL;
        assert_false(load_own_theme("mine", cases[i][0], &theme, &error));
        assert_non_null(strstr(error->message, cases[i][1]));
    }
}

TEST(output_reads_the_same_however_it_is_cut)
{
    static const char bytes[] =
        "\033[1;31mred\033[m\r\n10%\r99%\n\033]0;title\033\\a\tb\nnö\bo\033(B\a\n\033]open\nend";
    static const char *const lines[] = {"red", "99%", "a       b", "no", "", "end"};
    for (size_t cut = 0; cut < sizeof bytes; cut++) {
        Transcript *transcript = transcript_new();
        transcript_add(transcript, bytes, cut);
        transcript_add(transcript, bytes + cut, sizeof bytes - 1 - cut);
        assert_int_equal(transcript_length(transcript), G_N_ELEMENTS(lines));
        for (int i = 0; i < transcript_length(transcript); i++)
            assert_string_equal(transcript_line(transcript, i), lines[i]);
        transcript_free(transcript);
    }
}

/* A tree of numbers, in which n has the children 4n + 1 to 4n + 4, in an order that the owner turns. */
static void list_numbers(List *list, const ListLine *parent, GPtrArray *items)
{
    const uintptr_t number = parent ? (uintptr_t)parent->item : 0;
    for (uintptr_t i = 0; i < 4 && number < 200; i++)
        g_ptr_array_add(items, (void *)(4 * number + 1 + (i + *(const unsigned *)list->owner) % 4));
}

static uint64_t number_identity(const void *item)
{
    return (uintptr_t)item;
}

TEST(the_cursor_and_the_folding_outlast_any_reordering)
{
    static const ListOps ops = {.items = list_numbers, .identity = number_identity, .tree = true};
    static const Action moves[] = {ACTION_UP,    ACTION_DOWN, ACTION_DOWN,      ACTION_RIGHT,
                                   ACTION_RIGHT, ACTION_LEFT, ACTION_PAGE_DOWN, ACTION_FIRST};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned turn = 0;
    List list;
    list_init(&list, &ops, &turn);
    list_load(&list);
    for (int step = 0; step < 2000; step++) {
        list_act(&list, moves[g_rand_int(random) % G_N_ELEMENTS(moves)]);
        const void *current = list_current(&list);
        const int length = list_length(&list);
        turn = g_rand_int(random);
        list_load(&list);
        assert_ptr_equal(list_current(&list), current);
        assert_int_equal(list_length(&list), length);
    }
    assert_true(list_length(&list) > 20);
    list_deinit(&list);
}

TEST(the_top_of_a_list_is_sent_alone_only_if_it_has_the_same_rows)
{
    static const ListOps ops = {.items = list_numbers, .identity = number_identity, .tree = true};
    unsigned turn = 0;
    List list;
    list_init(&list, &ops, &turn);
    list_load(&list);
    list_place(&list, (Area){0, 3, 40, 10});
    list_note_shown(&list, INT_MAX);
    assert_int_equal(list_lines_in_place(&list, 2), 2);
    turn = 1;
    list_load(&list);
    assert_int_equal(list_lines_in_place(&list, 3), 0);
    assert_int_equal(list_lines_in_place(&list, 5), 4);

    /* The terminal still has 1 on the first line. */
    list_point(&list, (Input){INPUT_CLICK, .x = 20, .y = 3});
    assert_int_equal(number_identity(list_current(&list)), 1);
    list_deinit(&list);
}

int main(void)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_setenv("XDG_CONFIG_HOME", folder, true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_manual_lists_exactly_the_actions),
        cmocka_unit_test(no_key_has_two_actions),
        cmocka_unit_test(the_manual_names_every_role),
        cmocka_unit_test(built_in_themes_show_the_cursor_with_any_number_of_colours),
        cmocka_unit_test(a_theme_builds_on_the_one_that_it_hides),
        cmocka_unit_test(a_mistake_in_a_theme_names_its_file_and_key),
        cmocka_unit_test(output_reads_the_same_however_it_is_cut),
        cmocka_unit_test(the_cursor_and_the_folding_outlast_any_reordering),
        cmocka_unit_test(the_top_of_a_list_is_sent_alone_only_if_it_has_the_same_rows),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    g_rmdir(folder);
    return failures;
}
