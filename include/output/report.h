/* Tables and summaries as text, CSV or JSON. These need the locks of the profiles, if others write. */
#pragma once

#include "output/sheet.h"
#include "query/compare.h"

/* As on the command line; zeros are the defaults. */
typedef struct {
    const char *by, *sort, *columns, *filter;
    unsigned top;
    bool stacks;
    const char *names[SIDE_COUNT]; /* of the runs of a diff; may be NULL */
    /* Called just before a table is written; may be NULL. */
    void (*ready)(void *data);
    void *ready_data;
} ReportRequest;

/* These fail if the stream does. */
bool report_table(Comparison *comparison, const ReportRequest *request, const ReportStyle *style,
                  GError **error);
/* Whole-run totals and metrics, as `stat` prints them. Of the request, only `columns` and `names` count. */
bool report_summary(Comparison *comparison, const ReportRequest *request, const ReportStyle *style,
                    GError **error);
/* Of a single run. Of the request, only `filter` and `top` count. */
bool report_conflicts(Comparison *comparison, const ReportRequest *request, const ReportStyle *style,
                      GError **error);
