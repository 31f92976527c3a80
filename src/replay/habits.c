#include "replay/habits.h"

#include "base/statistics.h"

enum {
    WINDOWS_TO_REMEMBER = 6,
    ACCESSES_PER_NEW_LINE = 2000,
};
#define BRIEF_PAUSES_TO_REMEMBER 1.4
/* A program that spoils its brief pauses still has one now and then, as its work may change. */
#define LEAST_BRIEF_CHANCE 0.08

void habits_learn_speed(Habits *habits, double ns_per_word)
{
    statistics_follow(&habits->ns_per_word, ns_per_word, habits->ns_per_word > 0 ? WINDOWS_TO_REMEMBER : 1);
}

bool window_meets_new_code(const WindowRecord *window)
{
    return (uint64_t)window->cold_code_lines * ACCESSES_PER_NEW_LINE > window->accesses;
}

void habits_learn(Habits *habits, const WindowRecord *window, bool chained, bool brief)
{
    statistics_follow(&habits->cramped_share, chained || window_meets_new_code(window), WINDOWS_TO_REMEMBER);
    statistics_follow(&habits->chained_share, chained, WINDOWS_TO_REMEMBER);
    if (brief)
        statistics_follow(&habits->spoilt_share, window->outcome != WINDOW_CONFIRMED,
                          BRIEF_PAUSES_TO_REMEMBER);
}

bool habits_favour_brief_pause(const Habits *habits)
{
    return habits->ns_per_word > 0 && g_random_double() < 1 - habits->spoilt_share + LEAST_BRIEF_CHANCE;
}

bool habits_favour_long_pause(const Habits *habits)
{
    return habits->cramped_share > 0.5;
}
