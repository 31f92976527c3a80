/* What `report` and `diff` do with their table options. */
#pragma once

#include "cli/options.h"
#include "cli/progress.h"
#include "output/report.h"

/* Finds the mistakes that can be found before any file is read. */
bool table_check(const TableOptions *table, ReportStyle *style, GError **error);

/* Prints the summary or the table. The names, of the runs of a diff, may be NULL, like the progress, which is
 * hidden when it would be in the way. */
bool table_print(Comparison *comparison, const TableOptions *table, const ReportStyle *style,
                 const char *a_name, const char *b_name, Progress *progress, GError **error);
