#include "replay/shunned.h"

#include <stdatomic.h>

#include "base/clock.h"

enum {
    SLOTS = 4093 /* processes that share one are shunned together */
};
#define SHUNNED_NS (10 * NS_PER_SECOND)

static _Atomic uint64_t until_ns[SLOTS];

void shun(pid_t pid)
{
    until_ns[pid % SLOTS] = clock_now_ns() + SHUNNED_NS;
}

bool is_shunned(pid_t pid)
{
    return clock_now_ns() < until_ns[pid % SLOTS];
}
