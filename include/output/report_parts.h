/* What the files of a report share. */
#pragma once

#include "output/report.h"
#include "query/choices.h"

/* A row of a report. Those of lesser depth before it are the rows that it is part of. */
typedef struct {
    const Pair *pair;
    uint32_t depth; /* the nesting's depth for a stack */
    bool leaf;
} ReportRow;

typedef struct {
    Comparison *comparison;
    const ReportRequest *request;
    const ReportStyle *style;
    Nesting nesting;
    SortOrder order;
    GArray *columns; /* of size_t */
    GArray *rows;    /* of ReportRow */
    unsigned top;
    size_t left_out; /* of the outermost rows, by a `top` that the user did not ask for */
} Report;

static inline size_t report_column(const Report *report, size_t position)
{
    return g_array_index(report->columns, size_t, position);
}

void report_write_text(const Report *report);
void report_write_sheet(const Report *report);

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
