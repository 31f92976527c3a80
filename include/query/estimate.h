/* From replayed windows to figures: how much of the run each window stands for, and how sure that is. */
#pragma once

#include "profile/profile.h"
#include "query/figure.h"

/* A confirmed window. */
typedef struct {
    uint32_t first_count, end_count; /* its rows in TABLE_WINDOW_COUNTS */
    double weight;                   /* a count times this is its part of the run's figure */
    double stands_for_ns;
    double cost; /* of all its counts, by window_count_cost() */
    WindowId id;
    ThreadId thread;
    uint32_t stratum;    /* windows that did alike work are adjacent and share this */
    double timing_doubt; /* how far off its weight may be on balance, as a share */
} WeightedWindow;

typedef struct {
    const WeightedWindow *windows;
    uint32_t window_count;
    uint32_t attempts;
    double covered_share; /* of user-mode time; NAN while there is none */
    double imputed_share; /* of the covered time: in lesser functions, taken to be like their surroundings */
    const char *uncovered_reason; /* the main one, as a phrase; NULL if none */
    struct EstimateDetail *detail;
} Estimate;

/* For the time from from_ms to below to_ms. It keeps no pointer into the profile. */
Estimate *estimate_new(const Profile *profile, uint32_t from_ms, uint32_t to_ms);
void estimate_free(Estimate *estimate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Estimate, estimate_free)

/* Whether windows have run the function of this observation. A row that no window counted anything in is
 * about zero if most of its time is covered, and unknown otherwise. */
bool estimate_covers(const Estimate *estimate, const Profile *profile, const Observation *observation);

/* Whether it is user-mode time that no window stands for, not even as a lesser function's. */
bool estimate_leaves_out(const Estimate *estimate, const Profile *profile, const Observation *observation);

/* Roughly how much of its window's time went on what a count stands for. */
double estimate_count_ns(const Estimate *estimate, const WeightedWindow *window, const WindowCount *count);

/* The sum of some counts of one event, with what its error needs. Starts as zeros. */
typedef struct {
    double sum, variance, timing_doubt;
    float count, previous_count;
    uint32_t window, previous_window;
} Tally;

/* `window` is a position in estimate->windows, and never falls from one call to the next. */
void tally_add(Tally *tally, const Estimate *estimate, uint32_t window, double count);
Figure tally_figure(const Tally *tally, const Estimate *estimate, EventId event);
