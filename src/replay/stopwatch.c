#include "replay/stopwatch.h"

#include "base/clock.h"
#include "base/proc.h"
#include "replay/channel.h"
#include "replay/hold.h"
#include "replay/shunned.h"
#include "replay/threads.h"
#include "sample/process.h"

enum {
    /* A stop costs far more than a timer's sample does. */
    MOST_FREQUENCY = 250,
    STACK_BYTES = 64 << 10,
    REST_PER_WORK = 10,
};
#define SEARCH_INTERVAL_NS (40 * NS_PER_MS)

typedef struct {
    uint64_t cpu_ns; /* as far as samples account for it */
    ThreadStatus status;
} Known;

struct Stopwatch {
    Briefing *briefing;
    GMutex *lock;
    GThread *thread;
    uint32_t followed; /* how many of the briefing's it has taken up */
    GArray *processes;
    GHashTable *known; /* by thread */
    /* The sample under way. */
    Report report;
    bool taken;
    uint64_t cpu_ns;
    size_t stack_bytes;
    uint8_t stack[STACK_BYTES];
};

static void take_sample(Hold *hold, void *data)
{
    Stopwatch *stopwatch = data;
    const pid_t tid = stopwatch->report.thread.tid;
    struct user_regs_struct general;
    stopwatch->taken = hold_guard_siblings(hold) && thread_status(tid).state == 'R' &&
                       hold_stop(hold) == WINDOW_CONFIRMED && hold_read_registers(hold, &general);
    if (!stopwatch->taken)
        return;
    stopwatch->report.registers = thread_state_registers(&general);
    stopwatch->report.in_kernel = (int64_t)general.orig_rax >= 0;
    stopwatch->cpu_ns = thread_cpu_ns(tid);
    stopwatch->stack_bytes = proc_read_memory(tid, general.rsp, stopwatch->stack, STACK_BYTES);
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
    if (!stopwatch->taken && !is_shunned(thread.tid))
        return;
    /* The time of a thread that may not be stopped still counts, at no address. */
    if (!stopwatch->taken) {
        stopwatch->cpu_ns = thread_cpu_ns(thread.tid);
        stopwatch->stack_bytes = 0;
    }

    Known *known = g_hash_table_lookup(stopwatch->known, GINT_TO_POINTER(thread.tid));
    if (!known)
        g_hash_table_insert(stopwatch->known, GINT_TO_POINTER(thread.tid), known = g_new0(Known, 1));
    if (status.address_space != known->status.address_space || strcmp(status.name, known->status.name) != 0)
        send_report(&(Report){.kind = RECORD_PROCESS, .time_ns = stopwatch->report.time_ns, .thread = thread},
                    NULL, 0);
    stopwatch->report.period = stopwatch->cpu_ns - MIN(known->cpu_ns, stopwatch->cpu_ns);
    *known = (Known){.cpu_ns = stopwatch->cpu_ns, .status = status};
    send_report(&stopwatch->report, stopwatch->stack, stopwatch->stack_bytes);
    const Report *report = &stopwatch->report;
    briefing_sight(stopwatch->briefing,
                   &(Sighting){thread, report->time_ns, report->period, report->registers},
                   report->in_kernel);
}

static gboolean has_ended(gpointer tid, G_GNUC_UNUSED gpointer known, G_GNUC_UNUSED gpointer data)
{
    return !thread_is_alive(GPOINTER_TO_INT(tid));
}

/* Those that are known stay so when their parents end. */
static void search_processes(Stopwatch *stopwatch)
{
    g_autoptr(GArray) roots = stopwatch->processes;
    for (guint i = roots->len; i-- > 0;)
        if (!process_runs(g_array_index(roots, pid_t, i)))
            g_array_remove_index_fast(roots, i);
    while (stopwatch->followed < MIN(stopwatch->briefing->followed_count, MOST_FOLLOWED) &&
           stopwatch->briefing->followed[stopwatch->followed])
        g_array_append_vals(roots, &(pid_t){stopwatch->briefing->followed[stopwatch->followed++]}, 1);
    stopwatch->processes = process_families((const pid_t *)roots->data, roots->len);
    g_hash_table_foreach_remove(stopwatch->known, has_ended, NULL);
}

static void sample_processes(Stopwatch *stopwatch)
{
    for (guint i = 0; i < stopwatch->processes->len; i++) {
        const pid_t pid = g_array_index(stopwatch->processes, pid_t, i);
        g_autoptr(GArray) tids = proc_threads(pid);
        for (guint j = 0; j < tids->len; j++)
            sample_thread(stopwatch, (Tracee){pid, g_array_index(tids, pid_t, j)});
    }
}

unsigned stopwatch_frequency(const ReplayConfig *config)
{
    return CLAMP(config->frequency, 1, MOST_FREQUENCY);
}

static gpointer keep_sampling(gpointer untyped)
{
    Stopwatch *stopwatch = untyped;
    const double period_ns = (double)NS_PER_SECOND / stopwatch_frequency(&stopwatch->briefing->config);
    uint64_t next_search_ns = 0;
    while (!channel_wait(TRACER_SOCKET_FD,
                         clock_now_ns() + (uint64_t)(period_ns * g_random_double_range(0.5, 1.5)))) {
        g_mutex_lock(stopwatch->lock);
        const uint64_t started_ns = clock_now_ns();
        if (started_ns >= next_search_ns) {
            search_processes(stopwatch);
            next_search_ns = started_ns + MAX(stopwatch->processes->len ? SEARCH_INTERVAL_NS : 0,
                                              REST_PER_WORK * (clock_now_ns() - started_ns));
        }
        sample_processes(stopwatch);
        g_mutex_unlock(stopwatch->lock);
    }
    return NULL;
}

Stopwatch *stopwatch_start(Briefing *briefing, GMutex *lock)
{
    Stopwatch *stopwatch = g_new0(Stopwatch, 1);
    stopwatch->briefing = briefing;
    stopwatch->lock = lock;
    stopwatch->processes = g_array_new(FALSE, FALSE, sizeof(pid_t));
    stopwatch->known = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    stopwatch->thread = g_thread_new("stopwatch", keep_sampling, stopwatch);
    return stopwatch;
}

void stopwatch_stop(Stopwatch *stopwatch)
{
    g_thread_join(stopwatch->thread);
    g_array_unref(stopwatch->processes);
    g_hash_table_unref(stopwatch->known);
    g_free(stopwatch);
}
