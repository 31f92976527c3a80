/* Protobuf messages that follow one another read as one, so each sample, location and string is written
 * as soon as it is known, in a message of its own. */
#include "output/export.h"

#include <pprof.pb-c.h>
#include <unistd.h>
#include <zlib.h>

#include "base/text.h"
#include "output/format.h"
#include "output/name_tree.h"
#include "query/stacks.h"

enum {
    PROCESS_NAME_BYTES = 16
};

/* pprof has a file for each function, where a profile has one for each frame. */
typedef struct {
    FunctionId function;
    StringId file;
} FunctionInFile;

typedef struct {
    const Export *export;
    gzFile file;
    GByteArray *message;
    GHashTable *strings; /* to their place in the table, plus 1 */
    RowSet functions;
    RowSet modules;
    uint32_t *location_ids, location_count; /* small numbers pack shorter than the profile's */
    GArray *sample_locations;               /* of uint64_t */
    uint64_t *sample_values;
} Writer;

static void write_message(const Writer *writer, const Pprof__Profile *message)
{
    g_byte_array_set_size(writer->message, (guint)pprof__profile__get_packed_size(message));
    gzwrite(writer->file, writer->message->data,
            (unsigned)pprof__profile__pack(message, writer->message->data));
}

/* Writes a profile that holds nothing but this one element of a repeated field. */
#define WRITE_ONE(writer, field, element)              \
    do {                                               \
        __auto_type only = (element);                  \
        Pprof__Profile message = PPROF__PROFILE__INIT; \
        message.n_##field = 1;                         \
        message.field = &only;                         \
        write_message(writer, &message);               \
    } while (0)

static uint64_t add_string(const Writer *writer, const char *text)
{
    g_autofree char *printable = text_printable(text);
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(writer->strings, printable));
    if (!place) {
        WRITE_ONE(writer, string_table, (char *)printable);
        place = g_hash_table_size(writer->strings) + 1;
        g_hash_table_insert(writer->strings, g_steal_pointer(&printable), GUINT_TO_POINTER(place));
    }
    return place - 1;
}

static uint64_t add_mapping(Writer *writer, ModuleId id)
{
    const Profile *profile = writer->export->profile;
    const uint32_t end = writer->modules.count;
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = row_set_add(&writer->modules, &id);
    if (mapping.id == end) {
        mapping.memory_limit = UINT64_MAX; /* addresses are those in the module's file */
        mapping.filename = add_string(writer, profile_string(profile, profile_module(profile, id)->path));
        mapping.build_id = add_string(writer, profile_string(profile, profile_module(profile, id)->build_id));
        mapping.has_functions = mapping.has_filenames = mapping.has_line_numbers = mapping.has_inline_frames =
            true;
        WRITE_ONE(writer, mapping, &mapping);
    }
    return mapping.id;
}

static uint64_t add_function(Writer *writer, const Frame *frame)
{
    const Profile *profile = writer->export->profile;
    const uint32_t end = writer->functions.count;
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.id = row_set_add(&writer->functions, &(FunctionInFile){frame->function, frame->file});
    if (function.id == end) {
        g_autofree char *name = export_function_name(profile, frame->function);
        function.name = add_string(writer, name);
        function.filename = add_string(writer, profile_string(profile, frame->file));
        WRITE_ONE(writer, function, &function);
    }
    return function.id;
}

static uint64_t add_location(Writer *writer, LocationId id)
{
    if (writer->location_ids[id])
        return writer->location_ids[id];
    const Profile *profile = writer->export->profile;
    const Location *source = profile_location(profile, id);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    FrameId frame = source->frame;
    do {
        Pprof__Line line = PPROF__LINE__INIT;
        line.function_id = add_function(writer, profile_frame(profile, frame));
        line.line = profile_frame(profile, frame)->line;
        g_ptr_array_add(lines, g_memdup2(&line, sizeof line));
    } while ((frame = profile_frame(profile, frame)->inlined_into));
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = writer->location_ids[id] = ++writer->location_count;
    location.mapping_id = add_mapping(writer, source->module);
    location.address = source->address;
    location.n_line = lines->len;
    location.line = (Pprof__Line **)lines->pdata;
    WRITE_ONE(writer, location, &location);
    return location.id;
}

