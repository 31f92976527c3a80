/* The columns of a query: the profile's events, then the metrics that they allow. */
#pragma once

#include "query/formula.h"
#include "query/query.h"

typedef struct {
    Column column;
    EventId event;          /* 0 for a metric */
    const Formula *formula; /* of earlier columns for a metric, of events for a mean; otherwise NULL */
    size_t cost;            /* how many figures that takes */
} QueryColumn;

bool columns_build(Query *query, const char *const *metrics, GError **error);
bool columns_lookup(const Query *query, const char *name, size_t *column);
