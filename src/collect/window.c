#include "collect/window.h"

#include "profile/modelled.h"

static const WindowCall *calls_of(const WindowRecord *window)
{
    return (const WindowCall *)(window->picks + window->pick_count);
}

bool window_record_valid(const void *bytes, size_t length)
{
    const WindowRecord *window = bytes;
    if (length < sizeof *window || window->bytes != length || window->outcome >= WINDOW_OUTCOME_COUNT ||
        window->pick_count > WINDOW_MOST_PICKS || window->call_count > WINDOW_MOST_CALLS ||
        window->stack_bytes > WINDOW_MOST_STACK_BYTES ||
        length != window_record_bytes(window->pick_count, window->call_count, window->stack_bytes) ||
        (window->outcome == WINDOW_CONFIRMED) != (window->duration_ns > 0))
        return false;
    for (uint32_t i = 0; i < window->call_count; i++)
        if (calls_of(window)[i].caller > i)
            return false;
    for (uint32_t i = 0; i < window->pick_count; i++)
        if (window->picks[i].kind >= PICK_KIND_COUNT || window->picks[i].call >= window->call_count)
            return false;
    return true;
}

/* For each call, the stack of the callers of whatever runs inside it. */
static StackId *resolve_calls(Collector *collector, const Record *record)
{
    const WindowRecord *window = record->window;
    const WindowCall *calls = calls_of(window);
    StackId *callers = g_new0(StackId, window->call_count);
    const UserState user = {true, window->registers, (const uint8_t *)(calls + window->call_count),
                            window->stack_bytes};
    size_t depth;
    const CollectedFrame *frames = collector_unwind(collector, record, &user, &depth);
    if (depth == 0)
        return callers;
    for (uint32_t i = 0; i < window->call_count; i++) {
        if (calls[i].caller != i)
            continue;
        size_t caller = 1;
        while (caller < depth && frames[caller].sp <= calls[i].address)
            caller++;
        callers[i] = caller < depth ? frames[caller].stack : 0;
    }
    for (uint32_t i = 0; i < window->call_count; i++) {
        if (calls[i].caller == i)
            continue;
        const Stack stack = {callers[calls[i].caller], collector_locate(collector, record, calls[i].address)};
        callers[i] = profile_put_stack(collector_config(collector)->profile, &stack);
    }
    return callers;
}

/* Rows under construction. Those that agree in all but their value are merged, so the key comes first. */
typedef struct {
    StackId stack;
    ContextId context;
    uint64_t event;
    uint64_t value;
} PendingCount;

typedef struct {
    Conflict key;
    uint64_t misses;
} PendingConflict;

static void count(RowSet *pending, PendingCount place, EventId event, uint64_t value)
{
    if (!event || !value)
        return;
    place.event = event;
    ((PendingCount *)row_set_at(pending, row_set_add(pending, &place)))->value += value;
}

static void count_miss(RowSet *pending, PendingCount place, const LevelEvents *events, const WindowPick *pick)
{
    count(pending, place, events->miss, pick->weight);
    if (pick->traits & MISS_CONFLICT)
        count(pending, place, events->conflict, pick->weight);
    if (pick->traits & MISS_SEQUENTIAL)
        count(pending, place, events->sequential, pick->weight);
    if (pick->traits & MISS_STRIDED)
        count(pending, place, events->strided, pick->weight);
    if (pick->traits & MISS_EVICTS) {
        count(pending, place, events->evict, pick->weight);
        count(pending, place, events->stay, pick->weight * pick->stay);
    }
}

static void note_conflict(Collector *collector, const Record *record, RowSet *pending, PendingCount place,
                          const WindowPick *pick)
{
    const Profile *profile = collector_config(collector)->profile;
    const ContextId victim = collector_context(collector, record, pick->victim_address);
    const PendingConflict conflict = {
        .key.location = profile_stack(profile, place.stack)->location,
        .key.object = profile_context(profile, place.context)->object,
        .key.victim = profile_context(profile, victim)->object,
        .key.level = pick->kind,
        .key.set = pick->set,
        .key.stride = pick->traits & MISS_STRIDED ? pick->stride : 0,
        .key.physical = (pick->traits & MISS_PHYSICAL) != 0,
    };
    ((PendingConflict *)row_set_at(pending, row_set_add(pending, &conflict)))->misses += pick->weight;
}

static void collect_picks(Collector *collector, const Record *record, WindowId window)
{
    Profile *profile = collector_config(collector)->profile;
    const ModelledEvents events = modelled_events_find(profile);
    g_autofree StackId *callers = resolve_calls(collector, record);
    RowSet counts, conflicts;
    row_set_init(&counts, sizeof(PendingCount), offsetof(PendingCount, value));
    row_set_init(&conflicts, sizeof(PendingConflict), offsetof(PendingConflict, misses));

    for (uint32_t i = 0; i < record->window->pick_count; i++) {
        const WindowPick *pick = &record->window->picks[i];
        const Stack innermost = {callers[pick->call], collector_locate(collector, record, pick->ip)};
        const StackId stack = profile_put_stack(profile, &innermost);
        const PendingCount place = {
            .stack = collector_config(collector)->stacks
                         ? stack
                         : profile_put_stack(profile, &(Stack){0, innermost.location}),
            .context = collector_context_under(collector, record, pick->data_address, stack)};
        if (pick->kind == PICK_INSTRUCTION) {
            count(&counts, place, events.instructions, pick->weight);
            continue;
        }
        count_miss(&counts, place, &events.levels[pick->kind], pick);
        if (pick->traits & MISS_CONFLICT)
            note_conflict(collector, record, &conflicts, place, pick);
    }

    for (uint32_t i = 1; i < counts.count; i++) {
        const PendingCount *row = row_set_at(&counts, i);
        profile_put_window_count(
            profile, &(WindowCount){row->value, window, row->stack, row->context, (EventId)row->event});
    }
    for (uint32_t i = 1; i < conflicts.count; i++) {
        PendingConflict *row = row_set_at(&conflicts, i);
        row->key.misses = row->misses;
        row->key.window = window;
        profile_put_conflict(profile, &row->key);
    }
    row_set_deinit(&counts);
    row_set_deinit(&conflicts);
}

void window_collect(Collector *collector, const Record *record)
{
    const CollectorConfig *config = collector_config(collector);
    const WindowRecord *replayed = record->window;
    const ContextId context = collector_context(collector, record, 0);
    const Window window = {
        .duration_ns = replayed->duration_ns,
        .undisturbed_ns = replayed->undisturbed_ns,
        .resumed_ns = replayed->resumed_ns,
        .pause_ns = replayed->pause_ns,
        .accesses = replayed->accesses,
        .l1d_unsure = replayed->unsure[LEVEL_L1D],
        .l2_unsure = replayed->unsure[LEVEL_L2],
        .cold_code_lines = replayed->cold_code_lines,
        .thread = profile_context(config->profile, context)->thread,
        .time_ms = collector_time_ms(collector, record),
        .outcome = replayed->outcome,
    };
    const WindowId id = profile_put_window(config->profile, &window);
    if (window.outcome == WINDOW_CONFIRMED)
        collect_picks(collector, record, id);

    Run run = *profile_run(config->profile, config->run);
    run.paused_ns += window.pause_ns;
    profile_put_run(config->profile, &run);
}
