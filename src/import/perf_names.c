/* Names for the events of a perf.data file that has none. */
#include "import/perf_header.h"

#include <inttypes.h>

static const char *const hardware[] = {
    "cycles",        "instructions", "cache-references",        "cache-misses",           "branches",
    "branch-misses", "bus-cycles",   "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles"};
static const char *const software[] = {"cpu-clock",        "task-clock",       "page-faults",
                                       "context-switches", "cpu-migrations",   "minor-faults",
                                       "major-faults",     "alignment-faults", "emulation-faults"};
static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"};
static const char *const cache_outcomes[][2] = {
    {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};

static char *plain_name(const struct perf_event_attr *attr)
{
    const uint32_t config = (uint32_t)attr->config; /* a hybrid CPU has its PMU in the upper half */
    const uint32_t cache = config & 0xff, operation = config >> 8 & 0xff, result = config >> 16;
    if (attr->type == PERF_TYPE_HARDWARE && config < G_N_ELEMENTS(hardware))
        return g_strdup(hardware[config]);
    if (attr->type == PERF_TYPE_SOFTWARE && config < G_N_ELEMENTS(software))
        return g_strdup(software[config]);
    if (attr->type == PERF_TYPE_HW_CACHE && cache < G_N_ELEMENTS(caches) &&
        operation < G_N_ELEMENTS(cache_outcomes) && result < G_N_ELEMENTS(cache_outcomes[0]))
        return g_strdup_printf("%s-%s", caches[cache], cache_outcomes[operation][result]);
    if (attr->type == PERF_TYPE_RAW)
        return g_strdup_printf("raw 0x%llx", attr->config);
    return g_strdup_printf("type %" PRIu32 " config 0x%llx", attr->type, attr->config);
}

char *perf_default_name(const struct perf_event_attr *attr)
{
    g_autofree char *name = plain_name(attr);
    const char *mode = attr->exclude_kernel == attr->exclude_user ? "" : attr->exclude_kernel ? ":u" : ":k";
    return g_strconcat(name, mode, NULL);
}
