/* The events of this CPU, to search, to have explained, and to pick for a recording. */
#pragma once

#include "ui/screen.h"

/* The names that the user ticks are kept in `picked`, which owns them. */
void events_view_open(Screen *screen, GPtrArray *picked);
