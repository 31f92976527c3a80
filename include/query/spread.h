/* When the replayed counts happened. Windows are few, but samples of time say when each function ran. So a
 * function's estimate is spread over its samples, in proportion to the rate in its nearest window. */
#pragma once

#include "query/timeline.h"

void spread_replayed_counts(const Query *query, Timeline *timeline);
