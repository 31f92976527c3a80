#include "cli/recording.h"

#include <poll.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "cli/exact.h"
#include "cli/ingest.h"
#include "collect/heap.h"
#include "replay/replay.h"
#include "sample/priority.h"
#include "sample/process.h"

enum {
    QUEUE_BYTES = 64 << 20,
    DRAIN_MS = 10,
    CALM_DRAIN_MS = 40,
    /* Each comes to about 100 MiB: a live view holds two queries over every stack. */
    RECORDED_STACKS = 2000000,
    WATCHED_STACKS = 200000,
};
#define ALIVE_CHECK_NS (100 * NS_PER_MS)
/* How long the kernel may be between stamping a record and publishing it. */
#define SETTLE_NS (2 * NS_PER_MS)

struct Recording {
    RecordingConfig config;
    const Plan *plan;
    GArray *events; /* of SampledEvent */
    EventId time_event;
    bool saw_mapping, saw_traced_sample;
    bool takes_samples; /* if all events are only counted, there is nothing to collect */
    int drain_ms;
    RunId run;
    uint64_t start_ns;
    Launch *launch;
    Exact *exact;       /* if set, it takes the place of all that follows */
    GMutex replay_lock; /* against its end, for other threads than the sampler's */
    Replay *replay;
    RecordQueue *queue;
    Collector *collector;
    Sampler *sampler;
    Ingest *ingest;
};

static uint64_t seconds_to_ns(double seconds)
{
    return (uint64_t)(seconds * (double)NS_PER_SECOND);
}

pid_t recording_pid(const Recording *recording)
{
    const GArray *pids = recording->plan->pids;
    return recording->launch ? launch_pid(recording->launch) : pids->len ? g_array_index(pids, pid_t, 0) : 0;
}

static bool replays(const Recording *recording)
{
    return recording->plan->engines & ENGINE_REPLAY && recording->config.group == 0;
}

static void note_settings(const Recording *recording)
{
    const Plan *plan = recording->plan;
    Profile *profile = recording->config.profile;
    if (plan->options->cold)
        profile_set_fact(profile, recording->run, "start", "with the caches evicted");
    if (plan->rounding)
        profile_set_fact(profile, recording->run, FACT_ROUNDING, plan->rounding);
    if (plan->engines == ENGINE_EXACT)
        return;
    if (!plan->access.kernel && !plan->access.refusal)
        profile_set_fact(profile, recording->run, "kernel mode",
                         "left out; it needs root, or kernel.perf_event_paranoid 1");
    if (plan->access.refusal)
        profile_set_fact(profile, recording->run, "sampler", "ptrace, since perf_event_open is refused");
}

static void add_run(Recording *recording)
{
    const Plan *plan = recording->plan;
    Profile *profile = recording->config.profile;
    profile_lock(profile);
    recording->run = plan_add_run(plan, profile, recording->config.trial, recording_pid(recording));
    for (guint i = 0; i < plan->events->len; i++) {
        const PlannedEvent *planned = &g_array_index(plan->events, PlannedEvent, i);
        if (plan->engines == ENGINE_EXACT ||
            (planned->group != EVERY_GROUP && planned->group != recording->config.group))
            continue;
        SampledEvent event = planned->sampled;
        const Event details = {.unit = event.counter.nanoseconds ? UNIT_NANOSECONDS : UNIT_COUNT};
        event.event = profile_add_event(profile, recording->run, event.counter.name, details);
        if (g_str_equal(event.counter.name, EVENT_TIME))
            recording->time_event = event.event;
        g_array_append_val(recording->events, event);
    }
    if (replays(recording) && plan->target != TARGET_MACHINE)
        replay_add_events(profile, recording->run);
    note_settings(recording);
    profile_unlock(profile);
}

static bool prepare_replay(Recording *recording, GError **error)
{
    const Plan *plan = recording->plan;
    if (!replays(recording) && !plan->access.refusal)
        return true;
    const ReplayConfig config = {
        .geometry = plan->geometry,
        .budget = plan->options->budget_percent / 100,
        .launched = plan->options->command != NULL,
        .windows = replays(recording),
        .logs_heap = plan->options->objects,
        .picked_only = plan->target == TARGET_MACHINE,
        .frequency = plan->frequency,
        .time_event = plan->access.refusal ? recording->time_event : 0,
    };
    recording->replay = replay_new(&config, error);
    return recording->replay;
}

