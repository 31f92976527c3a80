/* From a row's sums to figures: sampling errors, means over trials, and formulas. */
#pragma once

#include "query/query.h"

/* A figure with its two kinds of uncertainty apart. */
typedef struct {
    double value;
    double error;     /* from sampling: half-width of the 95% interval */
    double spread;    /* standard deviation between trials; NAN with only one */
    uint32_t trials;  /* the fewest that any part of it rests on */
    float graininess; /* of an event: the relative standard deviation from the number of its samples alone */
    bool partial;     /* replayed, and over a tenth of its user-mode time is left out */
} Measure;

#define MEASURE_UNKNOWN ((Measure){NAN, NAN, NAN, 0, 0, false})

typedef struct {
    const Row *row;
    uint32_t event; /* or the complement of a column's number */
    uint16_t total, with_error;

    Measure measure;
} KeptMeasure;

/* A NULL row is one in which nothing was seen. Without `with_error` the error may be left out, for speed. */
Measure measure_row(const Query *query, const Row *row, size_t column, bool total, bool with_error);
/* The whole run's, from the counters' own readings where there are any. */
Measure measure_run(const Query *query, size_t column);
Figure measure_figure(Measure measure);

typedef Measure EventMeasurer(const Query *query, const void *subject, EventId event);
Measure measure_column(const Query *query, size_t number, EventMeasurer *measure, const void *subject);
