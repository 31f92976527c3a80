#include "session/decoder.h"

#include "base/memory.h"
#include "profile/limits.h"

enum {
    MAX_REVISABLE_DEPTH = 16,
    FAULTED_ROWS = 1 << 18 /* at a time */,
};

typedef struct {
    GArray *ids;  /* the profile's, by the session's; NULL for a table that nothing refers to */
    bool differs; /* the first session read into a profile keeps its ids */
} IdMap;

struct Decoder {
    Profile *profile;
    IdMap maps[REFERS_TO_STRING + 1];
    GArray *depths[TABLE_COUNT]; /* of uint32_t, by the session's id, for tables whose rows nest */
    GHashTable *counted_windows;
    GArray *values; /* of uint64_t: the column at hand */
    GByteArray *rows;
    uint32_t faulted_rows; /* of the observations */
};

static void start_list(GArray **list)
{
    if (!*list)
        *list = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(uint32_t)), 1);
}

static void map_next(IdMap *map, uint32_t id)
{
    map->differs |= id != map->ids->len;
    g_array_append_val(map->ids, id);
}

Decoder *decoder_new(Profile *profile)
{
    Decoder *decoder = g_new(Decoder, 1);
    *decoder = (Decoder){.profile = profile,
                         .counted_windows = g_hash_table_new(NULL, NULL),
                         .values = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                         .rows = g_byte_array_new()};
    for (TableKind table = 0; table < TABLE_COUNT; table++) {
        if (profile_schema[table].key_size > 0)
            start_list(&decoder->maps[table].ids);
        for (const FieldSchema *field = profile_schema[table].fields; field->name; field++) {
            if (field->refers_to != REFERS_TO_NOTHING)
                start_list(&decoder->maps[field->refers_to].ids);
            if (field->refers_to == table)
                start_list(&decoder->depths[table]);
        }
    }
    return decoder;
}

void decoder_free(Decoder *decoder)
{
    for (TableKind table = 0; table <= REFERS_TO_STRING; table++)
        g_clear_pointer(&decoder->maps[table].ids, g_array_unref);
    for (TableKind table = 0; table < TABLE_COUNT; table++)
        g_clear_pointer(&decoder->depths[table], g_array_unref);
    g_hash_table_unref(decoder->counted_windows);
    g_array_unref(decoder->values);
    g_byte_array_unref(decoder->rows);
    g_free(decoder);
}

RunId decoder_last_run(const Decoder *decoder)
{
    const GArray *runs = decoder->maps[TABLE_RUNS].ids;
    return g_array_index(runs, RunId, runs->len - 1);
}

/* Valid until the next call; NULL if the column has another length. */
static uint64_t *unpack(Decoder *decoder, const Hms__Column *column, uint32_t count)
{
    uint64_t *values = (void *)g_array_set_size(decoder->values, count + 1)->data;
    return column_unpack(column, values, count) ? values : NULL;
}

static bool add_strings(Decoder *decoder, const Hms__Piece *piece, GError **error)
{
    const uint64_t *lengths = unpack(decoder, piece->string_lengths, piece->string_count);
    size_t at = 0;
    for (uint32_t i = 0; i < piece->string_count; at += lengths[i++]) {
        if (!lengths || lengths[i] > piece->strings.len - at)
            return error_fail(error, "its strings do not fit their lengths");
        const StringId id =
            lengths[i] ? profile_intern_bytes(decoder->profile, piece->strings.data + at, lengths[i]) : 0;
        map_next(&decoder->maps[REFERS_TO_STRING], id);
    }
    return true;
}

static uint64_t largest_value(const FieldSchema *field)
{
    return field->limit ? field->limit - 1 : UINT64_MAX >> (64 - 8 * field->size);
}

static bool refuse_field(const TableSchema *schema, const FieldSchema *field, GError **error)
{
    return error_fail(error, "%s.%s has an impossible value", schema->name, field->name);
}

static bool refuse_depth(const TableSchema *schema, GError **error)
{
    return error_fail(error, "a %s is nested more than %d deep, which is the limit", schema->name,
                      PROFILE_MAX_DEPTH);
}

static inline __attribute__((always_inline)) void store_sized(FieldSchema field, uint8_t size,
                                                              const uint64_t *values, uint32_t count,
                                                              char *rows, size_t row_size)
{
    field.size = size;
    for (uint32_t i = 0; i < count; i++)
        field_set(&field, rows + i * row_size, values[i]);
}

/* For bounds below 2^63, in a form that the compiler can vectorise. */
static bool all_within(const uint64_t *values, uint32_t count, uint64_t least, uint64_t most)
{
    uint64_t borrows = 0;
    for (uint32_t i = 0; i < count; i++)
        borrows |= (values[i] - least) | (most - values[i]);
    return borrows >> 63 == 0;
}

