#include "collect/collector.h"

#include <linux/perf_event.h>

#include "base/clock.h"
#include "collect/details.h"
#include "collect/generated.h"
#include "collect/objects.h"
#include "collect/rationing.h"
#include "collect/stacks.h"
#include "collect/window.h"
#include "profile/facts.h"

#define RENAME_EVERY_NS (250 * NS_PER_MS)

struct Collector {
    CollectorConfig config;
    Images *images;
    Processes *processes;
    Stacks *stacks;
    Tasks *tasks;
    Details *details;
    Rationing *rationing;
    Rights rights;
    uint64_t renamed_ns;
    LocationId nowhere;
    bool thinned;
    /* Of the record that is being added: */
    ProcessThread *thread;
    TaskId task;
    bool only_known; /* it may bring no new location, stack or thread */
    bool left_out;   /* and it would have */
};

Collector *collector_new(const CollectorConfig *config)
{
    Collector *collector = g_new0(Collector, 1);
    collector->config = *config;
    collector->rights = rights_own();
    collector->images = images_new(config->live);
    collector->processes = processes_new(config->live, collector->images);
    collector->tasks = tasks_new(config->profile);
    collector->stacks = stacks_new(collector, collector->tasks);
    collector->details = details_new(config);
    collector->rationing = rationing_new(config->profile, config->run, config->ration_from_stacks);
    return collector;
}

void collector_free(Collector *collector)
{
    if (!collector)
        return;
    rationing_free(collector->rationing);
    details_free(collector->details);
    stacks_free(collector->stacks);
    tasks_free(collector->tasks);
    processes_free(collector->processes);
    images_free(collector->images);
    g_free(collector);
}

const CollectorConfig *collector_config(const Collector *collector)
{
    return &collector->config;
}

static ProcessThread *thread_of(Collector *collector, const Record *record)
{
    return collector->thread ? collector->thread : processes_thread(collector->processes, record);
}

static LocationId locate_in(Collector *collector, Image *image, const Rights *rights, uint64_t address)
{
    const LocationId known = image_find_location(image, address);
    if (known || collector->only_known)
        return known;
    image_prepare(image, rights);
    const LocationId location = image_add_location(image, collector->config.profile, address);
    if (!collector->config.totals_only)
        details_add(collector->details, image, location);
    return location;
}

static LocationId locate_nowhere(Collector *collector)
{
    Profile *profile = collector->config.profile;
    if (!collector->nowhere)
        collector->nowhere = profile_add_named_location(
            profile, profile_add_module(profile, UNKNOWN_NAME, NULL), UNKNOWN_NAME, NULL, 0);
    return collector->nowhere;
}

LocationId collector_locate(Collector *collector, const Record *record, uint64_t address)
{
    Process *process = thread_of(collector, record)->process;
    const Mapping *mapping = address_space_find(&process->space, address, record->time_ns);
    Image *generated = images_generated(collector->images);
    if (mapping ? mapping->image == generated : process->generated && generated_is_method(address))
        return generated_locate(generated_of(process, &collector->config), generated, collector->details,
                                address, record->time_ns);
    if (!mapping || !mapping->image)
        return locate_nowhere(collector);
    return locate_in(collector, mapping->image, &process->rights, address - mapping->bias);
}

static LocationId locate_in_kernel(Collector *collector, const Record *record, uint64_t address)
{
    const Mapping *mapping =
        address_space_find(processes_kernel_space(collector->processes), address, record->time_ns);
    if (mapping && mapping->image)
        return locate_in(collector, mapping->image, &collector->rights, address - mapping->bias);
    if (!collector->config.live || collector->config.totals_only)
        return locate_nowhere(collector);
    return locate_in(collector, images_kernel(collector->images), &collector->rights, address);
}

StackId collector_push(Collector *collector, StackId caller, LocationId location)
{
    const Stack stack = {caller, location};
    if (!collector->only_known)
        return profile_put_stack(collector->config.profile, &stack);
    const StackId known = collector->left_out ? 0 : profile_find_stack(collector->config.profile, &stack);
    collector->left_out = !known;
    return known;
}

const CollectedFrame *collector_unwind(Collector *collector, const Record *record, const UserState *user,
                                       size_t *count)
{
    ProcessThread *thread = thread_of(collector, record);
    *count = 0;
    if (!stacks_needed(collector->stacks, thread->process))
        return NULL;
    stacks_walk(collector->stacks, thread, record, user);
    collector->task = tasks_take(collector->tasks);
    return stacks_intern(collector->stacks, count);
}

