/* Figures as people read them. Each result is ASCII, and "-" when the figure is unknown. */
#pragma once

#include "query/compare.h"
#include "query/summary.h"

/* Returned by value: format_count(n).text lasts to the end of the statement. */
typedef struct {
    char text[32];
} Formatted;

Formatted format_count(double count);    /* 988, 4.1k, 61M, 1.2G: at most 4 characters and a sign */
Formatted format_duration(double ns);    /* 850us, 12.3ms, 1.25s */
Formatted format_number(double number);  /* 0.62, 41.3, 890k: a mean or a metric */
Formatted format_share(double fraction); /* 61.2% */
Formatted format_error(Figure figure);   /* 4%, relative to the value; "" if that is 0, unknown or exact */
Formatted format_ratio(double ratio);    /* 0.52x */

/* Whichever of these fits the column. */
Formatted format_value(const Column *column, double value);
/* The same after a ~ if the column is modelled, for where no title carries the mark. */
Formatted format_marked(const Column *column, double value);
/* The same with + or -. */
Formatted format_delta(const Column *column, double delta);
/* "~L2 miss". */
char *format_title(const Column *column);

/* "sim.c:12", without the folders; "-" for line 0. */
char *format_place(const char *file, uint32_t line);

/* "new", "vanished", or "" for SIDE_COUNT. */
const char *format_presence(Side only_in);
/* That, or else the verdict's name. */
const char *format_verdict(const Change *change);

/* "measured", "modelled" or "imported". */
const char *format_source(EventSource source);

/* "Host differs: a in A, b in B"; NULL unless the pair is notable. */
char *format_difference(const SummaryPair *pair);
#define FORMAT_RATES_NOTE "The runs were watched for different times, so their counts are per second."
