/* Small programs with known habits, for tests and for `make accuracy`: `workloads NAME SIZE ROUNDS`. */
#include <immintrin.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SEPARATE __attribute__((noinline))

typedef struct Node {
    struct Node *next;
    char rest_of_line[56];
} Node;

static size_t size;
static long rounds;

static void *allocate(size_t bytes)
{
    void *memory = aligned_alloc(64, (bytes + 63) / 64 * 64);
    if (!memory)
        abort();
    return memset(memory, 0, bytes);
}

static inline uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 33;
}

SEPARATE static Node *link_nodes(size_t kibibytes)
{
    const size_t count = (kibibytes << 10) / sizeof(Node);
    Node *nodes = allocate(count * sizeof(Node));
    uint64_t random = 1;
    for (size_t i = 0; i < count; i++)
        nodes[i].next = &nodes[i];
    for (size_t i = count - 1; i > 0; i--) {
        Node *other = &nodes[next_random(&random) % i], *next = nodes[i].next;
        nodes[i].next = other->next;
        other->next = next;
    }
    return nodes;
}

SEPARATE static const Node *follow(const Node *node, long steps)
{
    while (steps-- > 0)
        node = node->next;
    return node;
}

SEPARATE static uint64_t compute(uint64_t state, long steps)
{
    for (uint64_t sum = 0; steps-- > 0; state ^= sum >> 7)
        sum += next_random(&state);
    return state;
}

SEPARATE static uint64_t scatter(uint32_t *table, size_t count, uint64_t state, long steps)
{
    while (steps-- > 0)
        table[next_random(&state) * count >> 31]++;
    return state + table[0];
}

SEPARATE static uint64_t sweep(const uint32_t *table, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += table[i] ^ i;
    return sum;
}

static uint64_t chase(void)
{
    Node *nodes = link_nodes(size);
    const uint64_t result = (uint64_t)(follow(nodes, rounds * 1000000) - nodes);
    free(nodes);
    return result;
}

SEPARATE static void multiply(const double *a, const double *b, double *product, size_t rows, size_t pitch)
{
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < size; j++) {
            double sum = 0;
            for (size_t k = 0; k < size; k++)
                sum += a[i % size * pitch + k] * b[k * pitch + j]; /* the inner loop */
            product[i % size * pitch + j] = sum;
        }
    }
}

static uint64_t matrix_with_pitch(size_t pitch)
{
    double *a = allocate(size * pitch * sizeof *a), *b = allocate(size * pitch * sizeof *b);
    double *product = allocate(size * pitch * sizeof *product);
    for (size_t i = 0; i < size * pitch; i++)
        a[i] = b[i] = (double)(i % pitch % 7);
    multiply(a, b, product, (size_t)rounds, pitch);
    const uint64_t result = (uint64_t)product[1];
    free(a);
    free(b);
    free(product);
    return result;
}

static uint64_t matrix(void)
{
    return matrix_with_pitch(size);
}

static uint64_t padded_matrix(void)
{
    return matrix_with_pitch(size + 64 / sizeof(double));
}

SEPARATE static void flip(const double *from, double *to)
{
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < size; j++)
            to[j * size + i] = from[i * size + j] + 1;
}

static uint64_t transpose(void)
{
    double *a = allocate(size * size * sizeof *a), *b = allocate(size * size * sizeof *b);
    for (long round = 0; round < rounds; round++)
        flip(round % 2 ? a : b, round % 2 ? b : a);
    const uint64_t result = (uint64_t)a[1];
    free(a);
    free(b);
    return result;
}

SEPARATE static uint64_t add_arrays(const uint32_t *first, size_t arrays, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t array = 0; array < arrays; array++)
            sum += first[array * count + i] ^ i;
    return sum;
}

/* Twenty arrays of SIZE KiB, one after the other, read side by side. */
static uint64_t arrays(void)
{
    uint32_t *table = allocate(20 * (size << 10));
    uint64_t sum = 0;
    for (long round = 0; round < rounds; round++) {
        sum += add_arrays(table, 20, (size << 10) / sizeof *table);
        table[0]++;
    }
    free(table);
    return sum;
}

