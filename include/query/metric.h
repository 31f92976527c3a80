/* The metrics that hotmiss knows. */
#pragma once

#include "events/catalog.h"

typedef struct {
    const char *name, *title, *description;
    /* Where it has a word such as $memory, the CPU's latency goes. Several metrics may have one
     * name: a profile gets the first whose columns it has. */
    const char *formula;
    bool detail;
} Metric;

/* Ends at a NULL name. */
extern const Metric builtin_metrics[];

/* In any letter case; NULL if there is none. */
const Metric *metric_find(const char *name);

char *metric_formula(const Metric *metric, LoadLatencies latencies);
/* Its length without the closing threshold, as in "> 20%". "> 0%" only makes a metric a percentage. */
size_t metric_formula_length(const char *formula);
