#include "support/synthetic.h"

#include <stdlib.h>

#include "base/clock.h"
#include "profile/modelled.h"

enum {
    FIRST_PID = 4127,
    RUN_MS = 1000,
};

Synthetic synthetic_new(void)
{
    Synthetic synthetic = {.profile = profile_new()};
    synthetic.module = profile_add_module(synthetic.profile, "/opt/sim", NULL);
    synthetic_next_run(&synthetic, 0);
    return synthetic;
}

void synthetic_next_run(Synthetic *synthetic, uint32_t trial)
{
    Profile *profile = synthetic->profile;
    Run run = {
        .start_unix_ns = 1700000000 * NS_PER_SECOND,
        .duration_ns = RUN_MS * NS_PER_MS,
        .trial = trial,
        .pid = FIRST_PID + synthetic->run,
        .target = TARGET_LAUNCHED,
        .state = RUN_EXITED,
        .geometry = {.l1d = {32 << 10, 8}, .l2 = {512 << 10, 8}},
    };
    run.host = profile_intern(profile, "bench");
    run.command = profile_intern(profile, "./sim");
    run.engine = profile_intern(profile, "pmu");
    synthetic->run = profile_add_run(profile, &run);
    synthetic_thread(synthetic, run.pid, run.pid, "sim", "sim");
}

void synthetic_thread(Synthetic *synthetic, uint32_t pid, uint32_t tid, const char *process,
                      const char *thread)
{
    Profile *profile = synthetic->profile;
    Thread row = {synthetic->run, pid, tid, profile_intern(profile, process), 0};
    row.thread_name = profile_intern(profile, thread);
    synthetic->context =
        profile_put_context(profile, &(Context){.thread = profile_put_thread(profile, &row)});
}

void synthetic_task(Synthetic *synthetic, const char *path)
{
    Profile *profile = synthetic->profile;
    Context context = *profile_context(profile, synthetic->context);
    context.task = 0;
    g_auto(GStrv) names = g_strsplit(path ? path : "", "/", -1);
    for (char **name = names; *name; name++)
        context.task = profile_put_task(profile, &(Task){context.task, profile_intern(profile, *name)});
    synthetic->context = profile_put_context(profile, &context);
}

void synthetic_object(Synthetic *synthetic, const char *name, uint64_t bytes)
{
    Profile *profile = synthetic->profile;
    Context context = *profile_context(profile, synthetic->context);
    const Object object = {OBJECT_GLOBAL, profile_intern(profile, name), synthetic->module, 0, bytes};
    context.object = name ? profile_put_object(profile, &object) : 0;
    synthetic->context = profile_put_context(profile, &context);
}

static LocationId parse_location(const Synthetic *synthetic, char *text)
{
    Profile *profile = synthetic->profile;
    const ModuleId module =
        strchr(text, '!') ? profile_add_module(profile, strsep(&text, "!"), NULL) : synthetic->module;
    FrameId id = 0;
    for (char *name; (name = strsep(&text, "+"));) {
        Frame frame = {.inlined_into = id};
        char *colon = strrchr(name, ':');
        if (colon && g_ascii_isdigit(colon[1])) {
            frame.file = profile_intern(profile, "sim.c");
            frame.line = (uint32_t)strtoul(colon + 1, NULL, 10);
            *colon = '\0';
        }
        frame.function = profile_put_function(profile, &(Function){module, profile_intern(profile, name)});
        id = profile_put_frame(profile, &frame);
    }
    return profile_put_location(profile, &(Location){.module = module, .variant = id, .frame = id});
}

StackId synthetic_stack(Synthetic *synthetic, const char *stack)
{
    g_auto(GStrv) locations = g_strsplit(stack, ";", -1);
    StackId id = 0;
    for (char **location = locations; *location; location++)
        id = profile_put_stack(synthetic->profile, &(Stack){id, parse_location(synthetic, *location)});
    return id;
}

