#include "replay/lookout.h"

enum {
    PIECE_BYTES = 256
};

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

void lookout_served(Lookout *lookout, uint64_t ip)
{
    CodeRecord *record = record_of(lookout, ip);
    record->owed_after = 2 * record->sightings + 4;
}