static bool prepare_command(Recording *recording, GError **error)
{
    LaunchConfig config = recording->config.launch;
    config.arguments =
        recording->exact ? exact_arguments(recording->exact) : recording->plan->options->command;
    if (!config.arguments)
        return true;
    g_auto(GStrv) environment = recording->plan->options->objects ? heap_environment(error) : NULL;
    if (recording->plan->options->objects && !environment)
        return false;
    config.environment = environment;
    config.become_ancestor = recording->replay ? replay_become_tracer : NULL;
    config.ancestor_argument = recording->replay;
    recording->launch = launch_prepare(&config, error);
    if (!recording->launch)
        return false;
    Profile *profile = recording->config.profile;
    profile_lock(profile);
    Run run = *profile_run(profile, recording->run);
    run.pid = run.target == TARGET_LAUNCHED ? (uint32_t)launch_pid(recording->launch) : 0;
    profile_put_run(profile, &run);
    profile_unlock(profile);
    return true;
}

static void take_from_sampler(void *receiver, const Record *record)
{
    Recording *recording = receiver;
    const bool of_time = record->kind == RECORD_SAMPLE && record->sample.event == recording->time_event;
    if (recording->replay && (of_time || record->kind == RECORD_FORK || record->kind == RECORD_EXEC ||
                              record->kind == RECORD_EXIT))
        replay_observe(recording->replay, record);
    if (record->kind != RECORD_SAMPLE)
        recording->drain_ms = DRAIN_MS;
    recording->saw_mapping |= record->kind == RECORD_MAPPING;
    if (recording->takes_samples)
        record_queue_hold(recording->queue, record);
}

static void take_from_replay(void *receiver, const Record *record)
{
    Recording *recording = receiver;
    recording->saw_traced_sample |= record->kind == RECORD_SAMPLE;
    record_queue_add(recording->queue, record);
}

static bool has_data_addresses(const GArray *events)
{
    for (guint i = 0; i < events->len; i++) {
        const SampledEvent *event = &g_array_index(events, SampledEvent, i);
        if (event->counter.encodings[0].data_address && (event->period || event->frequency))
            return true;
    }
    return false;
}

static bool prepare_sampler(Recording *recording, GError **error)
{
    const Plan *plan = recording->plan;
    if (plan->access.refusal)
        return true;
    g_autoptr(GArray) command = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_array_append_vals(command, &(pid_t){recording_pid(recording)}, 1);
    const SamplerConfig config = {
        .plan =
            {
                .events = (const SampledEvent *)recording->events->data,
                .event_count = recording->events->len,
                .access = plan->access,
                .target = plan->target,
                .stacks = plan->stacks,
                .tasks = !plan->bare && plan->purpose != PURPOSE_COUNT,
                .registers = recording->replay != NULL,
                .data_mappings = recording->replay || has_data_addresses(recording->events),
                .delayed = plan->options->delay_seconds > 0,
            },
        .cpus = plan->cpus,
        .pids = recording->launch ? command : plan->pids,
        .stack_bytes = collector_stack_bytes_wanted(recording->collector),
        .sink = {take_from_sampler, recording},
    };
    recording->takes_samples = channels_take_samples(&config.plan);
    recording->sampler = sampler_open(&config, error);
    return recording->sampler;
}

static void prepare_collector(Recording *recording)
{
    recording->start_ns = clock_now_ns() + seconds_to_ns(recording->plan->options->delay_seconds);
    recording->collector = collector_new(&(CollectorConfig){
        .profile = recording->config.profile,
        .run = recording->run,
        .start_ns = recording->start_ns,
        .live = true,
        .stacks = recording->plan->stacks,
        .totals_only = recording->plan->purpose == PURPOSE_COUNT,
        .thinning = recording->config.thinning,
        .ration_from_stacks = recording->plan->purpose == PURPOSE_RECORD ? RECORDED_STACKS : WATCHED_STACKS,
    });
}

