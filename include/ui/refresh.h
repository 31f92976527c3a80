/* A snapshot in the making, in a thread of its own. */
#pragma once

#include "ui/snapshot.h"

typedef struct Refresh Refresh;

/* It also works out ahead what was last asked of `previous`. Nothing of either argument is kept. */
Refresh *refresh_begin(const SnapshotRequest *request, const Snapshot *previous);
bool refresh_is_done(const Refresh *refresh);
/* Both wait for the thread, and free. The snapshot is NULL if the query failed. */
Snapshot *refresh_end(Refresh *refresh);
void refresh_discard(Refresh *refresh);
