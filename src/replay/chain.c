#include "replay/chain.h"

#define MOST_DRIFT 2.5

bool chain_agrees(double one, double other)
{
    return one <= other * MOST_DRIFT && other <= one * MOST_DRIFT;
}

uint64_t chain_timed_ns(const Chain *chain, uint64_t transfers, uint64_t ns, double transfers_per_ns_before)
{
    const double per_ns = (double)transfers / (double)ns;
    return transfers >= LEAST_CHAINED_TRANSFERS && chain_agrees(per_ns, transfers_per_ns_before)
               ? (uint64_t)((double)chain->transfers / per_ns) + 1
               : 0;
}

uint64_t chain_guessed_ns(const Chain *chain, const Habits *habits)
{
    return habits->chained_share < 0.5 ? (uint64_t)((double)chain->words * habits->ns_per_word) : 0;
}
