#include "query/columns.h"

#include "events/catalog.h"
#include "query/metric.h"
#include "query/state.h"

enum {
    METRIC_COST_LIMIT = 1024
};

size_t query_column_count(const Query *query)
{
    return query->columns->len;
}

const Column *query_column(const Query *query, size_t column)
{
    return &column_at(query, column)->column;
}

bool columns_lookup(const Query *query, const char *name, size_t *column)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    gpointer found = g_hash_table_lookup(query->column_lookup, name);
    found = found ? found : g_hash_table_lookup(query->column_lookup, lower);
    if (found)
        *column = GPOINTER_TO_SIZE(found) - 1;
    return found;
}

bool query_find_column(const Query *query, const char *name, size_t *column, GError **error)
{
    if (columns_lookup(query, name, column))
        return true;
    const Metric *metric = metric_find(name);
    g_autofree char *needs =
        metric
            ? g_strdup_printf(" (it is %.*s)", (int)metric_formula_length(metric->formula), metric->formula)
            : g_strdup("");
    g_autoptr(GString) names = g_string_new(query->columns->len ? NULL : "none");
    for (size_t i = 0; i < query->columns->len; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", query_column(query, i)->name);
    return error_set(error, ERROR_USAGE, "no column '%s'%s; this profile has %s", name, needs, names->str);
}

size_t query_default_column(const Query *query)
{
    /* Patterns, nearest first. DLmr and D1mr are Cachegrind's. */
    static const char *const nearest[] = {"l2-miss",      "*l2*miss*",      "llc-miss", "dlmr",
                                          "*llc*miss*",   "*cache-misses*", "l1d-miss", "d1mr",
                                          "*cache*miss*", "*l1d*miss*",     "*cycles*", "*"};
    for (size_t i = 0; i < G_N_ELEMENTS(nearest); i++) {
        /* Of a hybrid CPU's two events, that of the cores which ran most. */
        size_t best = SIZE_MAX;
        for (size_t number = 0; number < query->columns->len; number++) {
            const QueryColumn *column = column_at(query, number);
            g_autofree char *name = g_ascii_strdown(column->column.name, -1);
            if (column->column.kind != COLUMN_COUNT || query->events[column->event].counted_only ||
                !g_pattern_match_simple(nearest[i], name))
                continue;
            if (best == SIZE_MAX || (g_str_has_prefix(name, "cpu_") &&
                                     column->column.samples > query_column(query, best)->samples))
                best = number;
        }
        if (best != SIZE_MAX)
            return best;
    }
    return 0;
}

static void add_column(Query *query, const QueryColumn *column)
{
    g_array_append_vals(query->columns, column, 1);
    gpointer number = GSIZE_TO_POINTER(query->columns->len);
    g_autofree char *lower = g_ascii_strdown(column->column.name, -1);
    if (!g_hash_table_contains(query->column_lookup, lower))
        g_hash_table_insert(query->column_lookup, g_steal_pointer(&lower), number);
    g_hash_table_insert(query->column_lookup, g_strdup(column->column.name), number);
}

static const Formula *keep_formula(Query *query, Formula *formula)
{
    g_ptr_array_add(query->memory, formula);
    return formula;
}

static bool has_better_source(const Profile *profile, const Event *event)
{
    for (uint32_t source = SOURCE_MEASURED; source < event->source; source++)
        if (profile_find_event(profile, &(Event){.name = event->name, .source = source}))
            return true;
    return false;
}

static void add_event(Query *query, EventId id)
{
    const Event *event = profile_event(query->profile, id);
    const char *name = profile_string(query->profile, event->name);
    QueryColumn added = {.event = id, .cost = 1};
    Column *column = &added.column;
    *column = (Column){
        .name = name,
        .title = name,
        .description = event->source == SOURCE_IMPORTED
                           ? "An event under the name that its recording gave it."
                           : "An event that `hotmiss explain` describes.",
        .kind = event->per                        ? COLUMN_RATIO
                : event->unit == UNIT_NANOSECONDS ? COLUMN_TIME
                                                  : COLUMN_COUNT,
        .source = event->source,
        .detail = event->detail,
        .sampled_blindly = event->sampled_blindly,
        .multiplexed = query->events[id].multiplexed,
        .samples = query->events[id].samples,
    };
    if (event->source != SOURCE_IMPORTED && event_title(name))
        column->title = event_title(name);
    if (event_summary(name))
        column->description = query_print(query, "%s.", event_summary(name));
    if (has_better_source(query->profile, event))
        column->name =
            query_print(query, "%s:%s", name, event->source == SOURCE_MODELLED ? "model" : "imported");
    if (event->per)
        added.formula = keep_formula(query, formula_quotient(id, event->per));
    add_column(query, &added);
}

static bool resolve_column(void *query, const char *name, size_t *column)
{
    return columns_lookup(query, name, column);
}

static bool add_metric(Query *query, Column described, const char *text, GError **error)
{
    Formula *formula = formula_parse(text, resolve_column, query, error);
    if (!formula)
        return false;
    QueryColumn added = {.column = described, .formula = keep_formula(query, formula), .cost = 1};
    Column *column = &added.column;
    column->kind = COLUMN_RATIO;
    column->metric = true;
    column->threshold = formula->threshold;
    column->share = formula->percent;
    for (size_t i = 0; i < formula->input_count; i++) {
        const QueryColumn *input = column_at(query, formula->inputs[i]);
        added.cost += input->cost;
        column->sampled_blindly |= input->column.sampled_blindly;
        column->multiplexed |= input->column.multiplexed;
        if (column->source != SOURCE_MODELLED && input->column.source != SOURCE_MEASURED)
            column->source = input->column.source;
    }
    if (added.cost > METRIC_COST_LIMIT)
        return error_set(error, ERROR_USAGE, "it takes more than %d figures to work out", METRIC_COST_LIMIT);
    add_column(query, &added);
    return true;
}

static char *defined_name(const char *definition)
{
    return g_strstrip(g_strndup(definition, strcspn(definition, "?=")));
}

static bool is_defined(const char *name, const char *const *definitions)
{
    for (; definitions && *definitions; definitions++) {
        g_autofree char *defined = defined_name(*definitions);
        if (g_ascii_strcasecmp(defined, name) == 0)
            return true;
    }
    return false;
}

static bool add_defined_metric(Query *query, const char *definition, GError **error)
{
    g_autofree char *name = defined_name(definition);
    const char *sign = definition + strcspn(definition, "?=");
    const bool optional = *sign == '?';
    if (sign[optional] != '=' || !g_ascii_isalpha(*name) ||
        name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-")])
        return error_set(error, ERROR_USAGE,
                         "cannot read the metric '%s'; write NAME=FORMULA, with a name of letters, digits, "
                         "'-', '_' and '.'",
                         definition);
    size_t existing;
    if (columns_lookup(query, name, &existing))
        return optional ||
               error_set(error, ERROR_USAGE, "the metric %s has the name of an event; give it another", name);

    const char *text = sign + optional + 1, *kept_name = query_print(query, "%s", name);
    const Column column = {
        .name = kept_name, .title = kept_name, .description = query_print(query, "%s", text)};
    if (add_metric(query, column, text, optional ? NULL : error) || optional)
        return true;
    g_prefix_error(error, "metric %s: ", name);
    return false;
}

static void add_builtin_metrics(Query *query, const char *const *definitions)
{
    size_t existing;
    const Run *run = profile_run(query->profile, query->table_end[TABLE_RUNS] > 1);
    /* Looking a CPU up takes a while, and only shares of cycles need it. */
    const LoadLatencies latencies = columns_lookup(query, "cycles", &existing)
                                        ? event_latencies(profile_string(query->profile, run->cpu_id))
                                        : (LoadLatencies){0};
    for (const Metric *metric = builtin_metrics; metric->name; metric++) {
        if (columns_lookup(query, metric->name, &existing) || is_defined(metric->name, definitions))
            continue;
        g_autofree char *formula = metric_formula(metric, latencies);
        const Column column = {
            .name = metric->name,
            .title = metric->title,
            .description = query_print(query, "%s It is %.*s.", metric->description,
                                       (int)metric_formula_length(formula), formula),
            .builtin = true,
            .detail = metric->detail,
        };
        add_metric(query, column, formula, NULL);
    }
}

bool columns_build(Query *query, const char *const *metrics, GError **error)
{
    query->columns = g_array_new(FALSE, FALSE, sizeof(QueryColumn));
    query->column_lookup = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (query->time_event)
        add_event(query, query->time_event);
    for (EventId id = 1; id < query->table_end[TABLE_EVENTS]; id++)
        if (id != query->time_event && !profile_event(query->profile, id)->internal)
            add_event(query, id);

    add_builtin_metrics(query, metrics);
    /* Of two definitions of a name, the later holds. */
    for (const char *const *definition = metrics; definition && *definition; definition++) {
        g_autofree char *name = defined_name(*definition);
        if (!is_defined(name, definition + 1) && !add_defined_metric(query, *definition, error))
            return false;
    }
    return true;
}
