#include "collect/processes.h"

#include <string.h>

#include "base/clock.h"
#include "base/maps.h"
#include "base/proc.h"
#include "collect/generated.h"
#include "collect/stacks.h"
#include "hotmiss/internal/heap_log.h"

#define KEPT_NS (5 * NS_PER_SECOND)
#define RIGHTS_FRESH_NS NS_PER_SECOND

typedef struct {
    uint64_t time_ns;
    pid_t tid;
} Ending;

struct Processes {
    bool live;
    Images *images;
    GHashTable *by_pid, *by_tid;
    GQueue endings;
    GStringChunk *texts;
    AddressSpace kernel;
    HeapReader *heap_reader; /* NULL until needed */
};

static void process_free(gpointer data)
{
    Process *process = data;
    generated_free(process->generated);
    heap_release(process->heap);
    address_space_deinit(&process->space);
    g_free(process);
}

static void thread_free(gpointer data)
{
    ProcessThread *thread = data;
    stack_memory_free(thread->stack);
    g_free(thread);
}

Processes *processes_new(bool live, Images *images)
{
    Processes *processes = g_new0(Processes, 1);
    processes->live = live;
    processes->images = images;
    processes->by_pid = g_hash_table_new_full(NULL, NULL, NULL, process_free);
    processes->by_tid = g_hash_table_new_full(NULL, NULL, NULL, thread_free);
    processes->texts = g_string_chunk_new(4096);
    address_space_init(&processes->kernel);
    return processes;
}

void processes_free(Processes *processes)
{
    g_hash_table_unref(processes->by_tid);
    g_hash_table_unref(processes->by_pid);
    heap_reader_free(processes->heap_reader);
    g_queue_clear_full(&processes->endings, g_free);
    g_string_chunk_free(processes->texts);
    address_space_deinit(&processes->kernel);
    g_free(processes);
}

GList *processes_list(Processes *processes)
{
    return g_hash_table_get_values(processes->by_pid);
}

const char *processes_heap_trouble(const Processes *processes)
{
    return processes->heap_reader ? heap_reader_trouble(processes->heap_reader) : NULL;
}

AddressSpace *processes_kernel_space(Processes *processes)
{
    return &processes->kernel;
}

static const char *intern(Processes *processes, const char *text)
{
    return text ? g_string_chunk_insert_const(processes->texts, text) : NULL;
}

static void rename_to(ChangingName *name, const char *text, uint64_t time_ns)
{
    if (text && text != name->present)
        *name = (ChangingName){text, name->present ? name->present : text, time_ns};
}

static const char *name_at(const ChangingName *name, uint64_t time_ns)
{
    return time_ns < name->changed_ns ? name->former : name->present;
}

/* NULL if unknown. */
static const char *look_up_name(Processes *processes, pid_t pid, pid_t tid)
{
    if (pid == 0)
        return intern(processes, "swapper");
    ProcFile name;
    return processes->live && *proc_read(&name, tid, "comm") ? intern(processes, g_strchomp(name.text))
                                                             : NULL;
}

static void drop_thread(Processes *processes, ProcessThread *thread)
{
    Process *process = thread->process;
    g_hash_table_remove(processes->by_tid, GINT_TO_POINTER(thread->tid));
    if (--process->thread_count == 0)
        g_hash_table_remove(processes->by_pid, GINT_TO_POINTER(process->pid));
}

static Process *process_of(Processes *processes, pid_t pid)
{
    Process *process = g_hash_table_lookup(processes->by_pid, GINT_TO_POINTER(pid));
    if (!process) {
        process = g_new0(Process, 1);
        process->pid = pid;
        process->rights = rights_own();
        address_space_init(&process->space);
        g_hash_table_insert(processes->by_pid, GINT_TO_POINTER(pid), process);
    }
    return process;
}

static ProcessThread *thread_of(Processes *processes, pid_t pid, pid_t tid)
{
    ProcessThread *thread = g_hash_table_lookup(processes->by_tid, GINT_TO_POINTER(tid));
    if (thread && thread->process->pid == pid)
        return thread;
    if (thread)
        drop_thread(processes, thread);
    /* The main thread keeps its process, whichever others come and go. */
    if (tid != pid && !g_hash_table_contains(processes->by_tid, GINT_TO_POINTER(pid)))
        thread_of(processes, pid, pid);
    thread = g_new0(ProcessThread, 1);
    thread->tid = tid;
    thread->process = process_of(processes, pid);
    thread->process->thread_count++;
    g_hash_table_insert(processes->by_tid, GINT_TO_POINTER(tid), thread);
    return thread;
}

