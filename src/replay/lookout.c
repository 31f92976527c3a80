#include "replay/lookout.h"

#include "base/statistics.h"

enum {
    PIECE_BYTES = 256,
    LEAST_SIGHTINGS = 3,
    SIGHTINGS_PER_WINDOW = 60, /* roughly, early in a run */
    MUCH_MORE = 4,
    WINDOWS_TO_REMEMBER = 8,
};
#define NEGLIGIBLE_MISSES_PER_NS 1e-4

static CodeRecord *record_of(Lookout *lookout, uint64_t ip)
{
    return &lookout->records[ip / PIECE_BYTES % LOOKOUT_SLOTS];
}

bool lookout_see(Lookout *lookout, uint64_t ip)
{
    CodeRecord *record = record_of(lookout, ip);
    const bool last_was_owed = lookout->last_was_owed;
    lookout->last_was_owed = ++record->sightings > record->owed_after;
    return last_was_owed && lookout->last_was_owed;
}

void lookout_tried(Lookout *lookout, uint64_t ip)
{
    CodeRecord *record = record_of(lookout, ip);
    record->owed_after = record->sightings + record->sightings / 3;
    lookout->last_was_owed = false;
}

static double l2_misses_per_ns(const WindowRecord *window)
{
    double misses = 0;
    for (uint32_t i = 0; i < window->pick_count; i++)
        misses += window->picks[i].kind == PICK_L2_MISS ? window->picks[i].weight : 0;
    return misses / (double)window->duration_ns;
}

void lookout_served(Lookout *lookout, const WindowRecord *window, bool aimed)
{
    const double rate = l2_misses_per_ns(window);
    const double usual = MAX(lookout->usual_misses_per_ns, NEGLIGIBLE_MISSES_PER_NS);
    /* The variance is least when windows are shared out as the misses are. */
    const bool misses_much = rate > MUCH_MORE * usual;
    const double fair = misses_much ? SIGHTINGS_PER_WINDOW * usual / rate : UINT32_MAX;
    for (uint32_t i = 0; i < window->pick_count; i++) {
        CodeRecord *record = record_of(lookout, window->picks[i].ip);
        record->served = true;
        /* A window at a random moment may have run only its harmless neighbour. */
        if (record->misses_much && !misses_much && !aimed)
            continue;
        record->misses_much = misses_much;
        record->owed_after = record->sightings + LEAST_SIGHTINGS + (uint32_t)MIN(record->sightings, fair);
    }
    if (!aimed)
        statistics_follow(&lookout->usual_misses_per_ns, rate, WINDOWS_TO_REMEMBER);
}

bool lookout_has_served(Lookout *lookout, uint64_t ip)
{
    return record_of(lookout, ip)->served;
}
