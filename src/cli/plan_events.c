#include "cli/plan_events.h"

#include <string.h>
#include <unistd.h>

#include "cli/exact.h"

enum {
    /* For each of the default hardware events, so that together they cost about as much as time does. */
    DEFAULT_HARDWARE_FREQUENCY = 251,
    USUAL_COUNTERS = 4,
    LEAST_TIMER_NS = 10000, /* the kernel waits so long anyway, but reports the shorter period */
};

static const char *const sampled_defaults[] = {"instructions", "cycles",   "l1d-miss",
                                               "l2-miss",      "llc-miss", NULL};
static const char *const counted_defaults[] = {
    "instructions", "cycles", "l1d-miss", "l2-miss", "llc-miss", "loads", "branch-miss", "page-faults", NULL};

typedef struct {
    Plan *plan;
    EventOpener open_event;
    bool may_measure; /* with the cores' counters */
    bool may_replay;
    bool by_default; /* the user named no event */
} Chooser;

static PlannedEvent *event_at(const Plan *plan, guint position)
{
    return &g_array_index(plan->events, PlannedEvent, position);
}

static const Counter *find_planned(const Plan *plan, const char *name)
{
    for (guint i = 0; i < plan->events->len; i++)
        if (g_str_equal(event_at(plan, i)->sampled.counter.name, name))
            return &event_at(plan, i)->sampled.counter;
    return NULL;
}

static void set_rate(const Chooser *chooser, SampledEvent *event)
{
    const Plan *plan = chooser->plan;
    if (plan->purpose == PURPOSE_COUNT && !event->counter.missed_level)
        return;
    const bool time = g_str_equal(event->counter.name, EVENT_TIME);
    event->period = time ? 0 : plan->options->sample_after;
    event->frequency = chooser->by_default && !time && !plan->options->frequency
                           ? MIN(plan->frequency, DEFAULT_HARDWARE_FREQUENCY)
                           : plan->frequency;
}

/* On hotmiss itself, which is enough to learn whether the kernel has the event. */
static bool opens(const Chooser *chooser, const SampledEvent *event)
{
    const SamplingPlan trial = {
        .events = event, .event_count = 1, .access = chooser->plan->access, .target = TARGET_LAUNCHED};
    g_autoptr(GArray) channels = channels_plan(&trial, 0);
    const int fd =
        channel_open(&g_array_index(channels, Channel, channels->len - 1), 0, -1, chooser->open_event);
    return fd >= 0 && close(fd) == 0;
}

static bool check_allowed(const Chooser *chooser, const Counter *counter, GError **error)
{
    const Plan *plan = chooser->plan;
    if (plan->access.refusal && !g_str_equal(counter->name, EVENT_TIME)) {
        g_autofree char *cause = access_explain_refusal(plan->access.refusal);
        return error_fail(error, "cannot count %s: %s", counter->name, cause);
    }
    if (counter_needs_pmu(counter, plan->machine) && !chooser->may_measure)
        return error_set(error, ERROR_USAGE,
                         "%s needs hardware counters, which --engine %s leaves off; add pmu", counter->name,
                         options_engine_name(plan->options->engines));
    const bool in_kernel =
        counter->kernel_only || (counter->concept && counter->concept->traits & CONCEPT_IN_KERNEL);
    if (in_kernel && !plan->access.kernel)
        return error_fail(error,
                          "%s happens in kernel mode, which this user may not sample; run hotmiss as "
                          "root, or run 'sudo sysctl kernel.perf_event_paranoid=1'",
                          counter->name);
    return true;
}

static bool add_measured(const Chooser *chooser, const char *name, GError **error)
{
    Plan *plan = chooser->plan;
    PlannedEvent event = {.group = EVERY_GROUP};
    const Counter *counter = &event.sampled.counter;
    /* Suggestions take a while to find, and are not made for nobody. */
    if (error ? !counter_resolve(&event.sampled.counter, plan->machine, name, error)
              : !counter_find(&event.sampled.counter, plan->machine, name, NULL))
        return false;
    if (!check_allowed(chooser, counter, error))
        return false;
    set_rate(chooser, &event.sampled);
    if (counter->encodings[0].pmu && !opens(chooser, &event.sampled))
        return error_fail(
            error, "the kernel will not open %s here; hotmiss doctor says what this machine allows", name);
    if (counter->encodings[0].pmu)
        plan->engines |= ENGINE_PMU;
    if (!find_planned(plan, counter->name))
        g_array_append_val(plan->events, event);
    return true;
}

static bool add_event(const Chooser *chooser, const char *name, GError **error)
{
    const bool model_named = g_str_has_suffix(name, ":model");
    g_autofree char *base = g_strndup(name, strlen(name) - (model_named ? strlen(":model") : 0));
    const Concept *concept = concept_named(base);
    const bool modelled = concept && concept->traits & CONCEPT_MODELLED;
    if (modelled && !chooser->may_replay && !chooser->by_default && !chooser->may_measure)
        return error_fail(error, "%s needs a PMU or replay, and this run has neither; %s", name,
                          chooser->plan->target == TARGET_MACHINE ? "pick a process with -p"
                                                                  : "use --engine auto or replay");
    const bool has_way_out = chooser->by_default || (modelled && chooser->may_replay);
    if (!model_named && add_measured(chooser, name, has_way_out ? NULL : error))
        return true;
    if (modelled && chooser->may_replay)
        chooser->plan->engines |= ENGINE_REPLAY;
    else if (model_named)
        return error_set(error, ERROR_USAGE, "%s is not modelled in this run; see hotmiss events modelled",
                         name);
    return has_way_out;
}

