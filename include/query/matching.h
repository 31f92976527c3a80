/* Finds each row's partner among the rows of another profile. */
#pragma once

#include "query/compare.h"

/* An array of Pair. */
GArray *matching_pair_rows(Query *const queries[SIDE_COUNT], const Rows rows[SIDE_COUNT]);
