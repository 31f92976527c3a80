/* The columns of figures beside any list of rows: which of them fit, their headings, their cells and clicks
 * on them. In a diff they are run A's, run B's and the change. */
#pragma once

#include "output/format.h"
#include "ui/browser.h"

enum {
    GRID_MOST_FIELDS = 64
};

typedef enum {
    FIELD_FIGURE, /* by its key: one run's figure, or something about the change */
    FIELD_BAR,
    FIELD_SHARE,
    FIELD_ERROR,
    FIELD_DIVIDER,
} FieldKind;

typedef struct {
    FieldKind kind;
    SortKey key;
    size_t column;
    int width;
} Field;

typedef enum {
    GRID_FULL,   /* for a table */
    GRID_SIDE_A, /* these two are one run's plain figures, for code */
    GRID_SIDE_B,
} GridStyle;

typedef struct {
    Browser *browser;
    const Pair *whole; /* what shares and heat are relative to */
    GridStyle style;
    uint64_t skipped; /* set by its owner: a bit for each position among the columns in sight */
    Field fields[GRID_MOST_FIELDS];
    int count, width;
    Area heading;
} Grid;

/* Fits as many columns as `room` allows, and always the sort column. */
void grid_lay_out(Grid *grid, Browser *browser, const Pair *whole, GridStyle style, int room);
/* The line above a diff's headings, which names the runs. */
void grid_draw_runs(const Grid *grid, Pen *pen);
void grid_draw_headings(Grid *grid, Pen *pen);
/* Blank if the pair is NULL. */
void grid_draw_cells(const Grid *grid, Pen *pen, const Pair *pair, bool total);
/* Sorts if the click is on a heading, and returns whether it was. */
bool grid_point(const Grid *grid, Input input);

/* Sorts by this, or inverts the order if that is the case already. */
void grid_sort_or_invert(Browser *browser, SortKey key, size_t column);
const char *grid_arrow(const Browser *browser);
/* "change", "ratio" and so on. */
const char *grid_key_name(SortKey key);
/* "▲ higher", and so on. */
Formatted grid_verdict(const Change *change);
Role grid_verdict_role(Verdict verdict);
/* A value per second, as query_series() gives it. */
Formatted grid_format_rate(const Column *column, double value);
