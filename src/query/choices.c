#include "query/choices.h"

#include <string.h>

#include "symbols/name.h"

static const char *const grouping_names[] = {
    [BY_FUNCTION] = "function", [BY_MODULE] = "module",
    [BY_PROCESS] = "process",   [BY_THREAD] = "thread",
    [BY_TASK] = "task",         [BY_LOOP] = "loop",
    [BY_LINE] = "line",         [BY_OBJECT] = "object",
    [BY_HOST] = "host",         [BY_INSTRUCTION] = "instruction",
    [BY_CALLER] = "caller",     [BY_CALLEE] = "callee",
};

const char *grouping_name(Grouping grouping)
{
    return grouping == BY_STACK ? "stack" : grouping_names[grouping];
}

static bool find_grouping(const char *word, Grouping *grouping, GError **error)
{
    for (*grouping = 0; *grouping < G_N_ELEMENTS(grouping_names); ++*grouping)
        if (g_ascii_strcasecmp(word, grouping_names[*grouping]) == 0)
            return true;
    return error_set(
        error, ERROR_USAGE,
        "cannot group by '%s'; use function, module, process, thread, task, loop, line, object or host",
        word);
}

bool choose_nesting(const char *text, Nesting *nesting, GError **error)
{
    *nesting = (Nesting){0};
    g_auto(GStrv) words = g_strsplit(text && *text ? text : "function", ",", -1);
    for (char **word = words; *word; word++) {
        Grouping grouping;
        if (!find_grouping(g_strstrip(*word), &grouping, error))
            return false;
        for (size_t level = 0; level < nesting->depth; level++)
            if (nesting->levels[level] == grouping)
                return error_set(error, ERROR_USAGE, "--by names %s twice; name it once", *word);
        if (nesting->depth == NESTING_LIMIT)
            return error_set(error, ERROR_USAGE, "--by nests more than %d groupings; name fewer",
                             NESTING_LIMIT);
        nesting->levels[nesting->depth++] = grouping;
    }
    return true;
}

/* Takes one name from the start of `rest`. A raw event's name may hold commas. */
static bool take_column(const Comparison *comparison, const char **rest, size_t *column, GError **error)
{
    for (const char *end = strchrnul(*rest, ',');; end = strchrnul(end + 1, ',')) {
        g_autofree char *name = g_strstrip(g_strndup(*rest, (size_t)(end - *rest)));
        if (comparison_find_column(comparison, name, column, NULL)) {
            *rest = end + (*end == ',');
            return true;
        }
        if (*end == '\0')
            break;
    }
    g_autofree char *first = g_strstrip(g_strndup(*rest, strcspn(*rest, ",")));
    return comparison_find_column(comparison, first, column, error);
}

GArray *choose_columns(const Comparison *comparison, const char *text, bool with_details, GError **error)
{
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (const char *rest = text; rest && *rest;) {
        size_t column;
        if (!take_column(comparison, &rest, &column, error))
            return NULL;
        g_array_append_val(columns, column);
    }
    const bool named = columns->len > 0;
    for (size_t column = 0; !named && column < comparison_column_count(comparison); column++)
        if (with_details || !comparison_column(comparison, column)->detail)
            g_array_append_val(columns, column);
    return g_steal_pointer(&columns);
}

/* Removes a last word such as "total" from the text, and notes it in the order. */
static bool take_part(char *text, bool of_diff, SortOrder *order)
{
    static const char *const parts[] = {[SORT_B] = "b",
                                        [SORT_A] = "a",
                                        [SORT_DELTA] = "delta",
                                        [SORT_RATIO] = "ratio",
                                        [SORT_VERDICT] = "verdict"};
    char *separator = text + strlen(text);
    while (separator > text && *separator != ' ' && *separator != ':')
        separator--;
    if (separator == text)
        return false;
    bool taken = g_ascii_strcasecmp(separator + 1, "total") == 0;
    order->total |= taken;
    for (SortKey key = 0; of_diff && key < G_N_ELEMENTS(parts); key++) {
        if (g_ascii_strcasecmp(separator + 1, parts[key]) == 0) {
            order->key = key;
            taken = true;
        }
    }
    if (taken)
        *separator = '\0';
    return taken;
}

bool choose_order(const Comparison *comparison, const char *text, SortOrder *order, GError **error)
{
    const bool of_diff = comparison_is_diff(comparison);
    *order = (SortOrder){.key = SORT_B, .column = comparison_default_column(comparison)};
    if (of_diff && comparison_side_column(comparison, SIDE_A, order->column))
        order->key = SORT_DELTA;
    if (!text)
        return true;
    g_autofree char *name = g_strstrip(g_strdup(text));
    Grouping grouping = BY_FUNCTION;
    while (!comparison_find_column(comparison, name, &order->column, NULL)) {
        if (g_ascii_strcasecmp(name, "name") == 0 || find_grouping(name, &grouping, NULL)) {
            order->key = grouping == BY_MODULE ? SORT_MODULE : SORT_NAME;
            return true;
        }
        if (!take_part(name, of_diff, order))
            return comparison_find_column(comparison, name, &order->column, error);
    }
    return true;
}

bool row_matches(const RowKey *key, const char *text)
{
    return !text || strcasestr(key->name, text) || strcasestr(key->module, text) ||
           strcasestr(key->file, text);
}

char **shorten_row_names(const char *const *names, size_t count, size_t width)
{
    return names_shorten(names, count, width);
}
