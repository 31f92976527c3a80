#include "query/labels.h"

#include <inttypes.h>

#include "query/keys.h"
#include "query/pairing.h"
#include "query/state.h"

enum {
    TASK_PATH_LIMIT = 8
};

static const char *name_or(const Query *query, StringId name, const char *otherwise)
{
    return name ? profile_string(query->profile, name) : otherwise;
}

static void describe_function(Query *query, FunctionId id, RowKey *key)
{
    const Function *function = profile_function(query->profile, id);
    key->name = name_or(query, function->name, "[unknown]");
    key->module = name_or(query, profile_module(query->profile, function->module)->name, "");
    if (query->merge_namesakes) {
        const size_t stem = pairing_stem_length(key->name);
        if (key->name[stem])
            key->name = g_string_chunk_insert_len(query->names, key->name, (gssize)stem);
    }
}

static void describe_frame(Query *query, FrameId id, RowKey *key)
{
    const Frame *frame = profile_frame(query->profile, id);
    describe_function(query, frame->function, key);
    key->file = profile_string(query->profile, frame->file);
    key->line = frame->line;
}

static uint32_t loop_depth(const Profile *profile, LoopId id)
{
    uint32_t depth = 0;
    for (; id && depth < NESTING_DEPTH_LIMIT; id = profile_loop(profile, id)->outer)
        depth++;
    return depth;
}

static void describe_loop(Query *query, LoopId id, RowKey *key)
{
    const Loop *loop = profile_loop(query->profile, id);
    key->name = "[no loop]";
    if (!id)
        return;
    describe_function(query, loop->function, key);
    key->file = profile_string(query->profile, loop->file);
    key->line = loop->first_line;
    key->last_line = loop->last_line;
    key->address = loop->header;
    key->depth = loop_depth(query->profile, id);
    key->detail = profile_string(query->profile, loop->instruction_set);
    if (loop->first_line == 0)
        key->name = query_print(query, "%s@0x%" PRIx64, key->name, loop->header);
    else if (loop->last_line > loop->first_line)
        key->name = query_print(query, "%s:%u-%u", key->name, loop->first_line, loop->last_line);
    else
        key->name = query_print(query, "%s:%u", key->name, loop->first_line);
}

static void describe_thread(Query *query, ThreadId id, RowKey *key)
{
    const bool of_thread = key->grouping == BY_THREAD;
    const Thread *thread = profile_thread(query->profile, query->latest_thread[of_thread][id]);
    const char *process = name_or(query, thread->process_name, "[unknown]");
    key->name = of_thread ? name_or(query, thread->thread_name, process) : process;
    if (!keys_go_by_name(query) && thread->pid) {
        key->pid = thread->pid;
        key->tid = of_thread ? thread->tid : 0;
        key->detail =
            of_thread ? query_print(query, "tid %u", key->tid) : query_print(query, "pid %u", key->pid);
    }
    key->module = of_thread ? process : "";
}

static const char *task_path(Query *query, TaskId id, int room)
{
    const Task *task = profile_task(query->profile, id);
    const char *name = name_or(query, task->name, id ? "[unnamed]" : "[no task]");
    if (!task->outer)
        return name;
    return query_print(query, "%s/%s", room > 1 ? task_path(query, task->outer, room - 1) : "...", name);
}

static const char *const object_kinds[] = {
    [OBJECT_ANONYMOUS] = "anonymous", [OBJECT_GLOBAL] = "global", [OBJECT_STACK] = "stack",
    [OBJECT_FILE] = "file",           [OBJECT_HEAP] = "heap",
};

static void append_place(GString *text, const Profile *profile, const Frame *frame)
{
    g_string_append(text, profile_string(profile, profile_function(profile, frame->function)->name));
    if (frame->line)
        g_string_append_printf(text, ":%u", frame->line);
}

char *labels_object_name(const Profile *profile, ObjectId id)
{
    const Object *object = profile_object(profile, id);
    if (object->name || !id)
        return g_strdup(profile_string(profile, object->name));
    if (!object->site)
        return g_strdup_printf("[%s]", object_kinds[object->kind]);
    const Frame *frame = profile_frame(profile, keys_allocation_frame(profile, object));
    GString *name = g_string_new(NULL);
    append_place(name, profile, frame);
    /* A helper that allocates is one site for each place that it was inlined at. */
    if (frame->inlined_into)
        append_place(g_string_append(name, " in "), profile, profile_frame(profile, frame->inlined_into));
    return g_string_free(name, FALSE);
}

static void describe_object(Query *query, ObjectId id, RowKey *key)
{
    const Object *object = profile_object(query->profile, id);
    key->name = "[no object]";
    if (!id)
        return;
    key->detail = object_kinds[object->kind];
    key->bytes = object->bytes;
    if (object->site)
        describe_frame(query, keys_allocation_frame(query->profile, object), key);
    g_autofree char *name = labels_object_name(query->profile, id);
    key->name = query_print(query, "%s", name);
    key->module = name_or(query, profile_module(query->profile, object->module)->name, key->module);
}

RowKey labels_describe(Query *query, Grouping grouping, uint32_t id)
{
    const Profile *profile = query->profile;
    RowKey key = {.grouping = grouping, .identity = id, .id = id, .module = "", .file = "", .detail = ""};
    switch (grouping) {
    case BY_FUNCTION:
    case BY_CALLER:
    case BY_CALLEE:
        describe_function(query, id, &key);
        break;
    case BY_MODULE:
        key.name = name_or(query, profile_module(profile, id)->name, "[unknown]");
        break;
    case BY_PROCESS:
    case BY_THREAD:
        describe_thread(query, id, &key);
        break;
    case BY_TASK:
        key.name = task_path(query, id, TASK_PATH_LIMIT);
        break;
    case BY_LOOP:
        describe_loop(query, id, &key);
        break;
    case BY_LINE:
        describe_frame(query, id, &key);
        key.id = keys_representatives(query, BY_FUNCTION)[profile_frame(profile, id)->function];
        break;
    case BY_STACK:
        key.id = profile_frame(profile, query->tree.nodes[id].frame)->function;
        describe_function(query, key.id, &key);
        break;
    case BY_OBJECT:
        describe_object(query, id, &key);
        break;
    case BY_HOST:
        key.name = name_or(query, profile_run(profile, id)->host, "[unknown]");
        break;
    case BY_INSTRUCTION:
        describe_frame(query, profile_location(profile, id)->frame, &key);
        key.address = profile_location(profile, id)->address;
        break;
    }
    return key;
}

GPtrArray *row_stack(const Query *query, const Row *row)
{
    GPtrArray *names = g_ptr_array_new();
    for (uint32_t node = (uint32_t)row->key.identity; node != NODE_ROOT;
         node = query->tree.nodes[node].parent) {
        const FunctionId function = profile_frame(query->profile, query->tree.nodes[node].frame)->function;
        g_ptr_array_add(
            names, (gpointer)name_or(query, profile_function(query->profile, function)->name, "[unknown]"));
    }
    return names;
}