Recording *recording_prepare(const RecordingConfig *config, GError **error)
{
    g_autoptr(Recording) recording = g_new0(Recording, 1);
    recording->config = *config;
    recording->plan = config->plan;
    recording->events = g_array_new(FALSE, FALSE, sizeof(SampledEvent));
    recording->queue = record_queue_new(QUEUE_BYTES);
    g_mutex_init(&recording->replay_lock);
    add_run(recording);
    if (config->plan->engines == ENGINE_EXACT) {
        recording->start_ns = clock_now_ns();
        recording->exact = exact_new(config->plan, config->group, error);
        return recording->exact && prepare_command(recording, error) ? g_steal_pointer(&recording) : NULL;
    }
    if (!prepare_replay(recording, error) || !prepare_command(recording, error))
        return NULL;
    prepare_collector(recording);
    if (!prepare_sampler(recording, error) ||
        (recording->replay &&
         !replay_start(recording->replay, (RecordSink){take_from_replay, recording}, error)))
        return NULL;
    return g_steal_pointer(&recording);
}

bool recording_begin(Recording *recording, GError **error)
{
    if (recording->launch && !launch_release(recording->launch, error))
        return false;
    if (recording->exact)
        return true;
    const Plan *plan = recording->plan;
    if (recording->replay && plan->target == TARGET_LAUNCHED)
        replay_follow(recording->replay, launch_pid(recording->launch));
    for (guint i = 0; recording->replay && i < plan->pids->len; i++)
        replay_follow(recording->replay, g_array_index(plan->pids, pid_t, i));
    recording->ingest = ingest_start(&(IngestConfig){
        .collector = recording->collector,
        .queue = recording->queue,
        .sampler = recording->sampler,
        .takes_samples = recording->takes_samples || !recording->sampler,
        .events = (const SampledEvent *)recording->events->data,
        .event_count = recording->events->len,
        .delayed = plan->options->delay_seconds > 0,
    });
    return true;
}

static bool any_process_runs(const GArray *pids)
{
    for (guint i = 0; i < pids->len; i++)
        if (process_runs(g_array_index(pids, pid_t, i)))
            return true;
    return false;
}

/* Waking up is much of what recording costs. Replay wants fresh samples and a new process may soon be gone,
 * but otherwise the pauses grow. */
static int next_drain_ms(Recording *recording, bool punctual)
{
    const bool calm = !recording->replay && !punctual;
    recording->drain_ms = calm ? CLAMP(recording->drain_ms + 1, DRAIN_MS, CALM_DRAIN_MS) : DRAIN_MS;
    return recording->drain_ms;
}

/* Returns whether it was the target that ended. */
static bool read_samples(Recording *recording, int stop_fd)
{
    const RecordOptions *options = recording->plan->options;
    const uint64_t deadline_ns = options->duration_seconds > 0
                                     ? recording->start_ns + seconds_to_ns(options->duration_seconds)
                                     : UINT64_MAX;
    struct pollfd ends[] = {{stop_fd, POLLIN, 0},
                            {recording->launch ? launch_end_fd(recording->launch) : -1, POLLIN, 0}};
    bool waiting = options->delay_seconds > 0;
    uint64_t previous_pass_ns = 0, next_check_ns = 0;
    for (uint64_t now_ns; (now_ns = clock_now_ns()) < deadline_ns; previous_pass_ns = now_ns) {
        bool woken = true;
        if (recording->sampler) {
            if (waiting && now_ns >= recording->start_ns)
                sampler_switch(recording->sampler, true);
            waiting &= now_ns < recording->start_ns;
            sampler_drain(recording->sampler);
            record_queue_release(recording->queue,
                                 CLAMP(previous_pass_ns, now_ns - DRAIN_MS * NS_PER_MS, now_ns - SETTLE_NS));
            sampler_want_stack_bytes(recording->sampler, collector_stack_bytes_wanted(recording->collector));
            woken = sampler_wait(
                recording->sampler, ends[0].fd, ends[1].fd,
                next_drain_ms(recording, waiting || deadline_ns - now_ns < CALM_DRAIN_MS * NS_PER_MS));
        }
        if (woken && poll(ends, G_N_ELEMENTS(ends), recording->sampler ? 0 : DRAIN_MS) > 0) {
            if (ends[1].revents && launch_wait(recording->launch, 0, NULL))
                return true;
            if (ends[0].revents)
                return false;
            ends[1].fd = -1; /* the waiter was killed */
        }
        if (ends[1].fd < 0 && now_ns >= next_check_ns && recording->plan->target != TARGET_MACHINE) {
            next_check_ns = now_ns + ALIVE_CHECK_NS;
            if (recording->launch ? launch_wait(recording->launch, 0, NULL)
                                  : !any_process_runs(recording->plan->pids))
                return true;
        }
    }
    return false;
}

