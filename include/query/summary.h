/* A whole profile in brief: how it was recorded, and its totals. */
#pragma once

#include "query/query.h"

typedef struct {
    char *label; /* "Command" */
    char *text;  /* not yet made printable */
    bool warning;
    bool setting; /* expected to be equal in runs that are compared */
} SummaryLine;

typedef struct {
    const Column *column; /* the query's */
    Figure figure;        /* with several trials, their mean */
    double spread;        /* standard deviation between trials; NAN with only one */
    bool flagged;         /* a metric over its threshold */
} SummaryTotal;

typedef struct {
    SummaryLine *lines;
    size_t line_count;
    SummaryTotal *totals; /* one for each column of the query, in its order */
    size_t total_count;

    /* The same facts for a header line. */
    char *ending; /* "exited with status 0"; NULL while recording */
    uint64_t duration_ns, lost_samples;
    double paused_share;          /* 0 to 1 */
    double covered_share;         /* of user-mode time, by replay; NAN without replay */
    const char *uncovered_reason; /* the main one, as a phrase; NULL if none */
    const char *damage;           /* why the recording is not whole; NULL if it is */
    uint32_t trials;
} Summary;

/* Needs the profile's lock. The query outlives the summary. */
Summary *summary_new(Query *query);
void summary_free(Summary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Summary, summary_free)

typedef struct {
    const char *label;
    const char *a, *b; /* "" where a run has no such line */
    bool differs;      /* in command, machine or a setting */
    bool notable;      /* and a change in the figures may come of that, and not of the program */
} SummaryPair;

/* The lines of both, by label: an array of SummaryPair that borrows their text. */
GArray *summary_compare(const Summary *a, const Summary *b);
