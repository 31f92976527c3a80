/* Programs that are all one function, as small ones often are, for `make accuracy`: `inlined loops|search
 * ROUNDS`. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    COUNT = 8 << 20,
    NODES = 1 << 20,
    EDGES_PER_NODE = COUNT / NODES,
};

static uint32_t targets[COUNT], values[COUNT], queue[NODES];

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const int searches = strcmp(argv[1], "search") == 0;
    const uint32_t rounds = (uint32_t)strtoul(argv[2], NULL, 10);
    uint64_t sum = 1;
    for (size_t i = 0; i < COUNT; i++) {
        sum = sum * 6364136223846793005U + 1;
        targets[i] = (uint32_t)(sum >> 33) % (searches ? NODES : COUNT);
    }
    for (uint32_t round = 0; !searches && round < rounds; round++) {
        for (uint32_t i = 0; i < COUNT; i++)
            values[i] += i ^ round;
        for (size_t i = 0; i < COUNT / 2; i++)
            sum += values[targets[i]];
        for (size_t i = 0; i < COUNT; i++)
            sum = sum * 31 + (sum >> 7);
    }
    for (uint32_t round = 0; searches && round < rounds; round++) {
        memset(values, 0, NODES * sizeof *values);
        size_t tail = 0;
        values[queue[tail++] = round] = 1;
        for (size_t head = 0; head < tail; head++) {
            for (size_t edge = 0; edge < EDGES_PER_NODE; edge++) {
                const uint32_t next = targets[(size_t)queue[head] * EDGES_PER_NODE + edge];
                if (!values[next])
                    values[queue[tail++] = next] = values[queue[head]] + 1;
            }
        }
        sum += tail;
    }
    printf("%llu\n", (unsigned long long)sum);
    return 0;
}
