/* What the files of a report share. */
#pragma once

#include "output/report.h"
#include "query/choices.h"
#include "query/summary.h"

enum {
    SIDE_LABEL_WIDTH = 3 /* as in "A: " */
};

typedef struct {
    Comparison *comparison;
    const ReportRequest *request;
    const ReportStyle *style;
    Nesting nesting;
    SortOrder order;
    GArray *columns; /* of size_t */
    unsigned top;
} Report;

static inline size_t report_column(const Report *report, size_t position)
{
    return g_array_index(report->columns, size_t, position);
}

/* The row is path[depth], and is part of those before it. A stack has the nesting's depth. */
typedef void ReportVisitor(void *data, const Pair *const *path, size_t depth);
/* Returns how many outermost rows a `top` left out that the user did not ask for. */
size_t report_visit_rows(const Report *report, ReportVisitor *visit, void *data);

/* Before the first byte of a table. */
void report_say_ready(const Report *report);
void report_write_text(const Report *report);
void report_write_sheet(const Report *report);

/* NULL if there is no such side. */
Summary *report_summarise(const Report *report, Side side);
/* If counts are per second. */
void report_write_rates_note(const Report *report);
/* A line or two on each run, what differs between two, and any warnings. */
void report_write_heading(const Report *report);
/* What the marks on the report's columns mean. */
void report_write_legend(const Report *report);

/* JSON is an object that describes the runs and ends with the sheet, under this key. */
void report_open_json(const Report *report, const char *key);
void report_close_json(const Report *report);

/* A figure of the column, whole unless it is a ratio, a rate or a mean of trials. */
void report_write_figure(const Report *report, Sheet *sheet, const Column *column, double value);
/* The cells a, b, delta, ratio and verdict. */
void report_write_change(const Report *report, Sheet *sheet, const Pair *pair, size_t number);
