/* Sorting figures. */
#pragma once

#include "base/ranked.h"

/* A key that puts the largest number first, and NAN last. */
uint64_t rank_descending(double number);
