#include "collect/tasks.h"

#include "base/clock.h"
#include "base/proc.h"
#include "hotmiss/task.h"

enum {
    MOST_NESTED = 256,
    MOST_READ_BYTES = 8 << 20,
    CONVINCING_SAMPLES = 8,
    MIXED = -1,
};

typedef struct {
    uint64_t address;
    guint frame; /* counted from the innermost */
    HotmissTask task;
} OpenTask;

/* What the samples below one frame of a stack had in common. */
typedef struct {
    TaskId task;
    int32_t samples; /* or MIXED */
} Lesson;

struct Tasks {
    Profile *profile;
    GArray *open;    /* of OpenTask */
    GArray *lessons; /* of Lesson, by StackId */
    /* One reading of a thread's outer stack serves all samples that were taken before it. */
    GArray *outer; /* of OpenTask */
    pid_t outer_thread;
    uint64_t outer_start, outer_read_ns;
};

Tasks *tasks_new(Profile *profile)
{
    Tasks *tasks = g_new0(Tasks, 1);
    tasks->profile = profile;
    tasks->open = g_array_new(FALSE, FALSE, sizeof(OpenTask));
    tasks->outer = g_array_new(FALSE, FALSE, sizeof(OpenTask));
    tasks->lessons = g_array_new(FALSE, TRUE, sizeof(Lesson));
    return tasks;
}

void tasks_free(Tasks *tasks)
{
    g_array_unref(tasks->open);
    g_array_unref(tasks->outer);
    g_array_unref(tasks->lessons);
    g_free(tasks);
}

static void scan(const uint8_t *bytes, size_t size, uint64_t address, GArray *found)
{
    for (size_t at = -address % _Alignof(HotmissTask); at + sizeof(HotmissTask) <= size;
         at += _Alignof(HotmissTask)) {
        uint64_t seal;
        memcpy(&seal, bytes + at, sizeof seal);
        if (seal == ((address + at) ^ HOTMISS_TASK_SEAL) && found->len < MOST_NESTED) {
            OpenTask open = {.address = address + at};
            memcpy(&open.task, bytes + at, sizeof open.task);
            open.task.name[sizeof open.task.name - 1] = '\0';
            g_array_append_val(found, open);
        }
    }
}

static void add_outer(Tasks *tasks, pid_t thread, uint64_t start, uint64_t end, uint64_t time_ns)
{
    if (thread != tasks->outer_thread || start < tasks->outer_start || time_ns > tasks->outer_read_ns) {
        g_autofree uint8_t *bytes = g_malloc(end - start);
        const size_t size = proc_read_memory(thread, start, bytes, end - start);
        if (size > 0 || thread != tasks->outer_thread)
            scan(bytes, size, start, g_array_set_size(tasks->outer, 0));
        tasks->outer_thread = thread;
        tasks->outer_start = start;
        tasks->outer_read_ns = clock_now_ns();
    }
    for (guint i = 0; i < tasks->outer->len; i++)
        if (g_array_index(tasks->outer, OpenTask, i).address >= start)
            g_array_append_vals(tasks->open, &g_array_index(tasks->outer, OpenTask, i), 1);
}

static int compare_outer_first(gconstpointer first, gconstpointer second)
{
    const OpenTask *a = first, *b = second;
    if (a->frame != b->frame)
        return a->frame > b->frame ? -1 : 1;
    return (a->task.serial > b->task.serial) - (a->task.serial < b->task.serial);
}

void tasks_search(Tasks *tasks, const StackCopy *copy, const GArray *frames, pid_t thread, uint64_t time_ns)
{
    const UnwindFrame *frame = (const UnwindFrame *)frames->data;
    const uint64_t root = frame[frames->len - 1].sp, copied = copy->address + copy->size;
    g_array_set_size(tasks->open, 0);
    scan(copy->bytes, copy->size, copy->address, tasks->open);
    if (thread && root > copied && root - copied < MOST_READ_BYTES)
        add_outer(tasks, thread, copied - MIN(copy->size, sizeof(HotmissTask) - 1), root, time_ns);
    for (guint i = 0, inside = 0; i < tasks->open->len; i++) {
        OpenTask *open = &g_array_index(tasks->open, OpenTask, i);
        while (inside + 1 < frames->len && frame[inside + 1].sp <= open->address)
            inside++;
        open->frame = inside;
    }
    g_array_sort(tasks->open, compare_outer_first);
}

TaskId tasks_take(Tasks *tasks)
{
    TaskId task = 0;
    for (guint i = 0; i < tasks->open->len; i++) {
        const StringId name =
            profile_intern(tasks->profile, g_array_index(tasks->open, OpenTask, i).task.name);
        /* Recursion enters a task once. */
        if (!task || profile_task(tasks->profile, task)->name != name)
            task = profile_put_task(tasks->profile, &(Task){task, name});
    }
    g_array_set_size(tasks->open, 0);
    return task;
}

void tasks_learn(Tasks *tasks, StackId stack, TaskId task)
{
    if (stack >= tasks->lessons->len)
        g_array_set_size(tasks->lessons, stack + 1);
    while ((stack = profile_stack(tasks->profile, stack)->caller)) {
        Lesson *lesson = &g_array_index(tasks->lessons, Lesson, stack);
        if (lesson->samples == MIXED)
            return;
        const bool agrees = lesson->samples == 0 || lesson->task == task;
        *lesson = (Lesson){task, agrees ? MIN(lesson->samples + 1, CONVINCING_SAMPLES) : MIXED};
    }
}

TaskId tasks_under(const Tasks *tasks, StackId stack, TaskId otherwise)
{
    for (; stack && tasks->lessons->len > 0; stack = profile_stack(tasks->profile, stack)->caller)
        if (stack < tasks->lessons->len &&
            g_array_index(tasks->lessons, Lesson, stack).samples == CONVINCING_SAMPLES)
            return g_array_index(tasks->lessons, Lesson, stack).task;
    return otherwise;
}