static Context context_of(Collector *collector, const Record *record, uint64_t data_address)
{
    const CollectorConfig *config = &collector->config;
    ProcessThread *thread = thread_of(collector, record);
    Context context = {.thread = process_thread_row(thread, config->profile, config->run, record->time_ns),
                       .task = collector->task};
    context.object = data_address ? object_at(collector, thread, record, data_address) : 0;
    return context;
}

ContextId collector_context_under(Collector *collector, const Record *record, uint64_t data_address,
                                  StackId stack)
{
    Context context = context_of(collector, record, data_address);
    context.task = tasks_under(collector->tasks, stack, context.task);
    return profile_put_context(collector->config.profile, &context);
}

ContextId collector_context(Collector *collector, const Record *record, uint64_t data_address)
{
    return collector_context_under(collector, record, data_address, 0);
}

uint32_t collector_time_ms(const Collector *collector, const Record *record)
{
    const uint64_t start_ns = MIN(collector->config.start_ns, record->time_ns);
    return (uint32_t)MIN((record->time_ns - start_ns) / NS_PER_MS, UINT32_MAX);
}

/* Puts the frames of the sample's chain on top of `stack`; those of user mode only if that is empty. */
static StackId add_chain(Collector *collector, const Record *record, StackId stack)
{
    const SampleRecord *sample = &record->sample;
    const bool unwound = stack != 0;
    for (size_t end = sample->chain_length, start; end > 0; end = start > 0 ? start - 1 : 0) {
        for (start = end; start > 0 && sample->chain[start - 1] < (uint64_t)PERF_CONTEXT_MAX;)
            start--;
        const bool in_kernel =
            start > 0 ? sample->chain[start - 1] == (uint64_t)PERF_CONTEXT_KERNEL : sample->in_kernel;
        for (size_t i = end; i-- > start && (in_kernel || !unwound);) {
            if (sample->chain[i] == 0)
                continue;
            const uint64_t address = sample->chain[i] - (i > start);
            const LocationId location =
                (in_kernel ? locate_in_kernel : collector_locate)(collector, record, address);
            stack = collector_push(collector, stack, location);
        }
    }
    return stack;
}

/* A precise sample's own address is not that of the registers or the chain, which come a moment later. */
static StackId end_at_sample(Collector *collector, const Record *record, StackId stack, bool top_in_same_mode)
{
    const SampleRecord *sample = &record->sample;
    const LocationId location =
        (sample->in_kernel ? locate_in_kernel : collector_locate)(collector, record, sample->ip);
    const Stack top = *profile_stack(collector->config.profile, stack);
    if (stack && top.location == location)
        return stack;
    return collector_push(collector, top_in_same_mode ? top.caller : stack, location);
}

static bool chain_starts_in_kernel(const SampleRecord *sample)
{
    return sample->chain_length > 1 && sample->chain[0] == (uint64_t)PERF_CONTEXT_KERNEL &&
           sample->chain[1] < (uint64_t)PERF_CONTEXT_MAX;
}

static void observe(Collector *collector, const Record *record, bool walked)
{
    Profile *profile = collector->config.profile;
    const SampleRecord *sample = &record->sample;
    const StackId known_end = profile_end(profile, TABLE_STACKS);
    collector->only_known = !rationing_has_room(collector->rationing, sample->event);
    collector->left_out = collector->only_known && !collector->thread->row;
    size_t count;
    const StackId user_stack = walked ? stacks_intern(collector->stacks, &count)->stack : 0;
    const StackId chained = collector->config.stacks ? add_chain(collector, record, user_stack) : 0;
    Observation observation = {.event = (uint16_t)sample->event, .samples = 1, .value = sample->period};
    observation.stack =
        end_at_sample(collector, record, chained, sample->in_kernel == chain_starts_in_kernel(sample));
    collector->task = tasks_take(collector->tasks);

    collector->only_known = false;
    if (collector->left_out) {
        rationing_leave_out(collector->rationing, sample);
        return;
    }
    const bool is_new = observation.stack >= known_end || !collector->thread->row;
    if (collector->thread->process->has_tasks && walked)
        tasks_learn(collector->tasks, user_stack, collector->task);
    else if (collector->thread->process->has_tasks)
        collector->task = profile_put_task(profile, &(Task){0, profile_intern(profile, UNKNOWN_NAME)});
    Context context = context_of(collector, record, sample->data_address);
    context.in_kernel = sample->in_kernel;
    observation.context = profile_put_context(profile, &context);
    observation.time_ms = collector_time_ms(collector, record);
    if (is_new)
        rationing_admit(collector->rationing, &observation);
    profile_put_observation(profile, &observation);
}

