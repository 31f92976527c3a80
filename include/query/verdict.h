/* Whether a figure has changed between two runs by more than chance would make it. */
#pragma once

#include "query/measure.h"

typedef enum {
    SIDE_A,
    SIDE_B,
    SIDE_COUNT,
} Side;

typedef enum {
    VERDICT_NONE, /* a figure or its error is unknown, the sources differ, or a difference may come of what
                     replay left out */
    VERDICT_NOISE,
    VERDICT_LOWER,
    VERDICT_HIGHER,
} Verdict;

typedef struct {
    Figure a, b;  /* per second if the comparison is of rates */
    Figure delta; /* b - a */
    double ratio; /* b / a; NAN when unknown or a is 0 */
    Verdict verdict;
    /* SIDE_COUNT, or the run that alone has the row, and so much of it that the other cannot just have missed
     * it. */
    Side only_in;
    bool partial; /* as in Measure, on either side */
} Change;

/* Welch's test at 99%, since a table makes many such tests at once. A column may be NULL if its figure is
 * unknown. */
Change verdict_judge(Measure a, Measure b, const Column *a_column, const Column *b_column);

/* "lower", "higher", "noise" or "". */
const char *verdict_name(Verdict verdict);
