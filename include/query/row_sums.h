/* What a row adds up to in one trial, and how sure the replayed part of that is. */
#pragma once

#include "query/measure.h"
#include "query/state.h"

enum {
    FEW_MEMBERS = 32 /* the figures of larger rows are kept */
};

typedef struct {
    const Row *row; /* NULL for one that is not there */
    bool total, with_error;
    uint32_t only_trial; /* its number plus 1; 0 for the mean of all */
} Subject;

Sum sum_row(const Query *query, const Row *row, bool total, uint32_t trial, EventId event, SeriesKind kind);

/* `any` says whether the row has a count at all. */
double replay_error(const Query *query, const Subject *subject, uint32_t trial, EventId event, bool any);

/* The measure of a formula's column, with a better error if it is one of replayed events. */
Measure with_joint_error(const Query *query, const Subject *subject, size_t column, Measure measure);
