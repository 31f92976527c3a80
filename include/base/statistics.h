/* Summaries of a few numbers, and how far their mean may stray. */
#pragma once

#include <stddef.h>

/* Sorts the values, of which there is at least one. */
double statistics_median(double *values, size_t count);

/* Moves a mean of about the last `memory` values towards a new one. */
static inline void statistics_follow(double *mean, double latest, double memory)
{
    *mean += (latest - *mean) / memory;
}

#define NORMAL_95 1.96

/* Two-sided critical values of Student's t, for 1 or more degrees of freedom. */
double student_95(double degrees);
double student_99(double degrees);