static void add_sample(Collector *collector, const Record *record)
{
    Profile *profile = collector->config.profile;
    const SampleRecord *sample = &record->sample;
    /* During an exec the registers are still those of the old program. */
    const bool unwinds = stacks_needed(collector->stacks, collector->thread->process) &&
                         sample->user.present && (collector->config.stacks || sample->user.stack_bytes > 0) &&
                         (!sample->in_kernel ||
                          address_space_find(&collector->thread->process->space,
                                             sample->user.registers.value[REGISTER_IP], record->time_ns));
    if (unwinds)
        stacks_walk(collector->stacks, collector->thread, record, &sample->user);

    profile_lock(profile);
    observe(collector, record, unwinds);
    profile_unlock(profile);
}

static void add_window(Collector *collector, const Record *record)
{
    Record rationed = *record;
    profile_lock(collector->config.profile);
    rationed.window = rationing_window(collector->rationing, record->window);
    window_collect(collector, &rationed);
    profile_unlock(collector->config.profile);
}

static void count_loss(Collector *collector, const Record *record)
{
    Profile *profile = collector->config.profile;
    profile_lock(profile);
    Run run = *profile_run(profile, collector->config.run);
    if (record->kind == RECORD_LOST)
        run.lost_samples += record->lost;
    else
        run.throttles++;
    profile_put_run(profile, &run);
    profile_unlock(profile);
}

static const Record *thin(Collector *collector, const Record *record)
{
    const CollectorConfig *config = &collector->config;
    const Record *kept = thinning_apply(config->thinning, record);
    if (kept != record && !collector->thinned) {
        collector->thinned = true;
        profile_lock(config->profile);
        profile_set_fact(config->profile, config->run, "thinned",
                         "at times one sample stands for several, to spare the link; -F keeps them all");
        profile_unlock(config->profile);
    }
    return kept;
}

void collector_add(Collector *collector, const Record *record)
{
    if (collector->config.thinning && !(record = thin(collector, record)))
        return;
    switch (record->kind) {
    case RECORD_SAMPLE:
        collector->thread = processes_thread(collector->processes, record);
        add_sample(collector, record);
        break;
    case RECORD_WINDOW:
        collector->thread = processes_thread(collector->processes, record);
        add_window(collector, record);
        break;
    case RECORD_LOST:
    case RECORD_THROTTLE:
        count_loss(collector, record);
        break;
    default:
        processes_update(collector->processes, record);
    }
    collector->thread = NULL;
    collector->task = 0;
}

static void rename_generated(Collector *collector)
{
    g_autoptr(GList) processes = processes_list(collector->processes);
    for (const GList *item = processes; item; item = item->next) {
        const Process *process = item->data;
        if (process->generated)
            generated_refine(process->generated);
    }
    collector->renamed_ns = clock_now_ns();
}

bool collector_refine(Collector *collector, uint64_t deadline_ns)
{
    if (clock_now_ns() >= collector->renamed_ns + RENAME_EVERY_NS)
        rename_generated(collector);
    return details_refine(collector->details, deadline_ns);
}

void collector_finish(Collector *collector)
{
    rename_generated(collector);
    details_finish(collector->details);
    Profile *profile = collector->config.profile;
    const char *heap_trouble = processes_heap_trouble(collector->processes);
    profile_lock(profile);
    rationing_finish(collector->rationing);
    if (heap_trouble)
        profile_add_caveat(profile, collector->config.run, "%s", heap_trouble);
    if (images_lacked_descriptors(collector->images))
        profile_add_caveat(
            profile, collector->config.run,
            "some code has no names or callers, for lack of file descriptors; raise ulimit -Hn");
    profile_unlock(profile);
}

size_t collector_stack_bytes_wanted(const Collector *collector)
{
    return stacks_bytes_wanted(collector->stacks);
}
