#include "profile/modelled.h"

static const struct {
    const char *name;
    size_t offset;
    bool detail;
    size_t per_offset; /* of the event that it is a mean over; 0 for a sum */
} events[] = {
#define AT(field) offsetof(ModelledEvents, field)
    {"instructions", AT(instructions), false, 0},
    {"l1d-miss", AT(levels[LEVEL_L1D].miss), false, 0},
    {"l2-miss", AT(levels[LEVEL_L2].miss), false, 0},
    {"l1d-conflict", AT(levels[LEVEL_L1D].conflict), true, 0},
    {"l2-conflict", AT(levels[LEVEL_L2].conflict), true, 0},
    {"l1d-evict", AT(levels[LEVEL_L1D].evict), true, 0},
    {"l2-evict", AT(levels[LEVEL_L2].evict), true, 0},
    {"l1d-stay", AT(levels[LEVEL_L1D].stay), true, AT(levels[LEVEL_L1D].evict)},
    {"l2-stay", AT(levels[LEVEL_L2].stay), true, AT(levels[LEVEL_L2].evict)},
    {"l1d-sequential", AT(levels[LEVEL_L1D].sequential), true, 0},
    {"l2-sequential", AT(levels[LEVEL_L2].sequential), true, 0},
    {"l1d-strided", AT(levels[LEVEL_L1D].strided), true, 0},
    {"l2-strided", AT(levels[LEVEL_L2].strided), true, 0},
#undef AT
};

void modelled_events_add(Profile *profile, RunId run)
{
    ModelledEvents added = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        const Event details = {
            .source = SOURCE_MODELLED,
            .detail = events[i].detail,
            .per = events[i].per_offset ? G_STRUCT_MEMBER(EventId, &added, events[i].per_offset) : 0,
        };
        G_STRUCT_MEMBER(EventId, &added, events[i].offset) =
            profile_add_event(profile, run, events[i].name, details);
    }
}

ModelledEvents modelled_events_find(const Profile *profile)
{
    ModelledEvents found = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
        G_STRUCT_MEMBER(EventId, &found, events[i].offset) =
            profile_event_named(profile, events[i].name, SOURCE_MODELLED);
    return found;
}
