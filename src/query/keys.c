#include "query/keys.h"

#include "query/pairing.h"
#include "query/state.h"

bool grouping_is_of_contexts(Grouping grouping)
{
    return grouping == BY_PROCESS || grouping == BY_THREAD || grouping == BY_TASK || grouping == BY_OBJECT ||
           grouping == BY_HOST;
}

uint32_t keys_end(const Query *query, Grouping grouping)
{
    static const TableKind tables[GROUPING_COUNT] = {
        [BY_FUNCTION] = TABLE_FUNCTIONS, [BY_MODULE] = TABLE_MODULES,   [BY_PROCESS] = TABLE_THREADS,
        [BY_THREAD] = TABLE_THREADS,     [BY_TASK] = TABLE_TASKS,       [BY_LOOP] = TABLE_LOOPS,
        [BY_LINE] = TABLE_FRAMES,        [BY_OBJECT] = TABLE_OBJECTS,   [BY_HOST] = TABLE_RUNS,
        [BY_CALLER] = TABLE_FUNCTIONS,   [BY_CALLEE] = TABLE_FUNCTIONS, [BY_INSTRUCTION] = TABLE_LOCATIONS,
    };
    return grouping == BY_STACK ? query->tree.count : query->table_end[tables[grouping]];
}

bool keys_go_by_name(const Query *query)
{
    return query->merge_namesakes || query->trial_count > 1;
}

typedef struct {
    uint64_t first, second;

    uint32_t id;
} Likeness;

static uint64_t join(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static Likeness function_likeness(const Profile *profile, FunctionId id)
{
    const ModuleId module = profile_function(profile, id)->module;
    return (Likeness){pairing_function_hash(profile, id), profile_module(profile, module)->name, id};
}

/* Asked for node by node, so the caller's is there already. */
static uint64_t hash_path(Query *query, uint32_t node)
{
    if (!query->path_hashes)
        query->path_hashes = query_allocate(query, query->tree.count, sizeof(uint64_t));
    const FrameNode *at = &query->tree.nodes[node];
    const uint64_t name =
        pairing_function_hash(query->profile, profile_frame(query->profile, at->frame)->function);
    return query->path_hashes[node] =
               pairing_hash(query->path_hashes[at->parent], (const char *)&name, sizeof name);
}

FrameId keys_allocation_frame(const Profile *profile, const Object *object)
{
    static const char *const library_folders[] = {"/usr/include/", "/usr/lib/", "/rustc/"};
    const FrameId innermost = profile_location(profile, object->site)->frame;
    for (FrameId id = innermost; id; id = profile_frame(profile, id)->inlined_into) {
        bool in_library = false;
        for (size_t i = 0; i < G_N_ELEMENTS(library_folders); i++)
            in_library |= g_str_has_prefix(profile_string(profile, profile_frame(profile, id)->file),
                                           library_folders[i]);
        if (!in_library)
            return id;
    }
    return innermost;
}

static Likeness object_likeness(const Profile *profile, ObjectId id)
{
    const Object *object = profile_object(profile, id);
    return (Likeness){
        join(object->kind, object->name),
        join(profile_module(profile, object->module)->name, keys_allocation_frame(profile, object)), id};
}

static Likeness likeness_of(Query *query, Grouping grouping, uint32_t id)
{
    const Profile *profile = query->profile;
    switch (grouping) {
    case BY_FUNCTION:
        return function_likeness(profile, id);
    case BY_MODULE:
        return (Likeness){profile_module(profile, id)->name, 0, id};
    case BY_LINE: {
        const Frame *frame = profile_frame(profile, id);
        return (Likeness){keys_representatives(query, BY_FUNCTION)[frame->function],
                          join(frame->file, frame->line), id};
    }
    case BY_STACK:
        return (Likeness){hash_path(query, id), 0, id};
    case BY_OBJECT:
        return object_likeness(profile, id);
    case BY_HOST:
        return (Likeness){profile_run(profile, id)->host, 0, id};
    default: {
        const Thread *thread = profile_thread(profile, id);
        return (Likeness){join(thread->run, thread->pid), grouping == BY_THREAD ? thread->tid : 0, id};
    }
    }
}

static bool may_share_rows(const Query *query, Grouping grouping)
{
    if (grouping == BY_FUNCTION || grouping == BY_MODULE || grouping == BY_OBJECT)
        return query->merge_namesakes;
    return grouping != BY_TASK && grouping != BY_LOOP && grouping != BY_INSTRUCTION;
}

static uint32_t first_alike(RowSet *seen, Likeness likeness)
{
    return ((const Likeness *)row_set_at(seen, row_set_add(seen, &likeness)))->id;
}

/* Most lines have a frame that was not inlined, which the profile has made unique already. */
static FrameId plain_frame(Query *query, FrameId id)
{
    const Frame *frame = profile_frame(query->profile, id);
    const Frame plain = {keys_representatives(query, BY_FUNCTION)[frame->function], frame->file, frame->line,
                         0};
    if (memcmp(frame, &plain, sizeof plain) != 0)
        id = profile_find_frame(query->profile, &plain);
    return id < query->table_end[TABLE_FRAMES] ? id : 0;
}

/* A thread or a process is called by the last name that it had. */
static void name_threads(Query *query, Grouping grouping, uint32_t *representative, RowSet *seen)
{
    const uint32_t end = query->table_end[TABLE_THREADS];
    ThreadId *latest = query->latest_thread[grouping == BY_THREAD] =
        query_allocate(query, end, sizeof(ThreadId));
    for (ThreadId id = 1; id < end; id++)
        latest[representative[id]] = id;
    row_set_clear(seen);
    for (ThreadId id = 1; keys_go_by_name(query) && id < end; id++) {
        const Thread *thread = profile_thread(query->profile, latest[representative[id]]);
        const StringId thread_name = grouping == BY_THREAD ? thread->thread_name : 0;
        representative[id] = first_alike(seen, (Likeness){thread->process_name, thread_name, id});
    }
}

const uint32_t *keys_representatives(Query *query, Grouping grouping)
{
    if (grouping == BY_CALLER || grouping == BY_CALLEE)
        grouping = BY_FUNCTION;
    if (query->representatives[grouping])
        return query->representatives[grouping];

    const uint32_t end = keys_end(query, grouping);
    uint32_t *representative = query_allocate(query, end, sizeof(uint32_t));
    RowSet seen;
    row_set_init(&seen, sizeof(Likeness), offsetof(Likeness, id));
    const bool may_share = may_share_rows(query, grouping);
    for (uint32_t id = 1; id < end; id++) {
        const uint32_t plain = !may_share ? id : grouping == BY_LINE ? plain_frame(query, id) : 0;
        representative[id] = plain ? plain : first_alike(&seen, likeness_of(query, grouping, id));
    }
    if (grouping == BY_PROCESS || grouping == BY_THREAD)
        name_threads(query, grouping, representative, &seen);
    row_set_deinit(&seen);
    return query->representatives[grouping] = representative;
}

uint32_t keys_of_context(Query *query, ContextId id, Grouping grouping)
{
    const Context *context = profile_context(query->profile, id);
    const uint32_t key = grouping == BY_TASK     ? context->task
                         : grouping == BY_OBJECT ? context->object
                         : grouping == BY_HOST   ? profile_context_run(query->profile, id)
                                                 : context->thread;
    return keys_representatives(query, grouping)[key];
}
