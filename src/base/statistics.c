#include "base/statistics.h"

#include <math.h>
#include <stdlib.h>

static int by_value(const void *a, const void *b)
{
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

double statistics_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* Closed forms for 1 and 2 degrees; from 3 on, Fisher's expansion about the normal value is within 1%. */
static double student(double confidence, double normal, double degrees)
{
    if (degrees < 2)
        return tan(M_PI_2 * confidence);
    if (degrees < 3)
        return confidence * sqrt(2 / (1 - confidence * confidence));
    const double square = normal * normal;
    const double terms[] = {
        (square + 1) / 4,
        ((5 * square + 16) * square + 3) / 96,
        (((3 * square + 19) * square + 17) * square - 15) / 384,
        ((((79 * square + 776) * square + 1482) * square - 1920) * square - 945) / 92160,
    };
    return normal *
           (1 + (terms[0] + (terms[1] + (terms[2] + terms[3] / degrees) / degrees) / degrees) / degrees);
}

double student_95(double degrees)
{
    return student(0.95, NORMAL_95, degrees);
}

double student_99(double degrees)
{
    return student(0.99, 2.576, degrees);
}
