#include "query/ranking.h"

#include <math.h>
#include <string.h>

uint64_t rank_descending(double number)
{
    if (isnan(number))
        return UINT64_MAX;
    uint64_t bits = 0;
    if (number != 0)
        memcpy(&bits, &number, sizeof bits);
    return number < 0 ? bits : INT64_MAX - bits;
}
