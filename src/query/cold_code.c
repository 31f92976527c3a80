#include "query/cold_code.h"

#include <math.h>

enum {
    LEAST_WINDOWS = 4 * COST_COUNT,
    ROUNDS = 200,
};
/* However cold, some of the time is the work's own. */
#define MOST_SHARE 0.8

/* Least squares of the relative error, with each cost kept within its bounds, one at a time. */
Costs cold_code_fit(const Costs *rates, size_t count)
{
    Costs fit = {0}, sums = {0}, products[COST_COUNT] = {0};
    for (const Costs *rate = rates; rate < rates + count; rate++) {
        for (Cost cost = 0; cost < COST_COUNT; cost++) {
            sums.of[cost] += rate->of[cost];
            for (Cost other = 0; other < COST_COUNT; other++)
                products[cost].of[other] += rate->of[cost] * rate->of[other];
        }
    }
    for (int step = 0; count >= LEAST_WINDOWS && step < ROUNDS * COST_COUNT; step++) {
        const Cost cost = (Cost)(step % COST_COUNT);
        double unexplained = sums.of[cost];
        for (Cost other = 0; other < COST_COUNT; other++)
            unexplained -= other == cost ? 0 : products[cost].of[other] * fit.of[other];
        if (products[cost].of[cost] > 0)
            fit.of[cost] = fmin(fmax(unexplained / products[cost].of[cost], 0), MEMORY_LATENCY_NS);
    }
    return fit;
}

double cold_code_share(const Costs *fit, const Costs *rate)
{
    double explained = 0;
    for (Cost cost = 0; cost < COST_COUNT; cost++)
        explained += fit->of[cost] * rate->of[cost];
    const double cold = fit->of[COST_COLD_CODE_LINE] * rate->of[COST_COLD_CODE_LINE];
    /* A window that took longer than the fit explains did so for another reason. */
    return fmin(cold / fmax(explained, 1), MOST_SHARE);
}
