#include "support/figures.h"

#include "support/unit.h"

size_t column_named(const Query *query, const char *name)
{
    size_t column = 0;
    if (!query_find_column(query, name, &column, NULL))
        fail_msg("no column %s", name);
    return column;
}

const Row *row_named(Query *query, const Row *parent, Grouping grouping, const char *name)
{
    const Rows rows = query_children(query, parent, grouping);
    for (size_t i = 0; i < rows.count; i++) {
        const RowKey *key = row_key(rows.rows[i]);
        g_autofree char *label =
            grouping == BY_LINE ? g_strdup_printf("%s:%u", key->name, key->line) : g_strdup(key->name);
        if (strcmp(label, name) == 0)
            return rows.rows[i];
    }
    fail_msg("no row %s", name);
    return parent;
}

const Row *function_named(Query *query, const char *name)
{
    return row_named(query, query_root(query), BY_FUNCTION, name);
}

Figure self_of(const Query *query, const Row *row, const char *column)
{
    return query_self(query, row, column_named(query, column));
}

Figure total_of(const Query *query, const Row *row, const char *column)
{
    return query_total(query, row, column_named(query, column));
}

void check_near(double value, double wanted, double tolerance, const char *file, int line)
{
    if (fabs(value - wanted) <= (isnan(tolerance) ? 1e-6 * fabs(wanted) : tolerance))
        return;
    print_error("%.10g is not %.10g\n", value, wanted);
    _fail(file, line);
}
