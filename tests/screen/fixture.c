/* `fixture before|after|other-caches|odd|varied|measured-N|replayed-N FILE`: writes a made-up session. The
 * last two are random, with N functions and ten times as many stacks. With --live for FILE, it shows it as a
 * recording of the whole machine that is under way. */
#include <stdatomic.h>
#include <stdio.h>

#include "base/clock.h"
#include "session/session.h"
#include "support/synthetic.h"
#include "ui/ui.h"

#define TICK_NS (20 * NS_PER_MS)

#define SOURCE                                 \
    "static long lookup(const Table *table)\n" \
    "{\n"                                      \
    "    long key = table->next_key;\n"        \
    "    return table->slots[key];\n"          \
    "}\n"                                      \
    "\n"                                       \
    "static void multiply(void)\n"             \
    "{\n"                                      \
    "    for (int k = 0; k < N; k++) {\n"      \
    "        double left = a[i][k];\n"         \
    "%s"                                       \
    "        sum += left * b[k][j];\n"         \
    "    }\n"                                  \
    "}\n"

static void add_source(const Synthetic *synthetic, const char *text)
{
    Profile *profile = synthetic->profile;
    profile_put_source_file(profile, &(SourceFile){synthetic->module, profile_intern(profile, "sim.c"),
                                                   profile_intern(profile, text)});
}

static void add_work(Synthetic *synthetic, const char *stack, unsigned milliseconds, unsigned thousand_misses)
{
    synthetic_samples(synthetic, stack, EVENT_TIME, milliseconds, NS_PER_MS);
    synthetic_samples(synthetic, stack, "instructions", milliseconds, 2000000);
    synthetic_samples(synthetic, stack, "l2-miss", thousand_misses, 1000);
}

/* After: multiply gains a line and misses a quarter as often, and `reindex` replaces `shuffle`. */
static Profile *simulation(bool after)
{
    Synthetic synthetic = synthetic_new();
    g_autofree char *source = g_strdup_printf(SOURCE, after ? "        prefetch(&b[k + 8][j]);\n" : "");
    add_source(&synthetic, source);
    synthetic.time_ms = 200;
    synthetic_task(&synthetic, "physics");
    synthetic_object(&synthetic, "matrix_b", 8 << 20);
    add_work(&synthetic, after ? "main:30;step:20;multiply:12" : "main:30;step:20;multiply:11", 250,
             after ? 1500 : 6000);
    add_work(&synthetic, "main:30;step:20;multiply:10", 50, 1000);
    synthetic.time_ms = 800;
    synthetic_thread(&synthetic, 4127, 4128, "sim", "worker");
    synthetic_task(&synthetic, "io");
    synthetic_object(&synthetic, "slots", 64 << 10);
    add_work(&synthetic, "main:30;step:21;lookup:4", 60, 1500);
    add_work(&synthetic, "main:31;load:25;lookup:4", 30, 500);
    synthetic_object(&synthetic, NULL, 0);
    add_work(&synthetic, "main:32;checksum:40", 600, 10);
    add_work(&synthetic, "main:31;load:26;libc.so.6!memcpy", 8, 690);
    add_work(&synthetic, after ? "main:33;reindex:50" : "main:33;shuffle:50", 2, 300);
    return synthetic.profile;
}

/* The same as before, but attached to for twice as long, on a larger L2. */
static Profile *on_other_caches(void)
{
    Profile *profile = simulation(false);
    Run run = *profile_run(profile, 1);
    run.geometry.l2.bytes *= 2;
    run.duration_ns *= 2;
    run.target = TARGET_ATTACHED;
    profile_put_run(profile, &run);
    return profile;
}

/* Text that would retitle or clear a terminal, or upset its columns. */
static Profile *odd_names(void)
{
    Synthetic synthetic = synthetic_new();
    synthetic_thread(&synthetic, 1, 2, "odd", "t\033]2;OWNED\a");
    add_source(&synthetic, "int x; /* \033]2;OWNED\a \xc2\x9b"
                           "2J \xff */\n");
    add_work(&synthetic,
             "main;evil\033]2\a\xc2\x9b"
             "name:1",
             10, 400);
    add_work(&synthetic, "main;計算する", 10, 300);
    add_work(&synthetic, "main;cafe\u0301", 10, 200);
    add_work(&synthetic, "main;とても長い関数の名前はここで切られなければならないのです", 10, 150);
    add_work(&synthetic, "main;plain", 10, 100);
    return synthetic.profile;
}

static Profile *make(const char *kind)
{
    const bool replayed = g_str_has_prefix(kind, "replayed-");
    if (replayed || g_str_has_prefix(kind, "measured-")) {
        const uint32_t functions = (uint32_t)g_ascii_strtoull(strchr(kind, '-') + 1, NULL, 10);
        return synthetic_random((SyntheticShape){.seed = 1 + replayed,
                                                 .functions = functions,
                                                 .stacks = 10 * functions,
                                                 .samples = 20 * functions,
                                                 .depth = replayed ? 100 : 30,
                                                 .threads = 8,
                                                 .windows = replayed ? functions / 10 : 0,
                                                 .varied = replayed});
    }
    if (g_str_equal(kind, "other-caches"))
        return on_other_caches();
    if (g_str_equal(kind, "varied"))
        return synthetic_random((SyntheticShape){.seed = 2,
                                                 .functions = 200,
                                                 .stacks = 2000,
                                                 .samples = 8000,
                                                 .depth = 60,
                                                 .threads = 3,
                                                 .windows = 40,
                                                 .varied = true});
    return g_str_equal(kind, "odd") ? odd_names() : simulation(g_str_equal(kind, "after"));
}

static atomic_bool ended;

static void *keep_recording(void *profile)
{
    for (; !ended; g_usleep(TICK_NS / NS_PER_US)) {
        profile_lock(profile);
        Run run = *profile_run(profile, 1);
        run.duration_ns += TICK_NS;
        profile_put_run(profile, &run);
        profile_unlock(profile);
    }
    return NULL;
}

/* It takes as long as a file named "stall" exists. */
static bool print_pid(G_GNUC_UNUSED void *recording, pid_t pid, G_GNUC_UNUSED GError **error)
{
    while (g_file_test("stall", G_FILE_TEST_EXISTS))
        g_usleep(TICK_NS / NS_PER_US);
    return printf("%d\n", pid) > 0;
}

static bool show_live(Profile *profile, GError **error)
{
    Run run = *profile_run(profile, 1);
    run.state = RUN_RECORDING;
    run.target = TARGET_MACHINE;
    profile_put_run(profile, &run);
    GThread *recorder = g_thread_new("recorder", keep_recording, profile);
    const UiLive live = {.output_fd = -1, .replay_process = print_pid};
    const bool shown = ui_run(&(UiConfig){.profile = profile, .live = &live}, error);
    ended = true;
    g_thread_join(recorder);
    return shown;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    g_autoptr(Profile) profile = make(argv[1]);
    g_autoptr(GError) error = NULL;
    if (!(g_str_equal(argv[2], "--live") ? show_live(profile, &error)
                                         : session_save(profile, argv[2], &error)))
        fprintf(stderr, "%s\n", error->message);
    return error != NULL;
}
