#include "query/metric.h"

#include "query/formula.h"

/* A level is worth a look when its misses cost a fifth of the cycles. The thresholds per 1000 instructions
 * are the same share, roughly, at one instruction a cycle. */
const Metric builtin_metrics[] = {
    {"ipc", "IPC", "Instructions per cycle.", "instructions / cycles", false},
    {"l1d-mpki", "L1D MPKI", "L1 data misses per 1000 instructions.", "1000 * l1d-miss / instructions > 20",
     true},
    {"l2-mpki", "L2 MPKI", "L2 misses per 1000 instructions.", "1000 * l2-miss / instructions > 5", false},
    {"llc-mpki", "LLC MPKI", "Last-level misses per 1000 instructions.", "1000 * llc-miss / instructions > 1",
     true},
    {"l1i-mpki", "L1I MPKI", "L1 instruction misses per 1000 instructions.",
     "1000 * l1i-miss / instructions > 20", true},
    {"dtlb-mpki", "DTLB MPKI", "Data TLB misses per 1000 instructions.", "1000 * dtlb-miss / instructions",
     true},
    {"branch-mpki", "Branch MPKI", "Mispredicted branches per 1000 instructions.",
     "1000 * branch-miss / instructions", true},
    {"l1d-miss-ratio", "L1D miss %", "The share of loads that miss L1.", "l1d-miss / loads > 0%", true},
    {"l2-miss-ratio", "L2 miss %", "The share of L1 data misses that miss L2 as well.",
     "l2-miss / l1d-miss > 0%", true},
    {"llc-miss-ratio", "LLC miss %", "The share of L2 misses that miss the last level as well.",
     "llc-miss / l2-miss > 0%", true},
    {"l2-code-miss-ratio", "L2 code miss %", "The share of instruction fetches from L2 that miss it.",
     "l2-code-miss / (l2-code-miss + l2-code-hit) > 0%", true},
    {"l2-code-miss-ratio", "L2 code miss %", "The share of instruction fetches from L2 that miss it.",
     "l2-code-miss / l1i-miss > 0%", true},
    {"l1d-cost", "L1D cost", "The share of cycles that loads from L2 would take if none overlapped.",
     "$l2 * max(l1d-miss - l2-miss, 0) / cycles > 20%", true},
    {"l2-cost", "L2 cost",
     "The share of cycles that loads from the last level and from other cores would take if none overlapped.",
     "($llc * llc-hit + $snoop * snoop-hit + $modified * snoop-hitm) / cycles > 20%", true},
    {"l2-cost", "L2 cost",
     "The share of cycles that loads from the last level would take if none overlapped.",
     "$llc * max(l2-miss - llc-miss, 0) / cycles > 20%", true},
    {"l2-cost", "L2 cost", "The least share of cycles that L2 misses would take if none overlapped.",
     "$llc * l2-miss / cycles > 20%", true},
    {"llc-cost", "LLC cost", "The share of cycles that loads from memory would take if none overlapped.",
     "$memory * llc-miss / cycles > 20%", true},
    {0},
};

const Metric *metric_find(const char *name)
{
    for (const Metric *metric = builtin_metrics; metric->name; metric++)
        if (g_ascii_strcasecmp(metric->name, name) == 0)
            return metric;
    return NULL;
}

char *metric_formula(const Metric *metric, LoadLatencies latencies)
{
    const struct {
        const char *name;
        double cycles;
    } places[] = {{"$l2", latencies.l2_hit},
                  {"$llc", latencies.llc_hit},
                  {"$snoop", latencies.snoop_hit},
                  {"$modified", latencies.snoop_modified},
                  {"$memory", latencies.memory}};
    GString *formula = g_string_new(metric->formula);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        char cycles[G_ASCII_DTOSTR_BUF_SIZE];
        g_string_replace(formula, places[i].name,
                         g_ascii_formatd(cycles, sizeof cycles, "%g", places[i].cycles), 0);
    }
    return g_string_free(formula, FALSE);
}

size_t metric_formula_length(const char *formula)
{
    const char *threshold = strstr(formula, " >");
    return threshold ? (size_t)(threshold - formula) : strlen(formula);
}

static bool resolve_any(__attribute__((unused)) void *data, __attribute__((unused)) const char *name,
                        size_t *input)
{
    *input = 0;
    return true;
}

static bool read_definitions(const char *path, GStrvBuilder *definitions, GError **error)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, error))
        return false;
    const char *mark = "\xef\xbb\xbf"; /* some editors start UTF-8 with it */
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_key_file_load_from_data(file, text + (g_str_has_prefix(text, mark) ? strlen(mark) : 0), (gsize)-1,
                                   0, error))
        return false;
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    for (char **group = groups; *group; group++) {
        if (g_ascii_strcasecmp(*group, "metrics") != 0)
            return error_fail(error, "unknown section [%s]; the only one is [metrics]", *group);
        g_auto(GStrv) names = g_key_file_get_keys(file, *group, NULL, NULL);
        for (char **name = names; *name; name++) {
            g_autofree char *formula = g_key_file_get_value(file, *group, *name, NULL);
            g_autofree Formula *parsed = formula_parse(formula, resolve_any, NULL, error);
            if (!parsed) {
                g_prefix_error(error, "metric %s: ", *name);
                return false;
            }
            g_autofree char *definition = g_strconcat(*name, "?=", formula, NULL);
            g_strv_builder_add(definitions, definition);
        }
    }
    return true;
}

bool metric_add_configured(char ***metrics, GError **error)
{
    g_autofree char *path = g_build_filename(g_get_user_config_dir(), "hotmiss", "config", NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(GStrvBuilder) definitions = g_strv_builder_new();
    g_autoptr(GError) problem = NULL;
    if (!read_definitions(path, definitions, &problem))
        return error_set(error, ERROR_USAGE, "%s: %s", path, problem->message);
    if (*metrics)
        g_strv_builder_addv(definitions, (const char **)*metrics);
    g_strfreev(*metrics);
    *metrics = g_strv_builder_end(definitions);
    return true;
}
