/* The events that replay models. */
#pragma once

#include "profile/profile.h"

typedef struct {
    EventId miss, conflict, evict, stay;
    EventId sequential, strided; /* the misses that follow such a pattern */
} LevelEvents;

typedef struct {
    EventId instructions;
    LevelEvents levels[LEVEL_COUNT];
} ModelledEvents;

void modelled_events_add(Profile *profile, RunId run);

/* Zeros for a profile without them. */
ModelledEvents modelled_events_find(const Profile *profile);
