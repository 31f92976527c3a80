#include "query/partition.h"

#include "query/gather.h"
#include "query/keys.h"
#include "query/ranking.h"
#include "query/state.h"

typedef struct {
    uint32_t selection;
    EventId event;
} Recorded;

static void select_contexts(Query *query, Partition *partition)
{
    RowSet distinct;
    uint32_t keys[GROUPING_COUNT] = {0};
    row_set_init(&distinct, sizeof keys, sizeof keys);
    const ContextId end = query->table_end[TABLE_CONTEXTS];
    partition->selection_of_context = g_new0(uint32_t, end);
    for (ContextId id = 1; partition->groupings && id < end; id++) {
        for (Grouping grouping = 0; grouping < (Grouping)GROUPING_COUNT; grouping++)
            if (partition->groupings >> grouping & 1)
                keys[grouping] = keys_of_context(query, id, grouping);
        partition->selection_of_context[id] = row_set_add(&distinct, keys) - 1;
    }
    partition->selection_count = MAX(distinct.count - 1, 1);
    row_set_deinit(&distinct);

    partition->selections = g_new0(Selection, partition->selection_count);
    for (uint32_t number = 0; number < partition->selection_count; number++)
        partition->selections[number] = (Selection){.partition = partition, .number = number};
    for (ContextId id = 1; id < end; id++) {
        Selection *selection = &partition->selections[partition->selection_of_context[id]];
        selection->context = id;
        selection->has_object = query->scope.object || (partition->groupings >> BY_OBJECT & 1 &&
                                                        profile_context(query->profile, id)->object);
    }
}

/* Runs that add up need not have recorded the same events, and then a host's figure is not 0 but unknown. */
static void note_recorded_events(const Query *query, Partition *partition)
{
    RowSet runs;
    row_set_init(&runs, sizeof(Recorded), sizeof(Recorded));
    for (ContextId id = 1; id < query->table_end[TABLE_CONTEXTS]; id++) {
        const uint32_t selection = partition->selection_of_context[id], known = runs.count;
        const RunId run = profile_context_run(query->profile, id);
        if (row_set_add(&runs, &(Recorded){selection, run}) < known)
            continue;
        for (EventId event = 1; event < query->table_end[TABLE_EVENTS]; event++) {
            const Scaling *scaling = trials_scaling(query, run, event);
            if (scaling && !isnan(scaling->scale))
                row_set_add(&partition->recorded, &(Recorded){selection, event});
        }
    }
    row_set_deinit(&runs);
}

bool selection_recorded(const Selection *selection, EventId event)
{
    return selection->partition->groupings == 0 ||
           row_set_find(&selection->partition->recorded, &(Recorded){selection->number, event});
}

Partition *partition_for(Query *query, unsigned groupings)
{
    for (guint i = 0; i < query->partitions->len; i++) {
        Partition *known = query->partitions->pdata[i];
        if (known->groupings == groupings)
            return known;
    }
    Partition *partition = g_new0(Partition, 1);
    partition->groupings = groupings;
    row_set_init(&partition->series, sizeof(SeriesEntry), offsetof(SeriesEntry, next));
    row_set_init(&partition->recorded, sizeof(Recorded), sizeof(Recorded));
    g_ptr_array_add(query->partitions, partition);
    select_contexts(query, partition);
    if (groupings)
        note_recorded_events(query, partition);

    if (groupings && partition->selection_count == 1) {
        partition->summed = partition_for(query, 0);
        partition->selections[0].first_series = partition->summed->selections[0].first_series;
        return partition;
    }
    partition->summed = partition;
    gather_partition(query, partition);
    return partition;
}

void partition_free(Partition *partition)
{
    for (uint32_t position = 1; position < partition->series.count; position++)
        series_clear(&((SeriesEntry *)row_set_at(&partition->series, position))->series);
    for (uint32_t number = 0; number < partition->selection_count; number++)
        g_clear_pointer(&partition->selections[number].nodes, g_array_unref);
    for (size_t grouping = 0; grouping < GROUPING_COUNT; grouping++)
        g_clear_pointer(&partition->parts[grouping], g_array_unref);
    g_clear_pointer(&partition->reach, g_array_unref);
    row_set_deinit(&partition->series);
    row_set_deinit(&partition->recorded);
    g_free(partition->observations);
    g_free(partition->selections);
    g_free(partition->selection_of_context);
    g_free(partition);
}

SeriesEntry *selection_entry(const Selection *selection, uint32_t trial, EventId event, SeriesKind kind)
{
    const uint32_t key[] = {selection->number, trial, event, kind};
    const uint32_t position = row_set_find(&selection->partition->summed->series, key);
    return position ? row_set_at(&selection->partition->summed->series, position) : NULL;
}

const GArray *partition_parts(Partition *partition, const Partition *coarser, Grouping grouping)
{
    if (partition->parts[grouping])
        return partition->parts[grouping];
    GArray *parts = partition->parts[grouping] = g_array_new(FALSE, FALSE, sizeof(Ranked));
    for (uint32_t number = 0; number < partition->selection_count; number++) {
        const Selection *part = &partition->selections[number];
        if (part->first_series)
            g_array_append_vals(parts, &(Ranked){coarser->selection_of_context[part->context], number}, 1);
    }
    ranked_sort((Ranked *)parts->data, parts->len);
    return parts;
}
