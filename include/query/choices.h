/* What the user asks of a table, from the words of --by, --columns, --sort and --filter.
 * Each takes NULL for the default. */
#pragma once

#include "query/compare.h"

enum {
    NESTING_LIMIT = 8
};

typedef struct {
    Grouping levels[NESTING_LIMIT];
    size_t depth;
} Nesting;

/* As in --by: "function". */
const char *grouping_name(Grouping grouping);

/* "task,function". */
bool choose_nesting(const char *text, Nesting *nesting, GError **error);

/* "time,l2-miss": an array of size_t. The default is every column, those marked `detail` only if asked. */
GArray *choose_columns(const Comparison *comparison, const char *text, bool with_details, GError **error);

/* "l2-miss", "l2-miss total", "name" or "module"; in a diff also "l2-miss a", and so b, delta, ratio and
 * verdict. A colon may stand for the space. */
bool choose_order(const Comparison *comparison, const char *text, SortOrder *order, GError **error);

/* Whether the name, module or file holds the text, in any letter case. */
bool row_matches(const RowKey *key, const char *text);

/* Printable names in at most `width` cells each, such that those that differ still do. The result ends at
 * NULL. */
char **shorten_row_names(const char *const *names, size_t count, size_t width);
