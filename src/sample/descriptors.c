#include "sample/descriptors.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    LEAST_RING_BYTES = 32 << 10
};

void descriptors_init(Descriptors *set, GArray *channels, const GArray *cpus, size_t ring_bytes)
{
    *set = (Descriptors){
        .channels = channels,
        .cpus = g_array_copy((GArray *)cpus),
        .rings = g_new0(Ring, cpus->len),
        .ring_fds = g_new0(int, cpus->len),
        .ring_bytes = ring_bytes,
        .open = g_array_new(FALSE, FALSE, sizeof(Descriptor)),
        .channel_by_id = g_hash_table_new(NULL, NULL),
    };
}

static void close_from(Descriptors *set, guint first)
{
    for (guint cpu = 0; first == 0 && cpu < set->cpus->len; cpu++)
        ring_unmap(&set->rings[cpu]);
    for (guint i = first; i < set->open->len; i++)
        close(g_array_index(set->open, Descriptor, i).fd);
    g_array_set_size(set->open, first);
}

void descriptors_deinit(Descriptors *set)
{
    close_from(set, 0);
    g_array_unref(set->channels);
    g_array_unref(set->cpus);
    g_array_unref(set->open);
    g_hash_table_unref(set->channel_by_id);
    g_free(set->rings);
    g_free(set->ring_fds);
}

const Channel *descriptors_channel(const Descriptors *set, uint64_t id)
{
    return g_hash_table_lookup(set->channel_by_id, GSIZE_TO_POINTER(id));
}

static int explain_open(const Descriptors *set, const Channel *channel, pid_t tid, int cause, GError **error)
{
    const char *name = channel->event ? channel->event->counter.name : EVENT_TIME;
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    if (cause == EMFILE || cause == ENFILE)
        (void)error_fail(
            error,
            "sampling needs %u file descriptors for each thread, and the limit of %ju is used up; "
            "raise the hard limit (ulimit -Hn), or sample whole CPUs with -a",
            set->channels->len * set->cpus->len, (uintmax_t)files.rlim_cur);
    else if (cause == ESRCH)
        (void)error_fail(error, "process %d has ended; pick one that runs", tid);
    else if ((cause == EACCES || cause == EPERM) && tid > 0 && access_try_process(tid) != 0)
        (void)error_fail(error,
                         "no permission to sample process %d, which is another user's or is not dumpable; "
                         "run hotmiss as root",
                         tid);
    else if (cause == EACCES || cause == EPERM)
        (void)error_fail(error, "no permission to open the event %s; run hotmiss as root", name);
    else
        (void)error_fail(error,
                         "the kernel cannot %s %s on this machine (%s); hotmiss events lists what it can",
                         channel->attr.sample_period ? "sample" : "count", name, g_strerror(cause));
    return cause;
}

/* All rings shrink together, so that the first does not take the locked memory of the last. */
static int map_rings(Descriptors *set, GError **error)
{
    for (;; set->ring_bytes /= 2) {
        guint mapped = 0;
        while (mapped < set->cpus->len &&
               ring_map(&set->rings[mapped], set->ring_fds[mapped], set->ring_bytes))
            mapped++;
        if (mapped == set->cpus->len)
            return 0;
        const int cause = errno;
        while (mapped)
            ring_unmap(&set->rings[--mapped]);
        if (cause != EPERM && cause != ENOMEM) {
            (void)error_fail(error, "cannot map a buffer for samples: %s", g_strerror(cause));
            return cause;
        }
        if (set->ring_bytes <= LEAST_RING_BYTES) {
            (void)error_fail(error, "no locked memory is left for samples; end other profilers, or raise "
                                    "ulimit -l or kernel.perf_event_mlock_kb");
            return ENOMEM;
        }
    }
}

static int open_channel(Descriptors *set, guint position, pid_t tid, GError **error)
{
    Channel *channel = &g_array_index(set->channels, Channel, position);
    for (guint cpu = 0; cpu < set->cpus->len; cpu++) {
        const int number = g_array_index(set->cpus, int, cpu);
        if (!pmu_counts_on(channel->pmu, number))
            continue;
        const int fd = channel_open(channel, tid, number, access_open_event);
        if (fd < 0)
            return explain_open(set, channel, tid, errno, error);
        g_array_append_vals(set->open, &(Descriptor){fd, position, cpu}, 1);
        uint64_t id;
        if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0 ||
            (set->rings[cpu].page && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, set->ring_fds[cpu]) != 0))
            return explain_open(set, channel, tid, errno, error);
        if (!set->rings[cpu].page)
            set->ring_fds[cpu] = fd;
        g_hash_table_insert(set->channel_by_id, GSIZE_TO_POINTER(id), channel);
    }
    return set->rings[0].page ? 0 : map_rings(set, error);
}

int descriptors_add_thread(Descriptors *set, pid_t tid, GError **error)
{
    const guint first = set->open->len, count = set->channels->len;
    int cause = 0;
    /* The tracking channel comes first where it must provide the rings. Otherwise it comes last, so that
     * a child whose birth it reports has inherited the other channels too. */
    for (guint i = 0; !cause && i < count; i++)
        cause = open_channel(set, first ? count - 1 - i : i, tid, error);
    if (cause)
        close_from(set, first);
    return cause;
}
