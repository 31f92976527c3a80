#include "session/store.h"

#include <unistd.h>

#include "support/unit.h"

static int start_run(const char *label)
{
    g_autofree char *path = NULL;
    const int fd = store_create(label, &path, NULL);
    assert_int_equal(write(fd, "x", 1), 1);
    return fd;
}

static const char *label_at(const GPtrArray *sessions, guint place)
{
    return ((const StoredSession *)sessions->pdata[place])->label;
}

TEST(the_last_twenty_and_those_under_way_are_kept)
{
    const int running = start_run("/usr/bin/long run");
    for (int i = 1; i <= 25; i++) {
        g_autofree char *label = g_strdup_printf("job%d", i);
        close(start_run(label));
    }
    g_autoptr(GPtrArray) sessions = store_list();
    assert_int_equal(sessions->len, STORE_KEPT_SESSIONS + 1);
    assert_string_equal(label_at(sessions, 0), "job25");
    assert_string_equal(label_at(sessions, STORE_KEPT_SESSIONS - 1), "job6");
    assert_string_equal(label_at(sessions, STORE_KEPT_SESSIONS), "long_run");

    close(running);
    close(start_run("last"));
    g_autoptr(GPtrArray) later = store_list();
    assert_int_equal(later->len, STORE_KEPT_SESSIONS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_last_twenty_and_those_under_way_are_kept)};
    g_autofree char *state = g_dir_make_tmp(NULL, NULL);
    g_setenv("XDG_STATE_HOME", state, TRUE);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    g_spawn_sync(NULL, (char *[]){(char *)"rm", (char *)"-r", state, NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL,
                 NULL, NULL, NULL, NULL, NULL);
    return failures;
}
