#include "collect/stacks.h"

#include <stdatomic.h>
#include <string.h>

#include "collect/generated.h"
#include "collect/outer_frames.h"

enum {
    LEAST_COPY = 16 << 10,
    MOST_COPY = 65528,
    ENTRY_CODE_BYTES = 64,
};

/* The thread's last stack, root first. Most of the next one is the same. */
struct StackMemory {
    GArray *frames; /* of UnwindFrame */
    GArray *ids;    /* of StackId */
    bool whole;
    uint64_t time_ns;
    OuterFrames *outer;
};

struct Stacks {
    Collector *collector;
    const CollectorConfig *config;
    Tasks *tasks;
    atomic_size_t bytes_wanted;
    GArray *collected; /* of CollectedFrame */

    /* The last walk. */
    ProcessThread *thread;
    const Record *record;
    GArray *frames; /* of UnwindFrame, innermost first */
    bool whole;
};

Stacks *stacks_new(Collector *collector, Tasks *tasks)
{
    Stacks *stacks = g_new0(Stacks, 1);
    stacks->collector = collector;
    stacks->tasks = tasks;
    stacks->config = collector_config(collector);
    stacks->bytes_wanted = stacks->config->stacks ? LEAST_COPY : 0;
    stacks->collected = g_array_new(FALSE, FALSE, sizeof(CollectedFrame));
    stacks->frames = g_array_new(FALSE, FALSE, sizeof(UnwindFrame));
    return stacks;
}

void stacks_free(Stacks *stacks)
{
    g_array_unref(stacks->collected);
    g_array_unref(stacks->frames);
    g_free(stacks);
}

static StackMemory *memory_of(ProcessThread *thread)
{
    if (!thread->stack) {
        thread->stack = g_new0(StackMemory, 1);
        thread->stack->frames = g_array_new(FALSE, FALSE, sizeof(UnwindFrame));
        thread->stack->ids = g_array_new(FALSE, FALSE, sizeof(StackId));
        thread->stack->outer = outer_frames_new();
    }
    return thread->stack;
}

void stack_memory_free(StackMemory *memory)
{
    if (!memory)
        return;
    g_array_unref(memory->frames);
    g_array_unref(memory->ids);
    outer_frames_free(memory->outer);
    g_free(memory);
}

static const Mapping *code_at(const Stacks *stacks, uint64_t address)
{
    Process *process = stacks->thread->process;
    const Mapping *mapping = address_space_find(&process->space, address, stacks->record->time_ns);
    if (!mapping || !mapping->image)
        return NULL;
    image_prepare(mapping->image, &process->rights);
    return mapping;
}

static const UnwindRule *rule_at(void *owner, uint64_t address, bool innermost)
{
    static const UnwindRule none = {.kind = RULE_NONE}, root = {.kind = RULE_ROOT};
    const Stacks *stacks = owner;
    const Mapping *mapping = code_at(stacks, address);
    if (!mapping)
        return NULL;
    if (mapping->image->kind == IMAGE_GENERATED)
        return generated_rule(generated_of(stacks->thread->process, stacks->config), address, innermost,
                              stacks->record->time_ns);
    if (!mapping->image->unwind)
        return &none;
    const UnwindRule *rule = unwind_table_rule(mapping->image->unwind, address - mapping->bias);
    /* The dynamic loader's entry point has no unwind entry. */
    if (rule->kind == RULE_NONE &&
        address - mapping->bias - binary_entry(mapping->image->binary) < ENTRY_CODE_BYTES)
        return &root;
    return rule;
}

static bool is_return_address(void *owner, uint64_t address)
{
    const Stacks *stacks = owner;
    const Mapping *mapping = code_at(stacks, address - 1);
    if (mapping && mapping->image->kind == IMAGE_GENERATED)
        return generated_is_return_address(generated_of(stacks->thread->process, stacks->config), address,
                                           stacks->record->time_ns);
    return mapping && image_follows_call(mapping->image, address - mapping->bias);
}

static bool same_function(void *owner, uint64_t a, uint64_t b)
{
    const Mapping *mapping = code_at(owner, a);
    if (a == b || !mapping)
        return a == b;
    const FunctionExtent function = image_function(mapping->image, a - mapping->bias);
    return function.start <= b - mapping->bias && b - mapping->bias < function.end;
}

