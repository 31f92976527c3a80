/* Keeps the frames that no key asked for within what a slow link carries. Where a whole table changes too
 * much for that, its first rows are still sent every second, and the rest as the rate allows. */
#pragma once

#include "ui/list.h"

typedef struct {
    uint64_t whole_from_ns, top_from_ns; /* when the next frame of each kind may be sent */
    bool owed;                           /* the terminal lacks some of the news */
} Pacing;

/* Whether anything could be sent now. */
bool pacing_allows(const Pacing *pacing);
/* Sends as much of what was drawn as the rate allows. `table` is the list in sight if it is a tree, or NULL.
 */
void pacing_show_news(Pacing *pacing, List *table);
/* Sends it all, as the answer to a key. */
void pacing_show_all(Pacing *pacing, List *table);
