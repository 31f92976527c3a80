/* `pauses SECONDS`: reads the clock in a loop, and prints the share of its time that it lost in gaps, the
 * number of gaps over a millisecond, and how many of those were over ten. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"

enum {
    STEPS = 500,
    TABLE_WORDS = 16 << 20,
};
#define LEAST_GAP_NS (5 * NS_PER_US)

int main(int argc, char **argv)
{
    static volatile uint32_t table[TABLE_WORDS];
    for (size_t i = 0; i < TABLE_WORDS; i += 1024)
        table[i] = 1;
    const uint64_t length_ns = (argc > 1 ? strtoull(argv[1], NULL, 10) : 1) * NS_PER_SECOND;
    const uint64_t start_ns = clock_now_ns();
    uint64_t lost_ns = 0, pauses = 0, long_pauses = 0;
    uint32_t state = 1;
    for (uint64_t before = start_ns, now; before - start_ns < length_ns; before = now) {
        for (int step = 0; step < STEPS; step++)
            state = state * 1664525 + 1013904223;
        (void)table[state % TABLE_WORDS];
        now = clock_now_ns();
        lost_ns += now - before > LEAST_GAP_NS ? now - before : 0;
        pauses += now - before > NS_PER_MS;
        long_pauses += now - before > 10 * NS_PER_MS;
    }
    printf("%.1f%% lost, %llu pauses, %llu over 10 ms\n", 100.0 * (double)lost_ns / (double)length_ns,
           (unsigned long long)pauses, (unsigned long long)long_pauses);
    return 0;
}
