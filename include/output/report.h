/* Tables and summaries as text, CSV or JSON. These need the locks of the profiles, if others write. */
#pragma once

#include <stdio.h>

#include "query/compare.h"

typedef enum {
    REPORT_TEXT,
    REPORT_CSV,
    REPORT_JSON,
} ReportFormat;

typedef struct {
    FILE *stream;
    ReportFormat format;
    char delimiter;
    unsigned width; /* of the terminal; 0 if the stream is none */
} ReportStyle;

/* From the words of --format and --delimiter, each of which may be NULL. */
bool report_style_choose(ReportStyle *style, FILE *stream, const char *format, const char *delimiter,
                         GError **error);

/* As on the command line; zeros are the defaults. */
typedef struct {
    const char *by, *sort, *columns, *filter;
    unsigned top;
    bool stacks;
} ReportRequest;

/* Both fail if the stream does. */
bool report_table(Comparison *comparison, const ReportRequest *request, const ReportStyle *style,
                  GError **error);
/* Whole-run totals and metrics, as `stat` prints them. Of the request, only `columns` counts. */
bool report_summary(Comparison *comparison, const ReportRequest *request, const ReportStyle *style,
                    GError **error);
