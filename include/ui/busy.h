/* Says on the bottom line that the answer to a key is taking a while, and ends the process if the user
 * has gone meanwhile. A live session then lacks at most its last second. */
#pragma once

typedef struct Busy Busy;

/* These two only while the terminal is open. */
Busy *busy_new(void);
void busy_free(Busy *busy);

void busy_begin(Busy *busy);
/* What is under way must be finished even if the user goes. */
void busy_insist(Busy *busy);
/* Before anything is sent to the terminal. It need not have begun. */
void busy_end(Busy *busy);