static void add_sample(void *data, StackId id, const double *values)
{
    Writer *writer = data;
    GArray *locations = g_array_set_size(writer->sample_locations, 0);
    do {
        const Stack *stack = profile_stack(writer->export->profile, id);
        g_array_append_vals(locations, &(uint64_t){add_location(writer, stack->location)}, 1);
        id = stack->caller;
    } while (id);
    for (size_t i = 0; i < writer->export->column_count; i++)
        writer->sample_values[i] = export_count(values[i]);
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.n_location_id = locations->len;
    sample.location_id = (void *)locations->data;
    sample.n_value = writer->export->column_count;
    sample.value = writer->sample_values;
    WRITE_ONE(writer, sample, &sample);
}

/* pprof takes the first mapping for the program, which is a module that a process is named after. */
static void add_program_mapping(Writer *writer)
{
    const Profile *profile = writer->export->profile;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (ThreadId id = 1; id < profile_end(profile, TABLE_THREADS); id++)
        g_hash_table_add(names, (char *)profile_string(profile, profile_thread(profile, id)->process_name));
    for (ModuleId id = 1; id < profile_end(profile, TABLE_MODULES) && writer->modules.count == 1; id++) {
        char name[PROCESS_NAME_BYTES];
        g_strlcpy(name, profile_string(profile, profile_module(profile, id)->name), sizeof name);
        if (g_hash_table_contains(names, name))
            add_mapping(writer, id);
    }
}

static void describe(const Writer *writer)
{
    const Export *export = writer->export;
    Pprof__Profile whole = PPROF__PROFILE__INIT;
    Pprof__ValueType main_type;
    add_string(writer, "");
    for (size_t i = 0; i < export->column_count; i++) {
        const Column *column = comparison_column(export->comparison, export->columns[i]);
        Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
        type.type = add_string(writer, column->name);
        type.unit = add_string(writer, column->kind == COLUMN_TIME ? "nanoseconds" : "count");
        WRITE_ONE(writer, sample_type, &type);
        g_autofree char *comment = g_strdup_printf("%s is %s", column->name, format_source(column->source));
        if (column->source == SOURCE_MODELLED)
            WRITE_ONE(writer, comment, add_string(writer, comment));
        if (i == 0) {
            main_type = type;
            whole.period_type = &main_type;
            whole.default_sample_type = type.type;
        }
    }
    whole.period = 1;
    whole.time_nanos = profile_run(export->profile, 1)->start_unix_ns;
    for (RunId run = 1; run < profile_end(export->profile, TABLE_RUNS); run++)
        whole.duration_nanos = MAX(whole.duration_nanos, profile_run(export->profile, run)->duration_ns);
    write_message(writer, &whole);
}

bool export_pprof(const Export *export)
{
    g_autoptr(GByteArray) message = g_byte_array_new();
    g_autoptr(GHashTable) strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) sample_locations = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autofree uint32_t *location_ids = g_new0(uint32_t, profile_end(export->profile, TABLE_LOCATIONS));
    g_autofree uint64_t *sample_values = g_new(uint64_t, export->column_count);
    Writer writer = {.export = export,
                     .file = gzdopen(dup(fileno(export->stream)), "wb1"),
                     .message = message,
                     .strings = strings,
                     .location_ids = location_ids,
                     .sample_locations = sample_locations,
                     .sample_values = sample_values};
    if (!writer.file)
        return false;
    row_set_init(&writer.functions, sizeof(FunctionInFile), sizeof(FunctionInFile));
    row_set_init(&writer.modules, sizeof(ModuleId), sizeof(ModuleId));
    describe(&writer);
    add_program_mapping(&writer);
    query_visit_stacks(comparison_query(export->comparison, SIDE_B), export->columns, export->column_count,
                       add_sample, &writer);
    row_set_deinit(&writer.functions);
    row_set_deinit(&writer.modules);
    return gzclose(writer.file) == Z_OK;
}
