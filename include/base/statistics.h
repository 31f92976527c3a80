/* Summaries of a few numbers. */
#pragma once

#include <stddef.h>

/* Sorts the values, of which there is at least one. */
double statistics_median(double *values, size_t count);