static void end_replay(Recording *recording)
{
    g_mutex_lock(&recording->replay_lock);
    g_clear_pointer(&recording->replay, replay_free);
    g_mutex_unlock(&recording->replay_lock);
}

/* The kernel closes the events in the exec of a program that gains rights, before anything is mapped. And
 * where ptrace takes the samples, no counter tells the time of a command that ends before the first. */
static void note_if_never_sampled(const Recording *recording)
{
    Profile *profile = recording->config.profile;
    const bool closed =
        recording->sampler && !recording->saw_mapping && recording->plan->target == TARGET_LAUNCHED;
    const bool brief = !recording->sampler && !recording->exact && !recording->saw_traced_sample;
    if (!closed && !brief)
        return;
    profile_set_fact(
        profile, recording->run, FACT_UNSAMPLED,
        closed ? "the kernel lets nobody follow a command that is setuid or unreadable; start it as its "
                 "owner, or attach to it as root"
               : "the command ended before its first sample; give it more work, or use --engine exact");
    for (guint i = 0; i < recording->events->len; i++) /* as for a counter that never had its turn */
        profile_put_reading(profile, &(Reading){recording->run,
                                                g_array_index(recording->events, SampledEvent, i).event,
                                                .enabled_ns = 1});
}

bool recording_follow(Recording *recording, int stop_fd, Run *result, GError **error)
{
    const Priority usual = priority_raise();
    const bool ended = read_samples(recording, stop_fd);
    priority_restore(&usual);
    const uint64_t end_ns = clock_now_ns();
    if (recording->sampler) {
        sampler_switch(recording->sampler, false);
        sampler_drain(recording->sampler);
    }
    record_queue_release(recording->queue, UINT64_MAX);
    end_replay(recording);

    RunState state = ended ? RUN_ENDED : RUN_DETACHED;
    int status = LAUNCH_STATUS_UNKNOWN;
    if (recording->launch && ended)
        launch_wait(recording->launch, 0, &status);
    else if (recording->launch)
        launch_end(recording->launch);
    if (status != LAUNCH_STATUS_UNKNOWN)
        state = WIFEXITED(status) ? RUN_EXITED : RUN_KILLED;
    status = state == RUN_EXITED ? WEXITSTATUS(status) : state == RUN_KILLED ? WTERMSIG(status) : 0;
    if (recording->ingest)
        ingest_finish(g_steal_pointer(&recording->ingest), end_ns);

    Profile *profile = recording->config.profile;
    profile_lock(profile);
    note_if_never_sampled(recording);
    const bool complete =
        !recording->exact || exact_collect(recording->exact, profile, recording->run, error);
    *result = *profile_run(profile, recording->run);
    result->duration_ns = end_ns - MIN(end_ns, recording->start_ns);
    result->state = state;
    result->status = (uint32_t)status;
    profile_put_run(profile, result);
    profile_unlock(profile);
    g_clear_pointer(&recording->sampler, sampler_free);
    return complete;
}

void recording_free(Recording *recording)
{
    if (!recording)
        return;
    launch_free(recording->launch); /* first, since a command that is still held shares replay's sockets */
    end_replay(recording);
    sampler_free(recording->sampler);
    exact_free(recording->exact);
    g_clear_pointer(&recording->collector, collector_free);
    record_queue_free(recording->queue);
    g_array_unref(recording->events);
    g_mutex_clear(&recording->replay_lock);
    g_free(recording);
}

void recording_signal_command(Recording *recording, int number)
{
    if (recording->launch && !launch_wait(recording->launch, 0, NULL))
        kill(launch_pid(recording->launch), number);
}

bool recording_replay_process(Recording *recording, pid_t pid, GError **error)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&recording->replay_lock);
    if (!replays(recording))
        return error_fail(error, "this run does not replay; start it again with --engine replay");
    if (!recording->replay || !process_runs(pid))
        return error_fail(error, "process %d is no longer being recorded", pid);
    profile_lock(recording->config.profile);
    replay_add_events(recording->config.profile, recording->run);
    profile_unlock(recording->config.profile);
    replay_follow(recording->replay, pid);
    return true;
}