__attribute__((noinline, target("avx2"))) static void blend(float *to, const float *from, size_t count)
{
    for (size_t i = 0; i + 9 < count; i += 8)
        _mm256_storeu_ps(to + i, _mm256_add_ps(_mm256_loadu_ps(from + i + 1), _mm256_loadu_ps(from + i)));
}

__attribute__((noinline, target("avx2"))) static int count_above(const float *from, size_t count)
{
    int above = 0;
    for (size_t i = 0; i + 8 <= count; i += 8)
        above += _mm256_movemask_ps(_mm256_cmp_ps(_mm256_load_ps(from + i), _mm256_set1_ps(1), _CMP_GT_OQ));
    return above;
}

static uint64_t vectors(void)
{
    const size_t count = (size << 10) / sizeof(float);
    float *a = allocate(size << 10), *b = allocate(size << 10);
    uint64_t sum = 0;
    for (long round = 0; round < rounds; round++) {
        blend(a, b, count);
        for (size_t part = 0; part < 32; part++)
            sum += (uint64_t)count_above(a + part * 8, count / 64);
    }
    free(a);
    free(b);
    return sum;
}

static uint64_t copies(void)
{
    const size_t bytes = size << 10, longest = 32 << 10;
    char *a = allocate(bytes + longest), *b = allocate(bytes + longest);
    uint64_t random = 1;
    for (long round = 0; round < rounds * 1000; round++) {
        const size_t length = next_random(&random) % (longest >> next_random(&random) % 8);
        memcpy((round % 2 ? a : b) + next_random(&random) % bytes,
               (round % 2 ? b : a) + next_random(&random) % bytes, length);
    }
    const uint64_t result = (uint64_t)a[0];
    free(a);
    free(b);
    return result;
}

static uint64_t mix(long repeats, long length, long sleep_ns)
{
    const size_t count = (size << 10) / sizeof(uint32_t);
    uint32_t *table = allocate(size << 10);
    Node *nodes = link_nodes(size);
    const Node *node = nodes;
    uint64_t state = 1;
    for (long repeat = 0; repeat < repeats; repeat++) {
        state = scatter(table, count, state, length * 1000000);
        state = compute(state, length * 1000000);
        node = follow(node, length * 100000);
        for (long i = 0; i < length; i++)
            state += sweep(table + i, count - (size_t)i);
        if (sleep_ns)
            nanosleep(&(struct timespec){.tv_nsec = sleep_ns}, NULL);
    }
    state += (uint64_t)(node - nodes);
    free(table);
    free(nodes);
    return state;
}

static uint64_t phases(void)
{
    return mix(1, rounds, 0);
}

static uint64_t bursts(void)
{
    return mix(rounds, 4, 100000000);
}

static void *work_in_thread(void *untyped)
{
    uint64_t *result = untyped;
    const size_t count = ((size << 10) >> *result * 2) / sizeof(uint32_t);
    uint32_t *table = allocate(count * sizeof *table);
    for (long round = 0; round < rounds; round++)
        *result = compute(scatter(table, count, *result, 1000000), 100000);
    free(table);
    return NULL;
}

/* Each thread has a table a quarter the size of the one before. */
static uint64_t threads(void)
{
    pthread_t ids[4];
    uint64_t results[4], sum = 0;
    for (size_t i = 0; i < 4; i++) {
        results[i] = i;
        pthread_create(&ids[i], NULL, work_in_thread, &results[i]);
    }
    for (size_t i = 0; i < 4; i++) {
        pthread_join(ids[i], NULL);
        sum += results[i];
    }
    return sum;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        uint64_t (*run)(void);
    } workloads[] = {
        {"chase", chase},         {"matrix", matrix}, {"padded-matrix", padded_matrix},
        {"transpose", transpose}, {"arrays", arrays}, {"vectors", vectors},
        {"copies", copies},       {"phases", phases}, {"bursts", bursts},
        {"threads", threads},
    };
    for (size_t i = 0; argc == 4 && i < sizeof workloads / sizeof *workloads; i++) {
        if (strcmp(argv[1], workloads[i].name) == 0) {
            size = strtoul(argv[2], NULL, 10);
            rounds = strtol(argv[3], NULL, 10);
            printf("%llu\n", (unsigned long long)workloads[i].run());
            return 0;
        }
    }
    fputs("usage: workloads NAME SIZE ROUNDS\n", stderr);
    return 2;
}
