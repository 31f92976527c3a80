#include "base/clock.h"
#include "base/memory.h"
#include "query/focus.h"
#include "query/measure.h"
#include "query/state.h"

static void *allocate_in(GPtrArray *blocks, size_t count, size_t size)
{
    void *memory = memory_with_huge_pages(g_malloc0_n(MAX(count, 1), size));
    g_ptr_array_add(blocks, memory);
    return memory;
}

void *query_allocate(Query *query, size_t count, size_t size)
{
    return allocate_in(query->memory, count, size);
}

void *query_allocate_for_rows(Query *query, size_t count, size_t size)
{
    return allocate_in(query->row_memory, count, size);
}

const char *query_print(Query *query, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(query->names, text);
}

static void select_scope(Query *query)
{
    focus_select(query);
    g_ptr_array_set_size(query->partitions, 0);
    row_set_clear(&query->families);
    row_set_clear(query->measures);
    query->root = (Row){.key = {.grouping = BY_HOST, .name = "all", .module = "", .file = "", .detail = ""},
                        .selection = &partition_for(query, 0)->selections[0]};
}

void query_merge_namesakes(Query *query)
{
    if (query->merge_namesakes)
        return;
    query->merge_namesakes = true;
    memset(query->representatives, 0, sizeof query->representatives);
    const Scope of_time = {.from_ms = query->scope.from_ms, .to_ms = query->scope.to_ms};
    if (query->families.count > 1 || memcmp(&query->scope, &of_time, sizeof of_time) != 0)
        select_scope(query);
}

static uint32_t count_marks(const Query *query)
{
    uint32_t count = query->tree.count;
    for (TableKind table = 0; table < TABLE_OBSERVATIONS; table++)
        count = MAX(count, query->table_end[table]);
    return count;
}

static void init_own_parts(Query *query, const Scope *scope)
{
    query->scope = scope ? *scope : (Scope){0};
    query->memory = g_ptr_array_new_with_free_func(g_free);
    query->row_memory = g_ptr_array_new_with_free_func(g_free);
    query->names = g_string_chunk_new(4096);
    query->partitions = g_ptr_array_new_with_free_func((GDestroyNotify)partition_free);
    query->siblings = g_ptr_array_new_with_free_func((GDestroyNotify)siblings_free);
    query->measures = query_allocate(query, 1, sizeof(RowSet));
    row_set_init(query->measures, sizeof(KeptMeasure), offsetof(KeptMeasure, measure));
    row_set_init(&query->families, sizeof(Family), offsetof(Family, children));
    query->texts = NULL;
    query->timeline = NULL;
}

Query *query_new(const Profile *profile, const Scope *scope, const char *const *metrics, GError **error)
{
    g_autoptr(Query) query = g_new0(Query, 1);
    init_own_parts(query, scope);
    query->profile = profile;
    query->coarsenings = profile->coarsenings;
    for (TableKind table = 0; table < TABLE_COUNT; table++)
        query->table_end[table] = profile_end(profile, table);
    if (!frame_tree_init(&query->tree, profile, error))
        return NULL;
    query->marks = query_allocate(query, count_marks(query), sizeof(uint32_t));

    query->time_event = profile_event_named(profile, EVENT_TIME, SOURCE_MEASURED);
    trials_survey(query);
    if (!columns_build(query, metrics, error))
        return NULL;
    select_scope(query);
    return g_steal_pointer(&query);
}

Query *query_refocus(const Query *origin, const Scope *scope)
{
    if (scope->from_ms != origin->scope.from_ms || scope->to_ms != origin->scope.to_ms ||
        origin->coarsenings != origin->profile->coarsenings)
        return NULL;
    Query *query = g_memdup2(origin, sizeof *origin);
    query->origin = origin;
    init_own_parts(query, scope);
    select_scope(query);
    return query;
}

static void free_shared_parts(Query *query)
{
    for (EventId event = 0; query->events && event < query->table_end[TABLE_EVENTS]; event++)
        g_array_unref(query->events[event].trials);
    g_clear_pointer(&query->columns, g_array_unref);
    g_clear_pointer(&query->column_lookup, g_hash_table_unref);
    g_clear_pointer(&query->estimate, estimate_free);
    frame_tree_deinit(&query->tree);
    row_set_deinit(&query->scalings);
}

void query_free(Query *query)
{
    if (!query)
        return;
    if (!query->origin)
        free_shared_parts(query);
    g_clear_pointer(&query->texts, g_hash_table_unref);
    g_free(query->timeline);
    row_set_deinit(&query->families);
    row_set_deinit(query->measures);
    g_ptr_array_unref(query->partitions);
    g_ptr_array_unref(query->siblings);
    g_string_chunk_free(query->names);
    g_ptr_array_unref(query->row_memory);
    g_ptr_array_unref(query->memory);
    g_free(query);
}

double query_seconds(const Query *query)
{
    const uint64_t from_ns = query->scope.from_ms * NS_PER_MS;
    const uint64_t to_ns = query->scope.to_ms ? query->scope.to_ms * NS_PER_MS : UINT64_MAX;
    double sum = 0;
    for (uint32_t trial = 0; trial < query->trial_count; trial++)
        sum += (double)(CLAMP(query->trials[trial].duration_ns, from_ns, MAX(from_ns, to_ns)) - from_ns);
    return sum / MAX(query->trial_count, 1) / NS_PER_SECOND;
}

const Row *query_root(Query *query)
{
    return &query->root;
}

const RowKey *row_key(const Row *row)
{
    return &row->key;
}

void query_expect_few(const Query *query)
{
    for (guint i = 0; i < query->siblings->len; i++)
        siblings_forget_asking(query->siblings->pdata[i]);
}

Figure query_self(const Query *query, const Row *row, size_t column)
{
    return measure_figure(measure_row(query, row, column, false, true));
}

Figure query_total(const Query *query, const Row *row, size_t column)
{
    return measure_figure(measure_row(query, row, column, true, true));
}