/* --objects is about data addresses, which most counters do not give. */
static void add_source_of_addresses(const Chooser *chooser)
{
    const Counter *misses = find_planned(chooser->plan, "l2-miss");
    if (misses && !misses->encodings[0].data_address && !add_measured(chooser, "l2-miss:ibs", NULL) &&
        chooser->may_replay)
        chooser->plan->engines |= ENGINE_REPLAY;
}

static bool add_time(const Chooser *chooser, GError **error)
{
    Plan *plan = chooser->plan;
    const RecordOptions *options = plan->options;
    const bool replays = plan->engines & ENGINE_REPLAY;
    plan->bare = options->no_stacks && options->events && !options->events[1] && !replays;
    if (!plan->bare && !add_measured(chooser, EVENT_TIME, error))
        return false;
    for (guint i = 0; i < plan->events->len; i++) {
        PlannedEvent time = *event_at(plan, i);
        if (!g_str_equal(time.sampled.counter.name, EVENT_TIME))
            continue;
        if (replays || plan->access.refusal || plan->target == TARGET_MACHINE)
            time.sampled.frequency = plan->frequency;
        if (options->sample_after && plan->events->len == 1 && !chooser->by_default && !replays)
            time.sampled.period = options->sample_after;
        g_array_remove_index(plan->events, i);
        g_array_prepend_val(plan->events, time);
    }
    return true;
}

static bool check_period(const Plan *plan, GError **error)
{
    bool applies = false;
    for (guint i = 0; i < plan->events->len; i++) {
        const SampledEvent *event = &event_at(plan, i)->sampled;
        if (event->period && event->counter.nanoseconds && event->period < LEAST_TIMER_NS)
            return error_set(error, ERROR_USAGE, "for %s, -c is in nanoseconds; give at least %d",
                             event->counter.name, LEAST_TIMER_NS);
        applies |= event->period > 0;
    }
    return applies || !plan->options->sample_after ||
           error_set(error, ERROR_USAGE,
                     "-c applies to no event that is sampled here; name one that is measured "
                     "with -e, or set the timer's rate with -F");
}

static void divide_into_groups(Plan *plan)
{
    unsigned counters = USUAL_COUNTERS, used = 0;
    if (plan->machine->cores[0].core)
        counters = plan->machine->cores[0].core->counters;
    counters -= plan->access.watchdog && counters > 1;
    for (guint i = 0; i < plan->events->len; i++)
        if (counter_needs_pmu(&event_at(plan, i)->sampled.counter, plan->machine))
            event_at(plan, i)->group = (int)(used++ / counters);
    plan->group_count = MAX((used + counters - 1) / counters, 1);
}

static bool explain_missing_pmu(const Plan *plan, GError **error)
{
    g_autofree char *cause = plan->access.refusal ? access_explain_refusal(plan->access.refusal) : NULL;
    return error_fail(error, "cannot use hardware counters: %s",
                      cause ? cause
                            : "this machine has no PMU, like most VMs; --engine replay models the misses");
}

bool plan_choose_events(Plan *plan, EventOpener open_event, GError **error)
{
    const RecordOptions *options = plan->options;
    const Engines asked = options->engines;
    plan->events = g_array_new(FALSE, FALSE, sizeof(PlannedEvent));
    plan->group_count = 1;
    if (asked == ENGINE_EXACT)
        return exact_choose_events(plan, error);
    const bool nobody_picks = plan->target == TARGET_MACHINE && plan->purpose != PURPOSE_WATCH;
    const Chooser chooser = {
        .plan = plan,
        .open_event = open_event,
        .may_measure =
            asked & (ENGINE_AUTO | ENGINE_PMU) && !plan->machine->counters_hidden && !plan->access.refusal,
        .may_replay = asked & (ENGINE_AUTO | ENGINE_REPLAY) && !nobody_picks,
        .by_default = !options->events,
    };
    if (asked & ENGINE_REPLAY && nobody_picks)
        return error_set(error, ERROR_USAGE,
                         "with -a and -C only processes that you pick are replayed; use -p, "
                         "or pick one in the live view");
    if (asked & ENGINE_PMU && !chooser.may_measure && chooser.by_default)
        return explain_missing_pmu(plan, error);
    plan->engines = asked & ENGINE_REPLAY;
    const char *const *names = options->events                  ? (const char *const *)options->events
                               : plan->purpose == PURPOSE_COUNT ? counted_defaults
                                                                : sampled_defaults;
    for (; *names; names++)
        if (!add_event(&chooser, *names, error))
            return false;
    if (options->objects && chooser.by_default)
        add_source_of_addresses(&chooser);
    /* Each of replay's stops would count as one. */
    if (plan->purpose == PURPOSE_COUNT && chooser.by_default && !(plan->engines & ENGINE_REPLAY))
        add_measured(&chooser, "context-switches", NULL);
    if (!add_time(&chooser, error))
        return false;
    if (options->no_multiplex)
        divide_into_groups(plan);
    return check_period(plan, error);
}