static void want_bytes(Stacks *stacks, uint64_t bytes)
{
    size_t wanted = MAX(stacks->bytes_wanted, LEAST_COPY);
    while (wanted < bytes && wanted < MOST_COPY)
        wanted = MIN(2 * wanted, MOST_COPY);
    stacks->bytes_wanted = wanted;
}

void stacks_walk(Stacks *stacks, ProcessThread *thread, const Record *record, const UserState *user)
{
    const uint64_t *registers = user->registers.value;
    stacks->thread = thread;
    stacks->record = record;
    stacks->whole = true;
    g_array_set_size(stacks->frames, 0);
    const UnwindSpace space = {stacks, rule_at, is_return_address};
    const StackCopy copy = {
        .bytes = user->stack, .size = user->stack_bytes, .address = registers[REGISTER_SP]};
    Walk walk = {.registers = user->registers, .innermost = true};
    const WalkEnd end = unwind_walk(&walk, &space, &copy, stacks->frames);
    if (end == WALK_CUT && walk.wanted - copy.address < MOST_COPY)
        want_bytes(stacks, walk.wanted - copy.address + sizeof(uint64_t));
    OuterFrames *outer = memory_of(thread)->outer;
    const CutStack cut = {
        stacks->config->live ? record->tid : 0, record->time_ns, &space, &copy, walk, same_function};
    stacks->whole =
        end == WALK_ROOT || (end == WALK_CUT && outer_frames_complete(outer, &cut, stacks->frames));
    if (stacks->whole)
        outer_frames_remember(outer, stacks->frames);
    thread->stack_pointer = copy.address;
    thread->stack_top = g_array_index(stacks->frames, UnwindFrame, stacks->frames->len - 1).sp;
    if (thread->process->has_tasks)
        tasks_search(stacks->tasks, &copy, stacks->frames, cut.pid, record->time_ns);
    if (thread->process->generated)
        generated_name_interpreted(thread->process->generated, &copy, stacks->frames);
}

/* How many frames from the root on the last walk shares with the thread's stack before it. */
static guint shared_frames(const Stacks *stacks, const StackMemory *memory)
{
    const uint64_t changed_ns = stacks->thread->process->space.code_changed_ns;
    /* Generated code changes with no record of it. */
    if (memory->whole != stacks->whole || stacks->thread->process->generated ||
        MIN(memory->time_ns, stacks->record->time_ns) <= changed_ns)
        return 0;
    const guint count = stacks->frames->len;
    guint shared = 0;
    while (shared < MIN(count, memory->frames->len) && g_array_index(memory->ids, StackId, shared) &&
           g_array_index(memory->frames, UnwindFrame, shared).address ==
               g_array_index(stacks->frames, UnwindFrame, count - 1 - shared).address)
        shared++;
    return shared;
}

const CollectedFrame *stacks_intern(Stacks *stacks, size_t *count)
{
    Collector *collector = stacks->collector;
    Profile *profile = stacks->config->profile;
    StackMemory *memory = memory_of(stacks->thread);
    const guint length = stacks->frames->len, shared = shared_frames(stacks, memory);
    memory->whole = stacks->whole;
    memory->time_ns = stacks->record->time_ns;
    g_array_set_size(memory->frames, length);
    g_array_set_size(memory->ids, length);
    g_array_set_size(stacks->collected, length);

    StackId stack = 0;
    if (!stacks->whole)
        stack = collector_push(collector, 0, profile_add_named_location(profile, 0, TRUNCATED_NAME, NULL, 0));
    for (guint depth = 0; depth < length; depth++) {
        const UnwindFrame *frame = &g_array_index(stacks->frames, UnwindFrame, length - 1 - depth);
        StackId *id = &g_array_index(memory->ids, StackId, depth);
        if (depth >= shared)
            *id =
                collector_push(collector, stack, collector_locate(collector, stacks->record, frame->address));
        stack = *id;
        g_array_index(memory->frames, UnwindFrame, depth) = *frame;
        g_array_index(stacks->collected, CollectedFrame, length - 1 - depth) =
            (CollectedFrame){stack, frame->sp};
    }
    *count = length;
    return (const CollectedFrame *)stacks->collected->data;
}

bool stacks_needed(Stacks *stacks, const Process *process)
{
    if (process->has_tasks)
        want_bytes(stacks, LEAST_COPY);
    return stacks->config->stacks || process->has_tasks;
}

size_t stacks_bytes_wanted(const Stacks *stacks)
{
    return stacks->bytes_wanted;
}
