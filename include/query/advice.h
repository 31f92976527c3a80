/* Which cache level to look at first: the farthest that is over its threshold, since mending it often mends
 * the nearer ones. */
#pragma once

#include "query/query.h"

/* A sentence on which cache level to look at first, or NULL if no level's misses are known. Needs the
 * profile's lock. */
char *advice_on_levels(Query *query);