/* Checks values and stores them in rows, as the profile's ids if `map` is given. */
static bool store(const FieldSchema *field, const IdMap *map, uint64_t *values, uint32_t count, char *rows,
                  size_t row_size)
{
    const uint64_t largest = largest_value(field);
    if (map && !all_within(values, count, field->required, map->ids->len - 1))
        return false;
    for (uint32_t i = 0; map && map->differs && i < count; i++)
        values[i] = g_array_index(map->ids, uint32_t, values[i]);
    if (largest < (map ? UINT32_MAX : UINT64_MAX) && !all_within(values, count, 0, largest))
        return false;
    if (field->size == sizeof(uint32_t))
        store_sized(*field, sizeof(uint32_t), values, count, rows, row_size);
    else if (field->size == sizeof(uint16_t))
        store_sized(*field, sizeof(uint16_t), values, count, rows, row_size);
    else if (field->size == sizeof(uint64_t))
        store_sized(*field, sizeof(uint64_t), values, count, rows, row_size);
    else
        store_sized(*field, field->size, values, count, rows, row_size);
    return true;
}

static const Hms__Column *find_column(const Hms__Block *block, const char *field)
{
    for (size_t i = 0; i < block->n_columns; i++)
        if (g_str_equal(block->columns[i]->field, field))
            return block->columns[i];
    return NULL;
}

/* References within the table are left as the session's ids, since their rows may be in this block. */
static bool fill_rows(Decoder *decoder, TableKind table, const Hms__Block *block, char *rows, GError **error)
{
    const TableSchema *schema = &profile_schema[table];
    for (const FieldSchema *field = schema->fields; field->name; field++) {
        if (block->revised_ids && field->offset < schema->key_size)
            continue;
        const bool mapped = field->refers_to != REFERS_TO_NOTHING && field->refers_to != table;
        uint64_t *values = unpack(decoder, find_column(block, field->name), block->row_count);
        if (!values || !store(field, mapped ? &decoder->maps[field->refers_to] : NULL, values,
                              block->row_count, rows, schema->row_size))
            return refuse_field(schema, field, error);
    }
    return true;
}

/* Whether following the field from the row ends soon, without coming back to it. */
static bool chain_ends(const RowSet *rows, const FieldSchema *field, const void *row)
{
    const uint32_t self = row_set_find(rows, row);
    uint64_t id = field_get(field, row);
    for (int depth = 0; id != 0; depth++, id = field_get(field, row_set_at(rows, (uint32_t)id)))
        if (id == self || depth == MAX_REVISABLE_DEPTH)
            return false;
    return true;
}

static bool link_within_table(Decoder *decoder, TableKind table, bool revised, void *row, GError **error)
{
    const TableSchema *schema = &profile_schema[table];
    uint32_t depth = 0;
    for (const FieldSchema *field = schema->fields; field->name; field++) {
        if (field->refers_to != table || (revised && field->offset < schema->key_size))
            continue;
        const uint64_t parent = field_get(field, row);
        if (!store(field, &decoder->maps[table], &(uint64_t){parent}, 1, row, 0) ||
            (field_may_refer_ahead(table, field) &&
             !chain_ends(&decoder->profile->tables[table], field, row)))
            return refuse_field(schema, field, error);
        depth = MAX(depth, g_array_index(decoder->depths[table], uint32_t, parent) + 1);
    }
    if (depth > PROFILE_MAX_DEPTH)
        return refuse_depth(schema, error);
    if (!revised)
        g_array_append_val(decoder->depths[table], depth);
    return true;
}

/* The same run read twice counts twice, as its observations do. */
static void make_run_distinct(const Profile *profile, Run *run)
{
    while (profile_find_run(profile, run))
        run->serial = run->serial * UINT64_C(6364136223846793005) + 2 * profile_end(profile, TABLE_RUNS) + 1;
}

static bool add_keyed_rows(Decoder *decoder, TableKind table, const Hms__Block *block, GError **error)
{
    Profile *profile = decoder->profile;
    const TableSchema *schema = &profile_schema[table];
    const GArray *ids = decoder->maps[table].ids;
    const size_t bytes = block->row_count * schema->row_size;
    char *rows = memset(g_byte_array_set_size(decoder->rows, (guint)bytes)->data, 0, bytes);
    if (!fill_rows(decoder, table, block, rows, error))
        return false;
    const bool revised = block->revised_ids != NULL;
    const uint64_t *revised_ids = unpack(decoder, block->revised_ids, block->row_count);
    for (uint32_t i = 0; i < block->row_count; i++) {
        void *row = rows + i * schema->row_size;
        if (revised) {
            if (!revised_ids || revised_ids[i] == 0 || revised_ids[i] >= ids->len)
                return error_fail(error, "a %s is revised that does not exist", schema->name);
            const uint32_t id = g_array_index(ids, uint32_t, revised_ids[i]);
            memcpy(row, row_set_at(&profile->tables[table], id), schema->key_size);
        } else if (table == TABLE_RUNS) {
            make_run_distinct(profile, row);
        } else if (table == TABLE_EVENTS && profile_end(profile, table) > PROFILE_MAX_EVENTS) {
            return error_fail(error, "it has more than %d events, which is the limit", PROFILE_MAX_EVENTS);
        }
        if (decoder->depths[table] && !link_within_table(decoder, table, revised, row, error))
            return false;
        const uint32_t id = profile_put(profile, table, row);
        if (!revised)
            map_next(&decoder->maps[table], id);
    }
    return true;
}

