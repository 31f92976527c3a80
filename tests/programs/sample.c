/* The sample program: `sample small|large [ROUNDS]`.
 *
 * checksum() takes most of the time and touches no memory. chase() follows pointers through a buffer
 * that fits in any L2 cache (small) or in none (large). So time and L2 misses rank them differently. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALL_BYTES = 128 << 10,
    LARGE_BYTES = 8 << 20,
    CHASE_STEPS = 50000,
    CHECKSUM_STEPS = 12000000,
    DEFAULT_ROUNDS = 60,
};

typedef struct Node {
    struct Node *next;
    char rest_of_line[56];
} Node;

/* Sattolo's shuffle: one cycle through all nodes, in an order that no prefetcher can follow. */
__attribute__((noinline)) static void link_nodes(Node *nodes, size_t count)
{
    uint64_t random = 1;
    for (size_t i = 0; i < count; i++)
        nodes[i].next = &nodes[i];
    for (size_t i = count - 1; i > 0; i--) {
        random = random * 6364136223846793005U + 1;
        Node *other = &nodes[(random >> 32) % i];
        Node *next = nodes[i].next;
        nodes[i].next = other->next;
        other->next = next;
    }
}

__attribute__((noinline)) static const Node *chase(const Node *node)
{
    for (int step = 0; step < CHASE_STEPS; step++)
        node = node->next;
    return node;
}

__attribute__((noinline)) static uint64_t checksum(uint64_t sum)
{
    for (int step = 0; step < CHECKSUM_STEPS; step++) {
        sum ^= sum << 13;
        sum ^= sum >> 7;
        sum ^= sum << 17;
    }
    return sum;
}

__attribute__((noinline)) static uint64_t simulate(const Node *nodes, long rounds)
{
    const Node *node = nodes;
    uint64_t sum = 1;
    for (long round = 0; round < rounds; round++) {
        node = chase(node);
        sum = checksum(sum + (uint64_t)(node - nodes));
    }
    return sum;
}

int main(int argc, char **argv)
{
    if (argc < 2 || (strcmp(argv[1], "small") != 0 && strcmp(argv[1], "large") != 0)) {
        fputs("usage: sample small|large [ROUNDS]\n", stderr);
        return 2;
    }
    const size_t bytes = strcmp(argv[1], "small") == 0 ? SMALL_BYTES : LARGE_BYTES;
    const long rounds = argc > 2 ? strtol(argv[2], NULL, 10) : DEFAULT_ROUNDS;
    Node *nodes = aligned_alloc(sizeof(Node), bytes);
    if (!nodes) {
        perror("sample");
        return 1;
    }
    link_nodes(nodes, bytes / sizeof(Node));
    printf("checksum %016llx\n", (unsigned long long)simulate(nodes, rounds));
    free(nodes);
    return 0;
}
