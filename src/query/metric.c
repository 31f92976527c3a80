#include "query/metric.h"

#include <string.h>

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
