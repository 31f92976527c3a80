/* perf.data, as a file or a pipe: the stream of records, plain and compressed. */
#include "import/importer.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <zstd.h>

#include "base/memory.h"
#include "import/perf_feed.h"

#define MAGIC "PERFILE2"
#define SWAPPED_MAGIC "2ELIFREP"
#define STRETCH_BYTES ((size_t)8 << 20)

enum {
    MAGIC_BYTES = sizeof MAGIC - 1,
    UNPACKED_BYTES = 1 << 18, /* room for several records of the largest size */
    MAX_EXPANSION = 4096,
    LEAST_RECORD_WEIGHT = 1024, /* towards that, for what a small record becomes in memory */
    STEP_BYTES = 1 << 17,       /* of one file, before another gets its turn; more than any record */
    KEPT_STRETCHES = 4,
    LOOK_AHEAD = 4, /* records */
};

/* The records of one file. */
typedef struct {
    const ImportFile *file;
    PerfHeader *header;
    PerfFeed *feed;
    ByteReader rest;
    bool alone; /* or else one of a folder's files, whose rounds say nothing of the others */
    bool ended;
    uint64_t last_ns;
    ZSTD_DCtx *decompressor;
    ZSTD_outBuffer unpacked;
    uint64_t weight;  /* of all unpacked records */
    size_t stretches; /* that have been faulted in */
    bool has_trace;
    GError *damage;
} Stream;

static bool recognise(const ImportFile *start)
{
    return start->length >= MAGIC_BYTES && (memcmp(start->bytes, MAGIC, MAGIC_BYTES) == 0 ||
                                            memcmp(start->bytes, SWAPPED_MAGIC, MAGIC_BYTES) == 0);
}

static bool read_records(Stream *stream, ByteReader *records, bool unpacked);

/* All compressed records together are one zstd stream, and a record may straddle two of them. */
static bool unpack(Stream *stream, ByteReader packed)
{
    ZSTD_inBuffer input = {packed.at, bytes_left(&packed), 0};
    ZSTD_outBuffer *output = &stream->unpacked;
    if (!stream->decompressor) {
        stream->decompressor = ZSTD_createDCtx();
        *output = (ZSTD_outBuffer){g_malloc(UNPACKED_BYTES), UNPACKED_BYTES, 0};
    }
    for (bool full = false; input.pos < input.size || full;) {
        const size_t result = ZSTD_decompressStream(stream->decompressor, output, &input);
        if (ZSTD_isError(result))
            return error_fail(&stream->damage, "%s", ZSTD_getErrorName(result));
        if (stream->weight / MAX_EXPANSION > stream->file->length)
            return error_fail(&stream->damage,
                              "it unpacks to more than %d times its size, which is the limit", MAX_EXPANSION);
        full = output->pos == output->size;
        ByteReader records = {output->dst, (uint8_t *)output->dst + output->pos, false};
        if (!read_records(stream, &records, true))
            return false;
        output->pos = bytes_left(&records);
        memmove(output->dst, records.at, output->pos);
    }
    return true;
}

static bool read_tool_record(Stream *stream, const struct perf_event_header *record, ByteReader body,
                             ByteReader *after)
{
    switch (record->type) {
    case TOOL_RECORD_COMPRESSED:
        return unpack(stream, body);
    case TOOL_RECORD_COMPRESSED_SIZED:
        return unpack(stream, bytes_part(&body, bytes_number(&body, 8)));
    case TOOL_RECORD_TRACING_DATA:
        bytes_take(after, bytes_number(&body, 4), 1);
        break;
    case TOOL_RECORD_AUXTRACE:
        bytes_take(after, bytes_number(&body, 8), 1);
        stream->has_trace = true;
        break;
    case TOOL_RECORD_FINISHED_ROUND:
        if (stream->alone)
            perf_feed_end_round(stream->feed);
        break;
    default:
        perf_header_add_record(stream->header, record->type, record->misc, body);
    }
    return true;
}

/* Of a mapped file, only a few stretches are in memory. A record that still waits in an earlier one is read
 * again. */
static void advance_to(Stream *stream, const uint8_t *at)
{
    const ImportFile *file = stream->file;
    import_note_progress(file, at);
    const size_t next = stream->stretches * STRETCH_BYTES;
    if (!file->mapped || (size_t)((const char *)at - file->bytes) + STRETCH_BYTES < next ||
        next >= file->length)
        return;
    if (stream->stretches >= KEPT_STRETCHES)
        madvise((char *)file->bytes + next - KEPT_STRETCHES * STRETCH_BYTES, STRETCH_BYTES, MADV_DONTNEED);
    if (stream->stretches++ > 0)

        memory_fault_ahead(file->bytes + next, MIN(STRETCH_BYTES, file->length - next), false);
}

static void prefetch_ends(const uint8_t *boundary)
{
    for (int line = -1; line < 4; line++)
        __builtin_prefetch(boundary + (ptrdiff_t)line * 64);
}