/* A process may give up rights at any time. One that has gone keeps the last that were seen. */
static void refresh_rights(Process *process, uint64_t time_ns)
{
    if (process->rights_read_ns && time_ns < process->rights_read_ns + RIGHTS_FRESH_NS)
        return;
    Rights rights;
    if (rights_of_process(process->pid, &rights) || process->rights.pid != process->pid)
        process->rights = rights;
    process->rights_read_ns = time_ns;
}

ProcessThread *processes_thread(Processes *processes, const Record *record)
{
    ProcessThread *thread = thread_of(processes, record->pid, record->tid);
    Process *process = thread->process;
    if (!process->name.present) {
        const char *name = look_up_name(processes, record->pid, record->pid);
        rename_to(&process->name, name ? name : intern(processes, UNKNOWN_NAME), 0);
    }
    if (!thread->name.present) {
        const char *name = look_up_name(processes, record->pid, record->tid);
        rename_to(&thread->name, name ? name : process->name.present, 0);
    }
    if (processes->live)
        refresh_rights(process, record->time_ns);
    return thread;
}

/* Some code asks for more than samples. */
static void notice_code(Processes *processes, Process *process, const Mapping *code)
{
    const Image *image = code->image;
    process->has_tasks |= image->has_tasks;
    if (!processes->live || process->heap || !image->binary ||
        !g_str_has_suffix(image->path, "/" HEAP_LIBRARY))
        return;
    if (!processes->heap_reader)
        processes->heap_reader = heap_reader_new();
    process->heap = heap_new(processes->heap_reader, process->pid,
                             code->bias + binary_exported(image->binary, HEAP_LOG_SYMBOL));
}

static void add_mapping(Processes *processes, pid_t pid, const MappingRecord *record, uint64_t time_ns)
{
    Mapping mapping = {
        .start = record->start,
        .end = record->start + MIN(record->length, UINT64_MAX - record->start),
        .mapped_ns = time_ns,
        .path = intern(processes, g_str_has_prefix(record->path, "//anon") ? "" : record->path),
    };
    if (record->executable) {
        mapping.image = images_for_mapping(processes->images, pid, record);
        const Binary *binary = mapping.image->binary;
        if (mapping.image->kind == IMAGE_FILE)
            mapping.bias = record->start -
                           (binary ? binary_code_address(binary, record->file_offset) : record->file_offset);
    }
    Process *process = pid == -1 ? NULL : thread_of(processes, pid, pid)->process;
    address_space_map(process ? &process->space : &processes->kernel, &mapping);
    if (process && mapping.image)
        notice_code(processes, process, &mapping);
}

/* Through a thread, as the main one may have ended. False if that one has no memory. */
static bool read_mappings(Processes *processes, const Record *record, pid_t tid)
{
    g_autofree char *maps = proc_read_all(tid, "maps", NULL);
    if (!maps)
        return false;
    bool any = false;
    MapsLine line;
    for (char *at = maps; (at = maps_parse_line(at, &line)); any = true)
        add_mapping(processes, record->pid,
                    &(MappingRecord){line.start, line.end - line.start, line.file_offset, line.inode,
                                     line.device, line.executable, line.path, NULL},
                    record->time_ns);
    return any;
}

static void name_thread(ProcessThread *thread, const char *name, uint64_t time_ns)
{
    rename_to(&thread->name, name, time_ns);
    if (thread->tid == thread->process->pid)
        rename_to(&thread->process->name, name, time_ns);
}

static void read_process(Processes *processes, const Record *record)
{
    g_autoptr(GArray) threads = processes->live && record->pid > 0 ? proc_threads(record->pid) : NULL;
    bool mapped = false;
    for (guint i = 0; threads && i < threads->len; i++) {
        const pid_t tid = g_array_index(threads, pid_t, i);
        name_thread(thread_of(processes, record->pid, tid), look_up_name(processes, record->pid, tid),
                    record->time_ns);
        mapped = mapped || read_mappings(processes, record, tid);
    }
}