static EventId add_event(const Synthetic *synthetic, const char *name, EventSource source)
{
    Event details = *profile_event(synthetic->profile, profile_event_named(synthetic->profile, name, source));
    details.source = source;
    details.unit = strcmp(name, EVENT_TIME) == 0 ? UNIT_NANOSECONDS : UNIT_COUNT;
    return profile_add_event(synthetic->profile, synthetic->run, name, details);
}

static void observe(const Synthetic *synthetic, StackId stack, EventId event, unsigned samples,
                    uint64_t value)
{
    profile_put_observation(synthetic->profile,
                            &(Observation){value, stack, synthetic->context, synthetic->time_ms,
                                           (uint16_t)event, (uint16_t)samples});
}

void synthetic_samples(Synthetic *synthetic, const char *stack, const char *event, unsigned samples,
                       uint64_t period)
{
    const EventId id = add_event(synthetic, event, SOURCE_MEASURED);
    for (unsigned some; (some = MIN(samples, UINT16_MAX)) > 0; samples -= some)
        observe(synthetic, synthetic_stack(synthetic, stack), id, some, some * period);
}

void synthetic_count(Synthetic *synthetic, const char *stack, const char *event, EventSource source,
                     uint64_t count)
{
    observe(synthetic, synthetic_stack(synthetic, stack), add_event(synthetic, event, source), 0, count);
}

void synthetic_window(Synthetic *synthetic, uint64_t duration_ns)
{
    add_event(synthetic, EVENT_TIME, SOURCE_MEASURED);
    modelled_events_add(synthetic->profile, synthetic->run);
    const ThreadId thread = profile_context(synthetic->profile, synthetic->context)->thread;
    synthetic->window = profile_put_window(
        synthetic->profile,
        &(Window){.duration_ns = duration_ns, .thread = thread, .time_ms = synthetic->time_ms});
}

static void count_in_window(const Synthetic *synthetic, StackId stack, const char *event, uint64_t count)
{
    const EventId id = add_event(synthetic, event, SOURCE_MODELLED);
    profile_put_window_count(synthetic->profile,
                             &(WindowCount){count, synthetic->window, stack, synthetic->context, id});
}

void synthetic_window_count(Synthetic *synthetic, const char *stack, const char *event, uint64_t count)
{
    count_in_window(synthetic, synthetic_stack(synthetic, stack), event, count);
}

enum {
    LOCATIONS_PER_FUNCTION = 3,
    COUNTS_PER_WINDOW = 20,
};

static const char *const random_events[] = {EVENT_TIME, "instructions", "l1d-miss", "l2-miss"};

static uint32_t below(GRand *random, uint32_t end)
{
    return (uint32_t)((uint64_t)g_rand_int(random) * end >> 32);
}

static void add_random_code(const Synthetic *synthetic, SyntheticShape shape, GRand *random)
{
    Profile *profile = synthetic->profile;
    const ModuleId library = profile_add_module(profile, "/lib/libwork.so.1", NULL);
    const StringId file = profile_intern(profile, "sim.c");
    for (uint32_t i = 0; i < shape.functions; i++) {
        g_autofree char *name = g_strdup_printf("function_%u", i);
        const ModuleId module = i % 4 == 3 ? library : synthetic->module;
        const FunctionId function =
            profile_put_function(profile, &(Function){module, profile_intern(profile, name)});
        Location location = {.module = module};
        for (uint32_t line = 1; line <= LOCATIONS_PER_FUNCTION; line++) {
            location.address = 0x1000 + 64 * (uint64_t)i + 8 * (uint64_t)line;
            location.frame = profile_put_frame(profile, &(Frame){function, file, 10 * i + line, 0});
            if (shape.varied && below(random, 3) == 0)
                location.frame = profile_put_frame(
                    profile, &(Frame){1 + below(random, function), file, line, location.frame});
            if (shape.varied && below(random, 2) == 0)
                location.loop = profile_put_loop(profile, &(Loop){location.address, function, location.loop,
                                                                  file, 10 * i + line, 10 * i + 9, 0});
            profile_put_location(profile, &location);
        }
    }
}

