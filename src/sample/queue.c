#include "sample/queue.h"

#include <stdatomic.h>
#include <string.h>

#include "base/clock.h"
#include "collect/window.h"
#include "sample/channel.h"

typedef struct {
    GList link;
    size_t bytes;
    Record record;
    uint64_t payload[];
} Copy;

struct RecordQueue {
    size_t most_bytes;
    atomic_size_t bytes;
    atomic_uint_least64_t dropped;
    GPtrArray *held;
    GQueue taken; /* the collecting thread's own */
    GMutex lock;  /* over the rest */
    GCond changed;
    GQueue ready;
    bool closed;
};

RecordQueue *record_queue_new(size_t most_bytes)
{
    RecordQueue *queue = g_new0(RecordQueue, 1);
    queue->most_bytes = most_bytes;
    queue->held = g_ptr_array_new();
    g_mutex_init(&queue->lock);
    g_cond_init(&queue->changed);
    return queue;
}

void record_queue_free(RecordQueue *queue)
{
    if (!queue)
        return;
    record_queue_release(queue, UINT64_MAX);
    for (GList *link;
         (link = g_queue_pop_head_link(&queue->taken)) || (link = g_queue_pop_head_link(&queue->ready));)
        g_free(link->data);
    g_ptr_array_unref(queue->held);
    g_cond_clear(&queue->changed);
    g_mutex_clear(&queue->lock);
    g_free(queue);
}

static size_t string_bytes(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

static size_t payload_bytes(const Record *record)
{
    switch (record->kind) {
    case RECORD_SAMPLE:
        return record->sample.chain_length * sizeof(uint64_t) + record->sample.user.stack_bytes;
    case RECORD_MAPPING:
        return string_bytes(record->mapping.path) + string_bytes(record->mapping.build_id);
    case RECORD_NAME:
    case RECORD_EXEC:
        return string_bytes(record->name);
    case RECORD_WINDOW:
        return record->window->bytes;
    default:
        return 0;
    }
}

static const void *append(char **room, const void *bytes, size_t length)
{
    if (!length)
        return NULL;
    *room += length;
    return memcpy(*room - length, bytes, length);
}

static void copy_payload(Record *record, char *room)
{
    SampleRecord *sample = &record->sample;
    MappingRecord *mapping = &record->mapping;
    switch (record->kind) {
    case RECORD_SAMPLE:
        sample->chain = append(&room, sample->chain, sample->chain_length * sizeof(uint64_t));
        sample->user.stack = append(&room, sample->user.stack, sample->user.stack_bytes);
        break;
    case RECORD_MAPPING:
        mapping->path = append(&room, mapping->path, string_bytes(mapping->path));
        mapping->build_id = append(&room, mapping->build_id, string_bytes(mapping->build_id));
        break;
    case RECORD_NAME:
    case RECORD_EXEC:
        record->name = append(&room, record->name, string_bytes(record->name));
        break;
    case RECORD_WINDOW:
        record->window = append(&room, record->window, record->window->bytes);
        break;
    default:
        break;
    }
}

/* NULL if there is no room. The records that explain samples get a quarter more, to be the last to go. */
static Copy *copy_record(RecordQueue *queue, const Record *original)
{
    Record shortened = *original, *record = &shortened;
    if (record->kind == RECORD_SAMPLE && queue->bytes > queue->most_bytes / 4)
        record->sample.user.stack_bytes = MIN(record->sample.user.stack_bytes, STACK_BYTES_CROWDED);
    const size_t bytes = sizeof(Copy) + payload_bytes(record);
    const size_t limit = queue->most_bytes + (record->kind == RECORD_SAMPLE ? 0 : queue->most_bytes / 4);
    if (queue->bytes + bytes > limit) {
        queue->dropped++;
        return NULL;
    }
    queue->bytes += bytes;
    Copy *copy = g_malloc(bytes);
    *copy = (Copy){.link = {.data = copy}, .bytes = bytes, .record = *record};
    copy_payload(&copy->record, (char *)copy->payload);
    return copy;
}

static void pass_on(RecordQueue *queue, Copy *const *copies, size_t count)
{
    g_mutex_lock(&queue->lock);
    for (size_t i = 0; i < count; i++)
        g_queue_push_tail_link(&queue->ready, &copies[i]->link);
    g_mutex_unlock(&queue->lock);
    g_cond_signal(&queue->changed);
}

void record_queue_add(RecordQueue *queue, const Record *record)
{
    Copy *copy = copy_record(queue, record);
    if (copy)
        pass_on(queue, &copy, 1);
}

void record_queue_hold(RecordQueue *queue, const Record *record)
{
    Copy *copy = copy_record(queue, record);
    if (copy)
        g_ptr_array_add(queue->held, copy);
}

static int compare_times(gconstpointer a, gconstpointer b)
{
    const uint64_t first = (*(Copy *const *)a)->record.time_ns, second = (*(Copy *const *)b)->record.time_ns;
    return (first > second) - (first < second);
}

void record_queue_release(RecordQueue *queue, uint64_t until_ns)
{
    g_ptr_array_sort(queue->held, compare_times); /* stable, which records of equal times rely on */
    Copy **copies = (Copy **)queue->held->pdata;
    guint count = 0;
    while (count < queue->held->len && copies[count]->record.time_ns <= until_ns)
        count++;
    if (!count)
        return;
    pass_on(queue, copies, count);
    g_ptr_array_remove_range(queue->held, 0, count);
}

static void take_ready(RecordQueue *queue, uint64_t deadline_ns)
{
    g_mutex_lock(&queue->lock);
    while (!queue->ready.head && !queue->closed &&
           g_cond_wait_until(&queue->changed, &queue->lock, (gint64)(deadline_ns / NS_PER_US))) {
    }
    queue->taken = queue->ready;
    g_queue_init(&queue->ready);
    g_mutex_unlock(&queue->lock);
}

size_t record_queue_deliver(RecordQueue *queue, RecordSink sink, uint64_t deadline_ns)
{
    if (!queue->taken.head)
        take_ready(queue, deadline_ns);
    size_t count = 0;
    for (GList *link; (link = g_queue_pop_head_link(&queue->taken));) {
        Copy *copy = link->data;
        sink.add(sink.receiver, &copy->record);
        queue->bytes -= copy->bytes;
        g_free(copy);
        if (++count % 16 == 0 && clock_now_ns() >= deadline_ns)
            break;
    }
    return count;
}

void record_queue_close(RecordQueue *queue)
{
    g_mutex_lock(&queue->lock);
    queue->closed = true;
    g_mutex_unlock(&queue->lock);
    g_cond_signal(&queue->changed);
}

uint64_t record_queue_dropped(const RecordQueue *queue)
{
    return queue->dropped;
}
