#include "session/session.h"

#include <sys/mman.h>
#include <unistd.h>

#include "support/random_profile.h"
#include "support/unit.h"

TEST(a_growing_profile_round_trips)
{
    for (guint32 seed = 1; seed <= 30; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Profile) written = profile_new();
        const int fd = memfd_create("session", 0);
        SessionWriter *writer = session_writer_new(written, dup(fd), "test");
        for (int second = 0; second < 4; second++) {
            random_profile_grow(written, random, seed);
            const EventId mean = profile_add_event(written, 1, second % 2 ? "stay" : "age", (Event){0});
            Event revised = *profile_event(written, mean);
            revised.per = profile_add_event(written, 1, second < 2 ? "evict" : "fill", (Event){0});
            profile_put_event(written, &revised);
            assert_true(session_writer_flush(writer, NULL));
        }
        assert_true(session_writer_close(writer, NULL));
        g_autoptr(Profile) loaded = profile_new();
        lseek(fd, 0, SEEK_SET);
        assert_true(session_read(loaded, fd, "test", NULL));
        close(fd);
        assert_int_equal(profile_digest(loaded), profile_digest(written));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_growing_profile_round_trips),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