/* Leaves the reader at the first record that is not whole. */
static bool read_records(Stream *stream, ByteReader *records, bool unpacked)
{
    struct perf_event_header record;
    while (bytes_left(records) >= sizeof record && !records->overrun) {
        const uint8_t *start = records->at;
        memcpy(&record, start, sizeof record);
        const bool packed =
            record.type == TOOL_RECORD_COMPRESSED || record.type == TOOL_RECORD_COMPRESSED_SIZED;
        if (record.size < sizeof record || record.type == 0 || record.type > UINT8_MAX ||
            (packed && unpacked))
            return error_fail(&stream->damage, "that is no record");
        if (record.size > bytes_left(records))
            break;
        records->at += record.size;
        /* Samples with stacks are of one size, and have fields at both ends. */
        if (bytes_left(records) > (size_t)LOOK_AHEAD * record.size)
            prefetch_ends(records->at + (size_t)LOOK_AHEAD * record.size);
        if (unpacked)
            stream->weight += MAX(record.size, LEAST_RECORD_WEIGHT);
        else
            advance_to(stream, start);
        if (record.type < TOOL_RECORD_ATTR) {
            const uint64_t time_ns = perf_feed_add(stream->feed, start, record.size, !unpacked);
            stream->last_ns = MAX(stream->last_ns, time_ns);
        } else if (!read_tool_record(stream, &record, (ByteReader){start + sizeof record, records->at, false},
                                     records)) {
            return false;
        }
    }
    return true;
}

/* Each part is one thread's records in order, so the one that is furthest behind goes on. */
static void read_in_turns(Stream *streams, size_t count)
{
    for (;;) {
        Stream *behind = NULL;
        for (Stream *stream = streams; stream < streams + count; stream++)
            if (!stream->ended && (!behind || stream->last_ns < behind->last_ns))
                behind = stream;
        if (!behind)
            return;
        perf_feed_reach(behind->feed, behind->last_ns);
        const uint8_t *start = behind->rest.at;
        ByteReader step = {start, start + MIN(STEP_BYTES, bytes_left(&behind->rest)), false};
        behind->ended = !read_records(behind, &step, false) || step.at == start;
        behind->rest.at = step.at;
    }
}

static void note_gaps(const Stream *stream, uint64_t unreadable)
{
    const PerfHeader *header = stream->header;
    const char *name = stream->file->name;
    const size_t offset = (size_t)((const char *)stream->rest.at - stream->file->bytes);
    g_autofree char *damage = NULL;
    if (stream->damage)
        damage = g_strdup_printf("%s is damaged at byte %zu (%s)", name, offset, stream->damage->message);
    else if (header->cut || stream->rest.overrun || bytes_left(&stream->rest) > 0)
        damage = g_strdup_printf("%s is cut short", name);
    else if (unreadable > 0)
        damage = g_strdup_printf("%s has %" PRIu64 " samples that are damaged", name, unreadable);
    if (damage)
        profile_set_fact(header->profile, header->run, FACT_DAMAGE, damage);
    if (stream->has_trace)
        profile_add_caveat(header->profile, header->run,
                           "%s: left out its processor trace; 'perf inject --itrace' turns that into samples",
                           name);
}

static ByteReader whole_file(const ImportFile *file)
{
    return (ByteReader){(const uint8_t *)file->bytes, (const uint8_t *)file->bytes + file->length, false};
}

static void read_streams(PerfHeader *header, const ImportFile *file, ByteReader records)
{
    PerfFeed *feed = perf_feed_new(header, file->names_only);
    const size_t count = 1 + file->part_count;
    g_autofree Stream *streams = g_new(Stream, count);
    for (size_t i = 0; i < count; i++)
        streams[i] = (Stream){.file = i ? &file->parts[i - 1] : file,
                              .header = header,
                              .feed = feed,
                              .rest = i ? whole_file(&file->parts[i - 1]) : records,
                              .alone = count == 1};
    read_records(streams, &streams->rest, false);
    read_in_turns(streams + 1, file->part_count);
    const uint64_t unreadable = perf_feed_finish(feed);
    for (size_t i = count; i-- > 0;) {
        note_gaps(&streams[i], unreadable);
        ZSTD_freeDCtx(streams[i].decompressor);
        g_free(streams[i].unpacked.dst);
        g_clear_error(&streams[i].damage);
    }
}

static bool read_file(PerfHeader *header, const ImportFile *file, GError **error)
{
    if (memcmp(file->bytes, SWAPPED_MAGIC, MAGIC_BYTES) == 0)
        return error_fail(error, "it is from a big-endian machine; turn it into folded stacks with perf");
    ByteReader records = whole_file(file);
    if (!perf_header_read(header, &records, error))
        return false;
    if (header->has_side_files && !file->parts)
        return error_fail(error, "it is one part of a recording; name the folder that holds it");
    read_streams(header, file, records);
    if (header->only_counts)
        return error_fail(error, "it holds the totals of 'perf stat' and no samples; use 'perf stat report'");
    if (profile_end(header->profile, TABLE_EVENTS) > PROFILE_MAX_EVENTS)
        return error_fail(error, "there are more than %d events, which is the limit", PROFILE_MAX_EVENTS);
    return header->events->len > 0 || error_fail(error, "it ends before it names any event");
}

static bool import(Profile *profile, const ImportFile *file, GError **error)
{
    PerfHeader header;
    perf_header_init(&header, profile, import_add_run(profile, "perf"));
    const bool imported = read_file(&header, file, error);
    if (!imported)
        g_prefix_error(error, "cannot read the perf recording %s: ", file->name);
    perf_header_deinit(&header);
    return imported;
}

const Importer perf_importer = {recognise, import, .binary = true};
