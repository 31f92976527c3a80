#include "cli/exact.h"

#include <glib/gstdio.h>
#include <string.h>

#include "import/callgrind.h"

#define COUNTS_FILE "counts."
#define LOG_FILE "log."
#define LAST_LEVEL "llc-miss"

static const CallgrindSum all_sums[] = {
    {"instructions", {"Ir"}}, {"l1d-miss", {"D1mr", "D1mw"}}, {"l2-miss", {"DLmr", "DLmw"}},
    {"l1i-miss", {"I1mr"}},   {"l2-code-miss", {"ILmr"}},     {"loads", {"Dr"}},
    {"stores", {"Dw"}},       {LAST_LEVEL, {"DLmr", "DLmw"}},
};

struct Exact {
    char *folder;
    char **arguments;
    CallgrindSum sums[G_N_ELEMENTS(all_sums) + 1];
};

static bool is_named(const RecordOptions *options, const char *name)
{
    /* A second run repeats the command's side effects, so it is made only on request. */
    if (!options->events)
        return !g_str_equal(name, LAST_LEVEL) || (options->cache && strcasestr(options->cache, "llc"));
    for (char **event = options->events; *event; event++)
        if (g_ascii_strcasecmp(*event, name) == 0)
            return true;
    return false;
}

bool exact_choose_events(Plan *plan, GError **error)
{
    const RecordOptions *options = plan->options;
    for (char **name = options->events; name && *name; name++) {
        const Concept *concept = concept_named(*name);
        if (!concept || !(concept->traits & CONCEPT_EXACT))
            return error_set(
                error, ERROR_USAGE,
                "--engine exact does not count %s; choose from instructions, loads, stores, l1d-miss, "
                "l2-miss, llc-miss, l1i-miss and l2-code-miss",
                *name);
    }
    const bool second_level = is_named(options, "l2-miss") || is_named(options, "l2-code-miss");
    plan->engines = ENGINE_EXACT;
    plan->group_count = second_level && is_named(options, LAST_LEVEL) ? 2 : 1;
    for (size_t i = 0; i < G_N_ELEMENTS(all_sums); i++) {
        PlannedEvent event = {.group =
                                  g_str_equal(all_sums[i].name, LAST_LEVEL) ? (int)plan->group_count - 1 : 0};
        g_strlcpy(event.sampled.counter.name, all_sums[i].name, sizeof event.sampled.counter.name);
        if (is_named(options, all_sums[i].name))
            g_array_append_val(plan->events, event);
    }
    g_autofree char *valgrind = g_find_program_in_path("valgrind");
    return valgrind ||
           error_fail(error, "--engine exact needs Valgrind, which is not in PATH; install it, as with "
                             "'sudo apt install valgrind'");
}

/* Valgrind takes only a power of two of sets. More ways keep the size as near as can be. */
static void fit_shape(CacheShape *shape, const char *name, GString *changes)
{
    const uint32_t sets = 1U << (g_bit_storage(cache_shape_sets(*shape)) - 1),
                   way_bytes = sets * CACHE_LINE_BYTES;
    const uint32_t ways = (shape->bytes + way_bytes / 2) / way_bytes;
    if (sets != cache_shape_sets(*shape))
        g_string_append_printf(changes, "%s%s from %gK:%u to %gK:%u", changes->len ? ", and " : "", name,
                               shape->bytes / 1024.0, shape->ways, ways * way_bytes / 1024.0, ways);
    *shape = (CacheShape){ways * way_bytes, ways};
}

bool exact_fit_geometry(Plan *plan, GError **error)
{
    CacheGeometry *geometry = &plan->geometry;
    g_autoptr(GString) changes = g_string_new(NULL);
    fit_shape(&geometry->l1i, "l1i", changes);
    fit_shape(&geometry->l1d, "l1d", changes);
    fit_shape(&geometry->l2, "l2", changes);
    if (is_named(plan->options, LAST_LEVEL) && !geometry->llc.bytes)
        return error_fail(error, "this machine does not describe its last-level cache; name it, as in "
                                 "--cache llc=32M:16");
    if (is_named(plan->options, LAST_LEVEL))
        fit_shape(&geometry->llc, "llc", changes);
    if (changes->len)
        plan->rounding =
            g_strconcat("Valgrind needs a power of two of sets, so hotmiss rounded ", changes->str, NULL);
    return true;
}

