#include "replay/lookout.h"

#include "base/statistics.h"

enum {
    TIGHT_LOOP_BYTES = 64,
    LEAST_SIGHTINGS = 3,
    SIGHTINGS_PER_WINDOW = 60, /* roughly, early in a run */
    MUCH_MORE = 4,
    WINDOWS_TO_REMEMBER = 8,
};
#define NEGLIGIBLE_MISSES_PER_NS 1e-4

static const unsigned piece_bytes[GRAIN_COUNT] = {[GRAIN_COARSE] = 256, [GRAIN_FINE] = 16};

static CodeRecord *record_of(Lookout *lookout, Grain grain, uint64_t ip)
{
    return &lookout->records[grain][ip / piece_bytes[grain] % LOOKOUT_SLOTS];
}

bool lookout_see(Lookout *lookout, uint64_t ip)
{
    const bool is_tight = MAX(ip, lookout->last_ip) - MIN(ip, lookout->last_ip) < TIGHT_LOOP_BYTES;
    lookout->last_ip = ip;
    bool calls = false;
    for (Grain grain = 0; grain < GRAIN_COUNT; grain++) {
        CodeRecord *record = record_of(lookout, grain, ip);
        const bool is_owed = ++record->sightings > record->owed_after;
        calls |= is_owed && lookout->last_was_owed[grain] && (grain == GRAIN_COARSE || is_tight);
        lookout->last_was_owed[grain] = is_owed;
    }
    return calls;
}

void lookout_tried(Lookout *lookout, uint64_t ip)
{
    for (Grain grain = 0; grain < GRAIN_COUNT; grain++) {
        CodeRecord *record = record_of(lookout, grain, ip);
        record->owed_after = MAX(record->owed_after, record->sightings + record->sightings / 3);
        lookout->last_was_owed[grain] = false;
    }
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
        for (Grain grain = 0; grain < GRAIN_COUNT; grain++) {
            CodeRecord *record = record_of(lookout, grain, window->picks[i].ip);
            record->served = true;
            /* A window at a random moment may have run only its harmless neighbour. */
            if (record->misses_much && !misses_much && !aimed)
                continue;
            record->misses_much = misses_much;
            record->owed_after = record->sightings + LEAST_SIGHTINGS + (uint32_t)MIN(record->sightings, fair);
        }
    }
    if (!aimed)
        statistics_follow(&lookout->usual_misses_per_ns, rate, WINDOWS_TO_REMEMBER);
}

bool lookout_has_served(Lookout *lookout, uint64_t ip)
{
    return record_of(lookout, GRAIN_COARSE, ip)->served;
}
