/* A number with its uncertainty. */
#pragma once

#include <math.h>
#include <stdbool.h>

typedef struct {
    double value; /* NAN when unknown, which is not 0 */
    double error; /* half-width of the 95% interval; NAN when unknown */
} Figure;

#define FIGURE_UNKNOWN ((Figure){NAN, NAN})

static inline bool figure_known(Figure figure)
{
    return !isnan(figure.value);
}
