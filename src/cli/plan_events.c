#include "cli/plan_events.h"

static bool add_event(Plan *plan, const char *name, GError **error)
{
    PlannedEvent event = {.sampled.frequency = plan->frequency, .group = EVERY_GROUP};
    if (!counter_resolve(&event.sampled.counter, plan->machine, name, error))
        return false;
    g_array_append_val(plan->events, event);
    return true;
}

bool plan_choose_events(Plan *plan, GError **error)
{
    const Engines asked = plan->options->engines;
    plan->events = g_array_new(FALSE, FALSE, sizeof(PlannedEvent));
    plan->group_count = 1;
    plan->engines = asked == ENGINE_AUTO ? ENGINE_REPLAY : asked;
    if (plan->target == TARGET_MACHINE && plan->purpose != PURPOSE_WATCH)
        plan->engines = ENGINE_TIMER;
    bool added = add_event(plan, EVENT_TIME, error);
    for (char **name = plan->options->events; added && name && *name; name++)
        added = add_event(plan, *name, error);
    return added;
}