static void add_random_stacks(Profile *profile, SyntheticShape shape, GRand *random)
{
    const uint32_t locations = profile_end(profile, TABLE_LOCATIONS) - 1;
    g_autofree uint32_t *depth = g_new0(uint32_t, shape.stacks + 1);
    StackId last = 0;
    while (profile_end(profile, TABLE_STACKS) <= shape.stacks) {
        const uint32_t end = profile_end(profile, TABLE_STACKS);
        StackId caller = below(random, shape.depth) == 0 ? below(random, end) : last;
        while (depth[caller] >= shape.depth)
            caller = below(random, end);
        const LocationId location =
            end <= shape.functions ? end * LOCATIONS_PER_FUNCTION : 1 + below(random, locations);
        last = profile_put_stack(profile, &(Stack){caller, location});
        depth[last] = depth[caller] + 1;
    }
}

static GArray *add_random_contexts(Synthetic *synthetic, SyntheticShape shape, GRand *random)
{
    static const char *const tasks[] = {NULL, "load", "frame/physics", "frame/physics/collide", "frame/draw"};
    static const char *const objects[] = {NULL, "table", "grid"};
    GArray *contexts = g_array_new(FALSE, FALSE, sizeof(ContextId));
    for (uint32_t i = 0; i < MAX(shape.threads, 1) * (shape.varied ? 4 : 1); i++) {
        const uint32_t thread = i % MAX(shape.threads, 1), pid = FIRST_PID + thread / 3 * 3;
        synthetic_thread(synthetic, pid, FIRST_PID + thread, "sim", thread % 3 ? "worker" : "sim");
        if (shape.varied) {
            synthetic_task(synthetic, tasks[below(random, G_N_ELEMENTS(tasks))]);
            synthetic_object(synthetic, objects[below(random, G_N_ELEMENTS(objects))], 1 << 20);
        }
        g_array_append_val(contexts, synthetic->context);
    }
    return contexts;
}

/* Each window is where one of the samples of time was. */
static void add_random_windows(Synthetic *synthetic, SyntheticShape shape, GRand *random)
{
    for (uint32_t i = 0; i < shape.windows; i++) {
        const Observation seen = *profile_observation(
            synthetic->profile, (uint32_t)(1 + (uint64_t)i * shape.samples / shape.windows));
        synthetic->context = seen.context;
        synthetic->time_ms = seen.time_ms;
        synthetic_window(synthetic, NS_PER_MS);
        for (uint32_t count = 0; count < COUNTS_PER_WINDOW; count++) {
            const StackId stack = count ? 1 + below(random, shape.stacks) : seen.stack;
            for (size_t event = 1; event < G_N_ELEMENTS(random_events); event++)
                count_in_window(synthetic, stack, random_events[event],
                                1 + below(random, 100000 >> 4 * event));
        }
    }
}

Profile *synthetic_random(SyntheticShape shape)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(shape.seed);
    Synthetic synthetic = synthetic_new();
    add_random_code(&synthetic, shape, random);
    add_random_stacks(synthetic.profile, shape, random);
    g_autoptr(GArray) contexts = add_random_contexts(&synthetic, shape, random);

    const uint32_t event_count = shape.windows ? 1 : G_N_ELEMENTS(random_events);
    EventId events[G_N_ELEMENTS(random_events)];
    for (uint32_t event = 0; event < event_count; event++)
        events[event] = add_event(&synthetic, random_events[event], SOURCE_MEASURED);
    for (uint32_t i = 0; i < shape.samples; i++) {
        /* Low ids are the busiest, as a few stacks are in a real profile. */
        const StackId stack = i < shape.stacks ? i + 1
                                               : !(shape.varied && shape.seed % 2) +
                                                     below(random, 1 + below(random, shape.stacks));
        synthetic.context = g_array_index(contexts, ContextId, below(random, contexts->len));
        synthetic.time_ms = (uint32_t)((uint64_t)i * RUN_MS / shape.samples);
        observe(&synthetic, stack, events[i % event_count], 1,
                i % event_count ? 1000 + below(random, 9000) : NS_PER_MS);
    }
    add_random_windows(&synthetic, shape, random);
    return synthetic.profile;
}
