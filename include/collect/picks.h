/* Fewer picks for a window, with the same total weight. */
#pragma once

#include "collect/window.h"

/* A copy, for g_free(), with about one in so many of the picks, or `least` of each kind. */
WindowRecord *picks_thin(GRand *random, const WindowRecord *whole, uint32_t one_in, uint32_t least);
