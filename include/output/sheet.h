/* Rows of cells, written as CSV or as a JSON array of objects while they come. */
#pragma once

#include <stdio.h>

#include "base/error.h"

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
/* Flushes the stream, and fails if anything could not be written to it. */
bool report_style_finish(const ReportStyle *style, GError **error);

typedef struct Sheet Sheet;

/* For CSV or JSON. The headings end at NULL, and a row ends by itself when it has a cell for each. */
Sheet *sheet_new(const ReportStyle *style, const char *const *headings);
/* Ends the sheet. */
void sheet_close(Sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sheet, sheet_close)

/* Any text: it stays text in a terminal and in a spreadsheet. */
void sheet_text(Sheet *sheet, const char *text);
/* Plain digits, with at least six that count. NAN leaves the cell empty. */
void sheet_number(Sheet *sheet, double number);

/* The text as a JSON string, with its quotes. */
char *sheet_json_string(const char *text);
