#include "sample/evict.h"

#include <sched.h>
#include <string.h>

enum {
    /* Pages lie at random in a cache, and it does not always evict the oldest line. */
    TIMES_CACHE_SIZE = 4,
    PASSES = 2,
    ASSUMED_L2_BYTES = 2 << 20,
    ASSUMED_LLC_BYTES = 32 << 20,
};

/* The CPUs that share this one's last-level cache, as the kernel lists them. */
static char *last_level_sharers(int cpu)
{
    g_autofree char *path =
        g_strdup_printf("/sys/devices/system/cpu/cpu%d/cache/index3/shared_cpu_list", cpu);
    char *text;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* Each line is read twice in short order, since a cache may let lines that are used once pass it by. */
static void sweep(const volatile char *buffer, size_t bytes, size_t step)
{
    for (size_t start = 0; start < bytes; start += step)
        for (int pass = 0; pass < PASSES; pass++)
            for (size_t at = start; at < MIN(start + step, bytes); at += CACHE_LINE_BYTES)
                (void)buffer[at];
}

static gpointer visit_cpus(gpointer data)
{
    const CacheGeometry *geometry = data;
    const size_t own_bytes =
        TIMES_CACHE_SIZE * (size_t)(geometry->l2.bytes ? geometry->l2.bytes : ASSUMED_L2_BYTES);
    const size_t all_bytes = own_bytes + TIMES_CACHE_SIZE * (size_t)(geometry->llc.bytes ? geometry->llc.bytes
                                                                                         : ASSUMED_LLC_BYTES);
    g_autofree char *buffer = memset(g_malloc(all_bytes), 1, all_bytes); /* or all pages would be one */
    g_autoptr(GHashTable) swept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    cpu_set_t allowed, one;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        memset(&allowed, 0xff, sizeof allowed);
    /* The cores' own caches go first, since they spill into the shared one. */
    for (int shared = 0; shared <= 1; shared++) {
        for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
            CPU_ZERO(&one);
            CPU_SET(cpu, &one);
            if (CPU_ISSET(cpu, &allowed) &&
                (!shared || g_hash_table_add(swept, last_level_sharers((int)cpu))) &&
                sched_setaffinity(0, sizeof one, &one) == 0)
                sweep(buffer, shared ? all_bytes : own_bytes, own_bytes);
        }
    }
    return NULL;
}

void evict_caches(const CacheGeometry *geometry)
{
    /* A thread of its own, so that no command inherits its affinity. */
    g_thread_join(g_thread_new("evict", visit_cpus, (gpointer)geometry));
}
