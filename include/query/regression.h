/* Whether run B is worse than run A by more than a limit, as --fail-on asks. */
#pragma once

#include "query/compare.h"

typedef enum {
    LIMIT_KEPT,
    LIMIT_PASSED_IN_NOISE, /* by the figures, but the change is within their uncertainty */
    LIMIT_PASSED_IN_PART,  /* by a figure that leaves much of its time out */
    LIMIT_PASSED,
} LimitOutcome;

typedef struct {
    size_t column;
    double limit;  /* 0.1 for a rise of 10%; negative for a fall */
    Change change; /* of the whole runs */
    LimitOutcome outcome;
} Regression;

/* `rule` reads "l2-miss:10%". Fails if it is wrong, or if the runs allow no verdict on that column. */
bool regression_check(const Comparison *comparison, const char *rule, Regression *regression, GError **error);