static void add_shape(GStrvBuilder *words, const char *option, CacheShape shape)
{
    g_autofree char *word =
        g_strdup_printf("--%s=%u,%u,%d", option, shape.bytes, shape.ways, CACHE_LINE_BYTES);
    g_strv_builder_add(words, word);
}

static void add_file(GStrvBuilder *words, const char *option, const char *folder, const char *name)
{
    g_autoptr(GString) word = g_string_new(folder);
    g_string_replace(word, "%", "%%", 0);
    g_string_prepend(word, option);
    g_string_append_printf(word, "/%s%%p", name);
    g_strv_builder_add(words, word->str);
}

Exact *exact_new(const Plan *plan, int group, GError **error)
{
    char *folder = g_dir_make_tmp("hotmiss-XXXXXX", error);
    if (!folder)
        return NULL;
    Exact *exact = g_new0(Exact, 1);
    exact->folder = folder;
    bool last_level = false;
    for (guint i = 0, count = 0; i < plan->events->len; i++) {
        const PlannedEvent *event = &g_array_index(plan->events, PlannedEvent, i);
        for (size_t sum = 0; event->group == group && sum < G_N_ELEMENTS(all_sums); sum++)
            if (g_str_equal(all_sums[sum].name, event->sampled.counter.name))
                exact->sums[count++] = all_sums[sum];
        last_level |= event->group == group && g_str_equal(event->sampled.counter.name, LAST_LEVEL);
    }
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    /* Without the dump before a fork, the child would report its parent's counts again. */
    g_strv_builder_add_many(words, "valgrind", "--command-line-only=yes", "--tool=callgrind", "--quiet",
                            "--vgdb=no", "--cache-sim=yes", "--trace-children=yes", "--separate-recs=1",
                            "--dump-instr=yes", "--dump-before=fork", NULL);
    add_shape(words, "I1", plan->geometry.l1i);
    add_shape(words, "D1", plan->geometry.l1d);
    add_shape(words, "LL", last_level ? plan->geometry.llc : plan->geometry.l2);
    add_file(words, "--callgrind-out-file=", folder, COUNTS_FILE);
    add_file(words, "--log-file=", folder, LOG_FILE);
    g_strv_builder_add(words, "--");
    g_strv_builder_addv(words, (const char **)plan->options->command);
    exact->arguments = g_strv_builder_end(words);
    return exact;
}

static GStrv list_files(const Exact *exact, const char *prefix)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_autoptr(GDir) folder = g_dir_open(exact->folder, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(exact->folder, name, NULL);
        if (g_str_has_prefix(name, prefix))
            g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}

void exact_free(Exact *exact)
{
    if (!exact)
        return;
    g_auto(GStrv) paths = list_files(exact, "");
    for (char **path = paths; *path; path++)
        g_unlink(*path);
    g_rmdir(exact->folder);
    g_free(exact->folder);
    g_strfreev(exact->arguments);
    g_free(exact);
}

char *const *exact_arguments(const Exact *exact)
{
    return exact->arguments;
}

static bool explain_failure(const Exact *exact, GError **error)
{
    g_auto(GStrv) logs = list_files(exact, LOG_FILE);
    g_autofree char *log = NULL;
    if (*logs && g_file_get_contents(*logs, &log, NULL, NULL))
        g_strdelimit(g_strstrip(log), "\n", ' ');
    return error_fail(error, "Valgrind left no counts%s%.300s; try --engine replay", log && *log ? ": " : "",
                      log ? log : "");
}

bool exact_collect(const Exact *exact, Profile *profile, RunId run, GError **error)
{
    g_auto(GStrv) paths = list_files(exact, COUNTS_FILE);
    bool any = false;
    for (char **path = paths; *path; path++) {
        g_autoptr(GMappedFile) mapped = g_mapped_file_new(*path, FALSE, error);
        if (!mapped)
            return false;
        const ImportFile file = {.name = "Callgrind's output",
                                 .bytes = g_mapped_file_get_contents(mapped),
                                 .length = g_mapped_file_get_length(mapped),
                                 .mapped = true};
        if (file.length && !callgrind_import_into(profile, run, &file, exact->sums, error))
            return false;
        any |= file.length > 0;
    }
    return any || explain_failure(exact, error);
}
