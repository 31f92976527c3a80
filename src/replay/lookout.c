#include "replay/lookout.h"

static LoopRecord *loop_at(Lookout *lookout, uint64_t ip)
{
    return &lookout->loops[ip / LOOP_BYTES % LOOKOUT_SLOTS];
}

bool lookout_see(Lookout *lookout, uint64_t ip, uint64_t previous_ip)
{
    LoopRecord *loop = loop_at(lookout, ip);
    return is_same_loop(ip, previous_ip) && ++loop->sightings > loop->owed_after;
}

void lookout_tried(Lookout *lookout, uint64_t ip)
{
    LoopRecord *loop = loop_at(lookout, ip);
    loop->owed_after = loop->sightings + loop->sightings / 3;
}

void lookout_served(Lookout *lookout, uint64_t ip, uint64_t previous_ip)
{
    LoopRecord *loop = loop_at(lookout, ip);
    if (is_same_loop(ip, previous_ip))
        loop->owed_after = 2 * loop->sightings + 2;
}
