#include "replay/speed.h"

#include "replay/stops.h"

enum {
    TRIES_TO_REMEMBER = 3
};
/* A program whose replay always gets lost still has a try now and then, as its work may change. */
#define LEAST_CHANCE_TO_TRY 0.15

void speed_read_odometers(Speed *speed, const Odometers *odometers)
{
    const OdometerWatch plan = {odometers, speed->runs_alone, speed->after_pause};
    if (odometers->count > 0)
        speed->words_per_ns = speed->has_perf ? follow_odometers(&speed->follow, &plan)
                                              : stops_read_odometers(speed->thread, &plan, &speed->stops);
}

void speed_match_later(Speed *speed)
{
    HelperLink *helper = speed->helper;
    if (speed->words_per_ns > 0 || g_random_double() > 1 - helper->lost_share + LEAST_CHANCE_TO_TRY ||
        !follow_await(&speed->follow, LATER_SNAPSHOTS) || speed->follow.called_away)
        return;
    g_clear_pointer(&speed->follow.watch, watch_free);
    HelperRequest request = {.kind = HELPER_MATCH_LATER};
    memcpy(request.finish.snapshots, speed->follow.snapshots, LATER_SNAPSHOTS * sizeof(Snapshot));
    double found;
    if (helper_send(helper, &request) && helper_receive_exactly(helper, &found, sizeof found) &&
        speed_is_plausible(found, speed->after_pause))
        speed->words_per_ns = found;
    helper->lost_share += ((speed->words_per_ns == 0) - helper->lost_share) / TRIES_TO_REMEMBER;
}
