/* Aligned columns of text that fit a terminal. All text is made printable. */
#pragma once

#include "output/sheet.h"

typedef struct TextTable TextTable;

typedef enum {
    TEXT_NAME,  /* at the left, and shortened as need be; one to a table */
    TEXT_LEFT,  /* cut as need be */
    TEXT_RIGHT, /* figures */
} TextAlignment;

TextTable *text_table_new(const ReportStyle *style);
void text_table_free(TextTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextTable, text_table_free)

/* Where room is short, the columns of the highest `dispensable` go first, and those of 0 never. Those that
 * went are listed by `label` under the table, unless it is NULL. A column without any text is left out. */
void text_table_column(TextTable *table, const char *title, TextAlignment alignment, unsigned dispensable,
                       const char *label);

/* After the columns, the cells row by row. Leading spaces indent a name. */
void text_table_cell(TextTable *table, const char *text);
/* A line of its own under the last full row, cut to fit. */
void text_table_remark(TextTable *table, const char *text);

void text_table_print(TextTable *table);
/* After that: whether a figure that starts with this mark was among those printed. */
bool text_table_showed_mark(const TextTable *table, char mark);

/* A paragraph, wrapped to the terminal, with the label in a margin of this width. */
void text_print_wrapped(const ReportStyle *style, const char *label, size_t margin, const char *text);
G_GNUC_PRINTF(4, 5)
void text_print_formatted(const ReportStyle *style, const char *label, size_t margin, const char *format,
                          ...);
