// Touches fresh pages of every kind of memory, so that page faults, which carry their address, fall on each.
// With an argument it reads instead, at random and until a file named "stop" exists.
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../support/busy.h"

enum { BYTES = 4 << 20, PAGE = 4096 };

char table[BYTES];

NOINLINE static void touch(void *memory, size_t bytes = BYTES)
{
    madvise((void *)((size_t)memory & -PAGE), bytes, MADV_NOHUGEPAGE);
    usleep(20000);
    for (size_t at = PAGE; at < bytes; at += PAGE)
        static_cast<volatile char *>(memory)[at] = 1;
    usleep(20000);
}

NOINLINE static void read_at_random(void *memory)
{
    size_t at = 0;
    FOR_MILLISECONDS(100)
    for (int i = 0; i < 100000; i++)
        at = (at * 1664525 + 1013904223 + static_cast<volatile char *>(memory)[at]) % BYTES;
}

#define SITE(name, call) NOINLINE static void *name() { void *block = call; KEEP_FRAME(); return block; }
SITE(by_malloc, malloc(BYTES))
SITE(by_reuse, malloc(BYTES))
SITE(by_calloc, calloc(BYTES, 1))
SITE(by_realloc, realloc(malloc(1), BYTES))
SITE(by_aligned_alloc, aligned_alloc(64, BYTES))
SITE(by_new, new char[BYTES])
SITE(by_mmap, mmap(nullptr, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))

NOINLINE static void on_stack()
{
    char local[BYTES];
    touch(local);
}

int main(int argc, char **)
{
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    while (argc > 1 && access("stop", F_OK) != 0) {
        for (auto allocate : {by_malloc, by_reuse}) {
            void *block = memset(allocate(), 0, BYTES);
            (allocate == by_malloc ? read_at_random : [](void *) { FOR_MILLISECONDS(100) SPIN(100000); })(block);
            free(block);
        }
    }
    if (argc > 1)
        return 0;
    touch(table);
    on_stack();
    const int file = open("mapped", O_RDWR | O_CREAT, 0600);
    if (ftruncate(file, BYTES) != 0)
        return 1;
    touch(mmap(nullptr, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0));
    touch((void *)syscall(SYS_mmap, 0L, long{BYTES}, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L));

    void *first = by_malloc();
    touch(first);
    free(first);
    void *second = by_reuse();
    touch(second, BYTES / 2);
    for (auto allocate : {by_calloc, by_realloc, by_aligned_alloc, by_new, by_mmap})
        touch(allocate());
    return first != second;
}
