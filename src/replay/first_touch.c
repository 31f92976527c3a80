#include "replay/first_touch.h"

enum {
    WINDOWS_TO_OUTGROW = 2,
    MOST_WINDOWS_BETWEEN = 3,
    /* A short window may not fill the cache, and still reach all over a far larger buffer. */
    TELLING_REACH = 2,
};

void first_touch_spared(Acquaintance *instruction, const Circumstances *circumstances)
{
    instruction->reunions++;
    instruction->fitting_reunions += (float)circumstances->filled_share;
}

bool first_touch_misses(Acquaintance *instruction, const Circumstances *circumstances)
{
    const uint32_t window = circumstances->window;
    if (instruction->last_window != window) {
        const bool goes_on =
            instruction->last_window > 0 && window - instruction->last_window <= MOST_WINDOWS_BETWEEN;
        instruction->windows_running = goes_on ? instruction->windows_running + 1 : 0;
        instruction->last_window = window;
    }
    if (instruction->windows_running > 0)
        instruction->fitting_reunions += (float)circumstances->filled_share;
    if (circumstances->reach > TELLING_REACH)
        return true;
    if (instruction->windows_running < WINDOWS_TO_OUTGROW ||
        instruction->reunions >= instruction->fitting_reunions)
        return false;
    /* As in marking and recapture, the share of old lines tells how many there are, and so how many fit. */
    instruction->misses_due += 1 - instruction->reunions / instruction->fitting_reunions;
    const bool misses = instruction->misses_due >= 1;
    instruction->misses_due -= misses;
    return misses;
}