static void restart_thread(ProcessThread *thread)
{
    thread->ended_ns = 0;
    g_clear_pointer(&thread->stack, stack_memory_free);
}

static void restart_process(Process *process)
{
    process->rights_read_ns = 0;
    process->has_tasks = false;
    g_clear_pointer(&process->generated, generated_free);
    g_clear_pointer(&process->heap, heap_release);
}

static void add_fork(Processes *processes, const Record *record)
{
    if (record->tid == record->parent.tid)
        return;
    ProcessThread *thread = thread_of(processes, record->pid, record->tid);
    const ProcessThread *parent = g_hash_table_lookup(processes->by_tid, GINT_TO_POINTER(record->parent.tid));
    restart_thread(thread);
    if (!parent)
        return;
    name_thread(thread, parent->name.present, record->time_ns);
    if (parent->process != thread->process && record->pid == record->tid) {
        restart_process(thread->process);
        address_space_inherit(&thread->process->space, &parent->process->space, record->time_ns);
        thread->process->has_tasks = parent->process->has_tasks;
        if (parent->process->heap)
            thread->process->heap = heap_fork(parent->process->heap, record->pid);
    }
}

static void add_exit(Processes *processes, const Record *record)
{
    ProcessThread *thread = g_hash_table_lookup(processes->by_tid, GINT_TO_POINTER(record->tid));
    if (thread) {
        thread->ended_ns = record->time_ns;
        g_queue_push_tail(&processes->endings,
                          g_memdup2(&(Ending){record->time_ns, record->tid}, sizeof(Ending)));
    }
    for (const Ending *oldest;
         (oldest = g_queue_peek_head(&processes->endings)) && oldest->time_ns + KEPT_NS < record->time_ns;) {
        thread = g_hash_table_lookup(processes->by_tid, GINT_TO_POINTER(oldest->tid));
        if (thread && thread->ended_ns == oldest->time_ns)
            drop_thread(processes, thread);
        g_free(g_queue_pop_head(&processes->endings));
    }
}

static void mark_images(const GArray *mappings, uint64_t time_ns)
{
    for (guint i = 0; i < mappings->len; i++) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        if (mapping->image && (!mapping->unmapped_ns || mapping->unmapped_ns + KEPT_NS > time_ns))
            mapping->image->mapped = true;
    }
}

static void close_unmapped_images(Processes *processes, uint64_t time_ns)
{
    g_autoptr(GList) all = processes_list(processes);
    for (const GList *item = all; item; item = item->next) {
        const Process *process = item->data;
        mark_images(process->space.present, time_ns);
        mark_images(process->space.past, time_ns);
    }
    images_close_unmapped(processes->images);
}

void processes_update(Processes *processes, const Record *record)
{
    if (images_want_closing(processes->images))
        close_unmapped_images(processes, record->time_ns);
    if (record->kind == RECORD_MAPPING) {
        add_mapping(processes, record->pid, &record->mapping, record->time_ns);
    } else if (record->kind == RECORD_FORK) {
        add_fork(processes, record);
    } else if (record->kind == RECORD_EXIT) {
        add_exit(processes, record);
    } else if (record->kind == RECORD_PROCESS) {
        read_process(processes, record);
    } else {
        ProcessThread *thread = thread_of(processes, record->pid, record->tid);
        name_thread(thread, intern(processes, record->name), record->time_ns);
        if (record->kind == RECORD_EXEC) {
            restart_thread(thread);
            restart_process(thread->process);
            address_space_clear(&thread->process->space, record->time_ns);
        }
    }
}

ThreadId process_thread_row(ProcessThread *thread, Profile *profile, RunId run, uint64_t time_ns)
{
    const char *name = name_at(&thread->name, time_ns),
               *process_name = name_at(&thread->process->name, time_ns);
    if (!thread->row || name != thread->row_name || process_name != thread->row_process_name) {
        Thread row = {run, (uint32_t)thread->process->pid, (uint32_t)thread->tid,
                      profile_intern(profile, process_name), 0};
        row.thread_name = profile_intern(profile, name);
        thread->row = profile_put_thread(profile, &row);
        thread->row_name = name;
        thread->row_process_name = process_name;
    }
    return thread->row;
}