static bool windows_are_whole(Decoder *decoder, const WindowCount *rows, uint32_t count, GError **error)
{
    for (uint32_t i = 0; i < count; i++)
        if ((i == 0 || rows[i].window != rows[i - 1].window) &&
            !g_hash_table_add(decoder->counted_windows, GUINT_TO_POINTER(rows[i].window)))
            return error_fail(error, "the counts of a window are not adjacent");
    return true;
}

/* Page faults are most of the time that millions of observations take. */
static void *extend_observations(Decoder *decoder, RowSet *set, uint32_t count)
{
    const char *before = set->rows;
    void *rows = row_set_extend(set, count);
    uint32_t from = set->rows == before ? MAX(decoder->faulted_rows, set->count) : set->count;
    for (; set->count > FAULTED_ROWS && from - set->count < 2 * FAULTED_ROWS && from < set->capacity;
         from = decoder->faulted_rows) {
        decoder->faulted_rows = MIN(from + FAULTED_ROWS, set->capacity);
        memory_fault_ahead(row_set_at(set, from), (size_t)(decoder->faulted_rows - from) * set->row_size,
                           true);
    }
    return rows;
}

static bool add_listed_rows(Decoder *decoder, TableKind table, const Hms__Block *block, GError **error)
{
    RowSet *set = &decoder->profile->tables[table];
    const uint32_t first = set->count;
    if (block->revised_ids)
        return error_fail(error, "a %s cannot be revised", block->table);
    void *rows = table == TABLE_OBSERVATIONS ? extend_observations(decoder, set, block->row_count)
                                             : row_set_extend(set, block->row_count);
    if (!fill_rows(decoder, table, block, rows, error) ||
        (table == TABLE_WINDOW_COUNTS && !windows_are_whole(decoder, rows, block->row_count, error))) {
        set->count = first;
        return false;
    }
    for (uint32_t id = first; decoder->maps[table].ids && id < set->count; id++)
        map_next(&decoder->maps[table], id);
    decoder->profile->version++;
    return true;
}

/* The first session's stacks are distinct already, so they need not be looked up. */
static bool add_first_stacks(Decoder *decoder, const Hms__Block *block, GError **error)
{
    RowSet *set = &decoder->profile->tables[TABLE_STACKS];
    const uint32_t first = set->count;
    Stack *rows = row_set_extend(set, block->row_count);
    set->count = first;
    if (!fill_rows(decoder, TABLE_STACKS, block, (char *)rows, error))
        return false;
    const TableSchema *schema = &profile_schema[TABLE_STACKS];
    const uint32_t end = first + block->row_count;
    uint32_t *depths = (void *)g_array_set_size(decoder->depths[TABLE_STACKS], end)->data;
    uint32_t *ids = (void *)g_array_set_size(decoder->maps[TABLE_STACKS].ids, end)->data;
    for (StackId id = first; id < end; id++) {
        const StackId caller = rows[id - first].caller;
        if (caller >= id)
            return refuse_field(schema, &schema->fields[0], error);
        depths[id] = depths[caller] + 1;
        if (depths[id] > PROFILE_MAX_DEPTH)
            return refuse_depth(schema, error);
        ids[id] = id;
    }
    set->count = end;
    decoder->profile->version++;
    return true;
}

static bool add_block(Decoder *decoder, const Hms__Block *block, GError **error)
{
    TableKind table = 0;
    while (table < TABLE_COUNT && !g_str_equal(profile_schema[table].name, block->table))
        table++;
    if (table == TABLE_COUNT || block->row_count == 0)
        return true;
    if ((uint64_t)profile_end(decoder->profile, table) + block->row_count > PROFILE_MAX_ROWS)
        return error_fail(error, "it has more than %d rows of %s, which is the limit", PROFILE_MAX_ROWS,
                          block->table);
    const IdMap *stacks = &decoder->maps[TABLE_STACKS];
    if (table == TABLE_STACKS && !block->revised_ids && !stacks->differs &&
        stacks->ids->len == profile_end(decoder->profile, table))
        return add_first_stacks(decoder, block, error);
    return profile_schema[table].key_size > 0 ? add_keyed_rows(decoder, table, block, error)
                                              : add_listed_rows(decoder, table, block, error);
}

bool decoder_add(Decoder *decoder, const Hms__Piece *piece, GError **error)
{
    bool added = add_strings(decoder, piece, error);
    for (size_t i = 0; added && i < piece->n_blocks; i++)
        added = add_block(decoder, piece->blocks[i], error);
    return added;
}
