/* Picks a few events to stand for many, so that a window's record stays small. */
#pragma once

#include "collect/window.h"

enum {
    PICKER_POOL_SIZE = 2048
};

/* Keeps a random part of the events, and halves that part whenever its pool is full. */
typedef struct {
    uint64_t total;
    int64_t countdown;
    uint32_t period, count;
    GRand *random;
    WindowPick pool[PICKER_POOL_SIZE];
} Picker;

void picker_reset(Picker *picker, GRand *random);

/* Counts events. While picker_is_due(), one of them is to be described: the one that is
 * -1 - countdown events before the last. */
static inline void picker_count(Picker *picker, unsigned events)
{
    picker->total += events;
    picker->countdown -= events;
}

static inline bool picker_is_due(const Picker *picker)
{
    return picker->countdown < 0;
}

void picker_keep(Picker *picker, const WindowPick *pick);

/* Appends at most `most` picks, spread evenly over the code, whose weights add up to the total. */
void picker_choose(Picker *picker, uint32_t most, GArray *picks);
