#include "replay/stopwatch.h"

#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "replay/channel.h"
#include "replay/hold.h"
#include "replay/threads.h"
#include "sample/process.h"

enum {
    /* A stop costs far more than a timer's sample does. */
    MOST_FREQUENCY = 250,
    STACK_BYTES = 64 << 10,
};
#define SEARCH_INTERVAL_NS (40 * NS_PER_MS)

typedef struct {
    uint64_t cpu_ns; /* as far as samples account for it */
    ThreadStatus status;
    uint64_t described_ns;
} Known;

struct Stopwatch {
    Briefing *briefing;
    uint64_t period_ns, next_tick_ns, next_search_ns;
    GArray *processes;
    GHashTable *known; /* by thread */
    /* The sample under way. */
    Report report;
    bool taken;
    uint64_t cpu_ns;
    ssize_t stack_bytes;
    uint8_t stack[STACK_BYTES];
};

Stopwatch *stopwatch_new(Briefing *briefing)
{
    Stopwatch *stopwatch = g_new0(Stopwatch, 1);
    stopwatch->briefing = briefing;
    stopwatch->period_ns = NS_PER_SECOND / CLAMP(briefing->config.frequency, 1, MOST_FREQUENCY);
    stopwatch->processes = g_array_new(FALSE, FALSE, sizeof(pid_t));
    stopwatch->known = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return stopwatch;
}

void stopwatch_free(Stopwatch *stopwatch)
{
    if (!stopwatch)
        return;
    g_array_unref(stopwatch->processes);
    g_hash_table_unref(stopwatch->known);
    g_free(stopwatch);
}

static void take_sample(Hold *hold, void *data)
{
    Stopwatch *stopwatch = data;
    const pid_t tid = stopwatch->report.thread.tid;
    struct user_regs_struct general;
    hold_guard_siblings(hold);
    stopwatch->taken = thread_status(tid).state == 'R' && hold_stop(hold) == WINDOW_CONFIRMED &&
                       hold_read_registers(hold, &general);
    if (!stopwatch->taken)
        return;
    stopwatch->report.registers = thread_state_registers(&general);
    stopwatch->report.in_kernel = (int64_t)general.orig_rax >= 0;
    stopwatch->cpu_ns = thread_cpu_ns(tid);
    stopwatch->stack_bytes = process_vm_readv(tid, &(struct iovec){stopwatch->stack, STACK_BYTES}, 1,
                                              &(struct iovec){(void *)general.rsp, STACK_BYTES}, 1, 0);
}

static void send_report(const Report *report, const void *body, size_t body_bytes)
{
    channel_send(TRACER_SOCKET_FD, report, sizeof *report, body, body_bytes);
}

static void sample_thread(Stopwatch *stopwatch, Tracee thread)
{
    const ThreadStatus status = thread_status(thread.tid);
    if (status.state != 'R')
        return;
    stopwatch->report = (Report){.kind = RECORD_SAMPLE, .time_ns = clock_now_ns(), .thread = thread};
    stopwatch->taken = false;
    hold_run(thread, true, take_sample, stopwatch);
    if (!stopwatch->taken)
        return;

    Known *known = g_hash_table_lookup(stopwatch->known, GINT_TO_POINTER(thread.tid));
    if (!known)
        g_hash_table_insert(stopwatch->known, GINT_TO_POINTER(thread.tid), known = g_new0(Known, 1));
    if (status.address_space != known->status.address_space || strcmp(status.name, known->status.name) != 0)
        send_report(&(Report){.kind = RECORD_PROCESS, .time_ns = stopwatch->report.time_ns, .thread = thread},
                    NULL, 0);
    stopwatch->report.period = stopwatch->cpu_ns - MIN(known->cpu_ns, stopwatch->cpu_ns);
    *known = (Known){.cpu_ns = stopwatch->cpu_ns, .status = status};
    send_report(&stopwatch->report, stopwatch->stack, (size_t)MAX(stopwatch->stack_bytes, 0));
    briefing_sight(stopwatch->briefing, thread, stopwatch->report.period, stopwatch->report.in_kernel);
}

static gboolean has_ended(gpointer tid, G_GNUC_UNUSED gpointer known, G_GNUC_UNUSED gpointer data)
{
    return !thread_is_alive(GPOINTER_TO_INT(tid));
}

/* The tracer's own children are its helpers and the process that waits for the command. */
static void search_processes(Stopwatch *stopwatch)
{
    g_array_unref(stopwatch->processes);
    stopwatch->processes = process_families(&(pid_t){getpid()}, 1);
    for (guint i = stopwatch->processes->len; i-- > 0;)
        if (g_str_has_prefix(thread_status(g_array_index(stopwatch->processes, pid_t, i)).name, "hotmiss"))
            g_array_remove_index_fast(stopwatch->processes, i);
    g_hash_table_foreach_remove(stopwatch->known, has_ended, NULL);
}

uint64_t stopwatch_tick(Stopwatch *stopwatch)
{
    const uint64_t now = clock_now_ns();
    if (now < stopwatch->next_tick_ns)
        return stopwatch->next_tick_ns;
    if (now >= stopwatch->next_search_ns) {
        search_processes(stopwatch);
        const uint64_t searched_ns = clock_now_ns() - now;
        stopwatch->next_search_ns =
            now + MAX(stopwatch->processes->len ? SEARCH_INTERVAL_NS : 0, 10 * searched_ns);
    }
    for (guint i = 0; i < stopwatch->processes->len; i++) {
        const pid_t pid = g_array_index(stopwatch->processes, pid_t, i);
        g_autoptr(GArray) tids = process_threads(pid);
        for (guint j = 0; j < tids->len; j++)
            sample_thread(stopwatch, (Tracee){pid, g_array_index(tids, pid_t, j)});
    }
    stopwatch->next_tick_ns =
        clock_now_ns() + (uint64_t)((double)stopwatch->period_ns * g_random_double_range(0.5, 1.5));
    return stopwatch->next_tick_ns;
}

uint64_t stopwatch_cost_ns(G_GNUC_UNUSED const Stopwatch *stopwatch)
{
    return 0;
}
