#include "cache/model.h"

#include "support/unit.h"

/* Each set is a list in order of use. */
typedef struct {
    uint32_t sets, ways;
    uint64_t *lines, *arrivals;
} Naive;

static Naive naive_new(uint32_t sets, uint32_t ways)
{
    return (Naive){sets, ways, g_new0(uint64_t, sets * ways), g_new0(uint64_t, sets * ways)};
}

static bool naive_access(Naive *cache, uint64_t line, uint64_t now, CacheMiss *miss)
{
    const uint32_t set = (uint32_t)(line % cache->sets);
    uint64_t *lines = cache->lines + set * cache->ways, *arrivals = cache->arrivals + set * cache->ways;
    uint32_t at = 0;
    while (at + 1 < cache->ways && lines[at] != line)
        at++;
    const bool hit = lines[at] == line;
    const uint64_t arrival = hit ? arrivals[at] : now;
    *miss =
        (CacheMiss){.victim = lines[at], .stay = now - arrivals[at], .set = set, .evicts = lines[at] != 0};
    memmove(lines + 1, lines, at * sizeof *lines);
    memmove(arrivals + 1, arrivals, at * sizeof *arrivals);
    lines[0] = line;
    arrivals[0] = arrival;
    return hit;
}

static bool naive_level(Naive *sets, Naive *full, uint64_t line, uint64_t now, CacheMiss *miss)
{
    const bool full_hit = naive_access(full, line, now, miss), hit = naive_access(sets, line, now, miss);
    miss->conflict = full_hit;
    return hit;
}

static uint64_t random_line(GRand *random, uint64_t previous, uint32_t l2_lines)
{
    switch (g_rand_int_range(random, 0, 6)) {
    case 0:
        return previous + 1;
    case 1:
        return 1 + g_rand_int(random) % (2 * l2_lines);
    case 2:
        return 1 + g_rand_int(random) % 24 * CACHE_HINTS;
    default:
        return 1 + g_rand_int(random) % (l2_lines / 8);
    }
}

static void compare_with_naive(CacheGeometry geometry, guint32 seed)
{
    g_autoptr(CacheModel) model = cache_model_new(&geometry);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    const uint32_t l2_lines = geometry.l2.bytes / CACHE_LINE_BYTES;
    Naive naive[] = {
        naive_new(cache_shape_sets(geometry.l1d), geometry.l1d.ways),
        naive_new(1, geometry.l1d.bytes / CACHE_LINE_BYTES),
        naive_new(cache_shape_sets(geometry.l2), geometry.l2.ways),
        naive_new(1, l2_lines),
        naive_new(cache_shape_sets(geometry.l1i), geometry.l1i.ways),
    };
    uint64_t now = 0, line = 1, conflicts = 0;
    for (int i = 0; i < 60000; i++) {
        CacheMiss wanted[LEVEL_COUNT], got[LEVEL_COUNT];
        line = random_line(random, line, l2_lines);
        if (i % 5000 == 0)
            cache_model_skip(model);
        if (g_rand_int(random) % 4 == 0) {
            cache_model_fetch_code(model, line);
            if (!naive_access(&naive[4], line, now, wanted))
                naive_level(&naive[2], &naive[3], line, now, wanted);
            continue;
        }
        unsigned missed = 0;
        for (now++; missed < LEVEL_COUNT &&
                    !naive_level(&naive[2 * missed], &naive[2 * missed + 1], line, now, &wanted[missed]);)
            missed++;
        assert_int_equal(cache_model_access(model, line, got), missed);
        for (unsigned level = 0; level < missed; level++) {
            assert_int_equal(got[level].set, wanted[level].set);
            assert_int_equal(got[level].conflict, wanted[level].conflict);
            assert_int_equal(got[level].evicts, wanted[level].evicts);
            assert_true(!got[level].evicts ||
                        (got[level].victim == wanted[level].victim && got[level].stay == wanted[level].stay));
            conflicts += got[level].conflict;
        }
    }
    assert_true(conflicts > 0);
    for (size_t i = 0; i < G_N_ELEMENTS(naive); i++) {
        g_free(naive[i].lines);
        g_free(naive[i].arrivals);
    }
}

TEST(agrees_with_a_naive_model)
{
    compare_with_naive((CacheGeometry){{1024, 2}, {2048, 4}, {16384, 8}, {0}}, 1);
    compare_with_naive((CacheGeometry){{1536, 3}, {3072, 12}, {19200, 10}, {0}}, 2);
    compare_with_naive((CacheGeometry){{512, 1}, {448, 1}, {8192, 2}, {0}}, 3);
}

/* How many L2 misses of the second walk are conflicts, and how many of those survive random placement. */
static void walk_twice(uint64_t stride_lines, uint64_t steps, uint64_t *conflicts, uint64_t *physical)
{
    g_autoptr(CacheModel) model =
        cache_model_new(&(CacheGeometry){{32 << 10, 8}, {32 << 10, 8}, {512 << 10, 8}, {0}});
    *conflicts = *physical = 0;
    for (uint64_t i = 0; i < 2 * steps; i++) {
        CacheMiss misses[LEVEL_COUNT];
        if (cache_model_access(model, 1 + i % steps * stride_lines, misses) == LEVEL_COUNT) {
            *conflicts += misses[LEVEL_L2].conflict;
            *physical += misses[LEVEL_L2].physical;
        }
    }
}

TEST(random_placement_cures_only_some_conflicts)
{
    uint64_t conflicts, physical;
    walk_twice(128, 1024, &conflicts, &physical); /* more lines than all sets of that offset hold */
    assert_int_equal(conflicts, 1024);
    assert_int_equal(physical, 1024);
    walk_twice(1024, 16, &conflicts, &physical);
    assert_int_equal(conflicts, 16);
    assert_int_equal(physical, 0);
    walk_twice(1, 20000, &conflicts, &physical);
    assert_int_equal(conflicts, 0);
}

TEST(only_first_touches_after_a_skip_are_unsure)
{
    g_autoptr(CacheModel) model = cache_model_new(&(CacheGeometry){{1024, 2}, {1024, 2}, {8192, 2}, {0}});
    CacheMiss misses[LEVEL_COUNT];
    cache_model_access(model, 1, misses);
    cache_model_skip(model);
    for (int i = 0; i < 10; i++)
        cache_model_access(model, 1, misses);
    assert_int_equal(cache_model_unsure(model, LEVEL_L1D), 1);
}

TEST(reads_a_requested_geometry)
{
    CacheGeometry geometry;
    assert_true(cache_geometry_choose(&geometry, "L1D=48k:12, l2=1280KiB:10", NULL));
    assert_int_equal(cache_shape_sets(geometry.l1d), 64);
    assert_int_equal(cache_shape_sets(geometry.l2), 2048);
    const char *const wrong[] = {"l2", "l3=1M:8", "l2=1M:0", "l2=1000:8", "l2=1T:8", "l2=128M:8", "l2=-1:8"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        g_autoptr(GError) error = NULL;
        assert_false(cache_geometry_choose(&geometry, wrong[i], &error));
        assert_non_null(strstr(error->message, wrong[i]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_a_naive_model),
        cmocka_unit_test(random_placement_cures_only_some_conflicts),
        cmocka_unit_test(only_first_touches_after_a_skip_are_unsure),
        cmocka_unit_test(reads_a_requested_geometry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
