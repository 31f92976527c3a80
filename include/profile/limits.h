/* How much a file may bring into a profile. Past these it is refused. */
#pragma once

enum {
    PROFILE_MAX_DEPTH = 16384, /* of a stack, and of anything else that nests */
    PROFILE_MAX_EVENTS = 4096,
    PROFILE_MAX_ROWS = 1 << 29, /* in one table */
};
