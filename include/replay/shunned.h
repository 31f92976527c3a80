/* Processes whose main thread is left alone for a while.
 *
 * While that thread is held, a signal that the process ignores cuts a sibling's wait short. That is repaired,
 * unless the signal comes in the microseconds in which the thread is resumed. A repair is thousands of times
 * as likely as that, so the first one is taken as a warning. Any thread may call these. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

void shun(pid_t pid);
bool is_shunned(pid_t pid);
