#include "import/perf_header.h"

#include "base/text.h"
#include "profile/limits.h"

enum {
    PIPE_HEADER_BYTES = 16,
    SECTION_BYTES = 16,
    FEATURE_COUNT = 256,
    BUILD_ID_BYTES = 20,
    BUILD_ID_HAS_SIZE = 1 << 15,
    EVENT_TYPE_BYTES = 8 + 64,
    UPDATE_OF_NAME = 2,
};

enum {
    FEATURE_BUILD_ID = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_OSRELEASE = 4,
    FEATURE_ARCH = 6,
    FEATURE_CPUDESC = 8,
    FEATURE_CPUID = 9,
    FEATURE_CMDLINE = 11,
    FEATURE_EVENT_DESC = 12,
    FEATURE_STAT = 19,
    FEATURE_DIR_FORMAT = 24,
};

static void event_free(gpointer data)
{
    PerfEvent *event = data;
    g_free(event->name);
    g_free(event);
}

void perf_header_init(PerfHeader *header, Profile *profile, RunId run)
{
    *header = (PerfHeader){.profile = profile,
                           .run = run,
                           .events = g_ptr_array_new_with_free_func(event_free),
                           .build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    row_set_init(&header->counters, sizeof(PerfCounter), sizeof(uint64_t));
}

void perf_header_deinit(PerfHeader *header)
{
    g_ptr_array_unref(header->events);
    g_hash_table_unref(header->build_ids);
    row_set_deinit(&header->counters);
}

PerfCounter *perf_header_counter(const PerfHeader *header, uint64_t id)
{
    const uint32_t position = row_set_find(&header->counters, &id);
    return position ? row_set_at(&header->counters, position) : NULL;
}

static char *text_of(ByteReader reader)
{
    return g_strndup((const char *)reader.at, strnlen((const char *)reader.at, bytes_left(&reader)));
}

static char *take_string(ByteReader *reader)
{
    return text_of(bytes_part(reader, bytes_number(reader, 4)));
}

static void add_event(PerfHeader *header, ByteReader attr, ByteReader ids)
{
    if (attr.overrun || header->events->len > PROFILE_MAX_EVENTS)
        return;
    PerfEvent *event = g_new0(PerfEvent, 1);
    memcpy(&event->attr, attr.at, MIN(bytes_left(&attr), sizeof event->attr));
    g_ptr_array_add(header->events, event);
    while (bytes_left(&ids) >= sizeof(uint64_t))
        row_set_add(&header->counters, &(PerfCounter){bytes_number(&ids, 8), event});
}

static void name_event(PerfEvent *event, const char *name)
{
    if (*name) {
        g_free(event->name);
        event->name = g_strdup(name);
    }
}

/* Old files name events by their config alone, in the order of the events. */
static void read_event_type(PerfHeader *header, ByteReader body)
{
    const uint64_t config = bytes_number(&body, 8);
    g_autofree char *name = text_of(body);
    for (guint i = 0; i < header->events->len; i++) {
        PerfEvent *event = header->events->pdata[i];
        if (event->attr.config == config && event->attr.type == PERF_TYPE_TRACEPOINT && !event->name) {
            name_event(event, name);
            return;
        }
    }
}

static void read_event_descriptions(PerfHeader *header, ByteReader body)
{
    const uint64_t count = bytes_number(&body, 4), attr_bytes = bytes_number(&body, 4);
    for (guint i = 0; i < count && !body.overrun; i++) {
        bytes_take(&body, attr_bytes, 1);
        const uint64_t id_count = bytes_number(&body, 4);
        g_autofree char *name = take_string(&body);
        ByteReader ids = bytes_part(&body, id_count * sizeof(uint64_t));
        const PerfCounter *counter = id_count ? perf_header_counter(header, bytes_number(&ids, 8)) : NULL;
        if (counter || i < header->events->len)
            name_event(counter ? counter->event : header->events->pdata[i], name);
    }
}

static void read_build_id(PerfHeader *header, uint16_t misc, ByteReader body)
{
    bytes_take(&body, 1, sizeof(pid_t));
    const uint8_t *id = bytes_take(&body, BUILD_ID_BYTES + 4, 1);
    if (!id)
        return;
    const size_t length = misc & BUILD_ID_HAS_SIZE ? MIN(id[BUILD_ID_BYTES], BUILD_ID_BYTES) : BUILD_ID_BYTES;
    g_hash_table_insert(header->build_ids, text_of(body), text_hexadecimal(id, length));
}

static void read_build_ids(PerfHeader *header, ByteReader section)
{
    struct perf_event_header record;
    for (const void *start; !section.overrun && (start = bytes_take(&section, 1, sizeof record));) {
        memcpy(&record, start, sizeof record);
        read_build_id(header, record.misc, bytes_part(&section, record.size - sizeof record));
    }
}

/* The command after perf's own options, if "--" marks it; otherwise all of them. */
static char *take_command(ByteReader *body)
{
    GString *command = g_string_new(NULL);
    bool marked = false;
    for (uint64_t count = bytes_number(body, 4); count > 0 && !body->overrun; count--) {
        g_autofree char *word = take_string(body);
        if (!marked && g_str_equal(word, "--")) {
            marked = true;
            g_string_truncate(command, 0);
        } else {
            g_string_append_printf(command, "%s%s", command->len ? " " : "", word);
        }
    }
    return g_string_free(command, FALSE);
}

static void read_description(PerfHeader *header, uint64_t feature, ByteReader body)
{
    Run run = *profile_run(header->profile, header->run);
    StringId *field = feature == FEATURE_HOSTNAME    ? &run.host
                      : feature == FEATURE_OSRELEASE ? &run.kernel
                      : feature == FEATURE_CPUDESC   ? &run.cpu_name
                      : feature == FEATURE_CPUID     ? &run.cpu_id
                      : feature == FEATURE_CMDLINE   ? &run.command
                                                     : NULL;
    if (!field)
        return;
    g_autofree char *text = feature == FEATURE_CMDLINE ? take_command(&body) : take_string(&body);
    *field = profile_intern(header->profile, text);
    profile_put_run(header->profile, &run);
}

static void read_feature(PerfHeader *header, uint64_t feature, ByteReader body)
{
    if (feature == FEATURE_BUILD_ID) {
        read_build_ids(header, body);
    } else if (feature == FEATURE_EVENT_DESC) {
        read_event_descriptions(header, body);
    } else if (feature == FEATURE_ARCH) {
        g_autofree char *architecture = take_string(&body);
        header->foreign = !g_str_equal(architecture, "x86_64");
    } else if (feature == FEATURE_STAT) {
        header->only_counts = true;
    } else if (feature == FEATURE_DIR_FORMAT) {
        header->has_side_files = true;
    } else {
        read_description(header, feature, body);
    }
}

void perf_header_add_record(PerfHeader *header, uint32_t type, uint16_t misc, ByteReader body)
{
    if (type == TOOL_RECORD_ATTR) {
        ByteReader start = body;
        bytes_number(&start, 4);
        const uint64_t stated = bytes_number(&start, 4);
        const ByteReader attr = bytes_part(&body, stated ? stated : PERF_ATTR_SIZE_VER0);
        add_event(header, attr, body);
    } else if (type == TOOL_RECORD_EVENT_TYPE) {
        read_event_type(header, body);
    } else if (type == TOOL_RECORD_BUILD_ID) {
        read_build_id(header, misc, body);
    } else if (type == TOOL_RECORD_FEATURE) {
        const uint64_t feature = bytes_number(&body, 8);
        read_feature(header, feature, body);
    } else if (type == TOOL_RECORD_EVENT_UPDATE && bytes_number(&body, 8) == UPDATE_OF_NAME) {
        const PerfCounter *counter = perf_header_counter(header, bytes_number(&body, 8));
        g_autofree char *name = text_of(body);
        if (counter)
            name_event(counter->event, name);
    }
}

/* Reads an offset and a size, and returns that part of the file. */
static ByteReader take_section(ByteReader *reader, ByteReader file)
{
    const uint64_t offset = bytes_number(reader, 8), size = bytes_number(reader, 8);
    const bool inside = bytes_take(&file, offset, 1) && !reader->overrun;
    return inside ? bytes_part(&file, size) : (ByteReader){file.at, file.at, true};
}

static void read_features(PerfHeader *header, ByteReader flags, ByteReader sections, ByteReader file)
{
    for (unsigned feature = 0; feature < MIN(FEATURE_COUNT, 8 * bytes_left(&flags)); feature++) {
        if (!(flags.at[feature / 8] >> feature % 8 & 1))
            continue;
        const ByteReader section = take_section(&sections, file);
        header->cut |= section.overrun;
        if (!section.overrun)
            read_feature(header, feature, section);
    }
}

bool perf_header_read(PerfHeader *header, ByteReader *file, GError **error)
{
    const ByteReader whole = *file;
    bytes_take(file, 8, 1);
    const uint64_t header_bytes = bytes_number(file, 8);
    if (header_bytes == PIPE_HEADER_BYTES)
        return true;
    ByteReader fields = bytes_part(file, header_bytes - PIPE_HEADER_BYTES);
    const uint64_t event_bytes = bytes_number(&fields, 8);
    ByteReader events = take_section(&fields, whole);
    const uint64_t data_offset = bytes_number(&fields, 8), data_bytes = bytes_number(&fields, 8);
    ByteReader event_types = take_section(&fields, whole);
    *file = whole;
    if (fields.overrun || events.overrun || event_bytes < PERF_ATTR_SIZE_VER0 + SECTION_BYTES ||
        !bytes_take(file, data_offset, 1))
        return error_fail(error, "its header is damaged or cut short");

    for (size_t id_bytes = 0; bytes_left(&events) >= event_bytes;) {
        const ByteReader attr = bytes_part(&events, event_bytes - SECTION_BYTES);
        const ByteReader ids = take_section(&events, whole);
        if ((id_bytes += bytes_left(&ids)) > bytes_left(&whole))
            return error_fail(error, "its events are damaged");
        add_event(header, attr, ids);
    }
    while (bytes_left(&event_types) >= EVENT_TYPE_BYTES)
        read_event_type(header, bytes_part(&event_types, EVENT_TYPE_BYTES));
    /* The size is written last, so a perf that was killed leaves 0. */
    header->cut = data_bytes == 0 || data_bytes > bytes_left(file);
    if (!header->cut) {
        ByteReader rest = *file;
        *file = bytes_part(&rest, data_bytes);
        read_features(header, fields, rest, whole);
    }
    return true;
}
