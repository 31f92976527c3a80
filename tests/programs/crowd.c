/* Targets of known size for the sampler.
 *
 *   crowd spin MS           uses so much CPU time, in spin(); 0 is for ever
 *   crowd threads N MS      N threads at once, each of which spins so long
 *   crowd parked N MS       the same, but they wait for a line on standard input, after printing "ready"
 *   crowd children N MS     N children, four at a time
 *   crowd phases MS         early() until so long after the start, then late() for twice as much CPU time
 *   crowd touch N           faults N fresh pages in, in touch()
 *   crowd zeros MS          spends so long in the kernel
 *   crowd confined COMMAND  runs it as a container would, with perf_event_open refused
 *   crowd walk FILE         prints the nanoseconds for each line of a first walk through the file */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    PAGE_BYTES = 4096,
    LINE_BYTES = 64,
};

static pthread_barrier_t start;
static uint64_t work_ns;

/* A macro, so that the time is the calling function's own. */
#define COUNT_FOR(clock, ns)                                                          \
    for (const uint64_t end_ns = (ns) > 0 ? clock_read_ns(clock) + (ns) : UINT64_MAX; \
         clock_read_ns(clock) < end_ns;)                                              \
        for (volatile int step = 0; step < 50000; step++)

__attribute__((noinline)) static void spin(void)
{
    COUNT_FOR(CLOCK_THREAD_CPUTIME_ID, work_ns)
    {
    }
}

__attribute__((noinline)) static void early(void)
{
    COUNT_FOR(CLOCK_MONOTONIC, work_ns)
    {
    }
}

__attribute__((noinline)) static void late(void)
{
    COUNT_FOR(CLOCK_THREAD_CPUTIME_ID, 2 * work_ns)
    {
    }
}

__attribute__((noinline)) static void touch(size_t pages)
{
    volatile char *memory = mmap(NULL, pages * PAGE_BYTES, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((char *)memory, pages * PAGE_BYTES, MADV_NOHUGEPAGE);
    for (size_t page = 0; page < pages; page++)
        memory[page * PAGE_BYTES] = 1;
}

__attribute__((noinline)) static void read_zeros(void)
{
    static char bytes[1 << 20];
    const int zeros = open("/dev/zero", O_RDONLY);
    while (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < work_ns && read(zeros, bytes, sizeof bytes) > 0) {
    }
}

/* Each load depends on the one before, in an order that no prefetcher follows. The file holds zeros, and
 * its size is a power of two. */
static void walk(const char *path)
{
    const int fd = open(path, O_RDONLY);
    const size_t lines = (size_t)lseek(fd, 0, SEEK_END) / LINE_BYTES;
    const volatile unsigned char *bytes =
        mmap(NULL, lines * LINE_BYTES, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0);
    const uint64_t start_ns = clock_now_ns();
    for (size_t step = 0, line = 0; step < lines; step++)
        line = (line * 1664525 + 1013904223 + bytes[line * LINE_BYTES]) & (lines - 1);
    printf("%.1f\n", (double)(clock_now_ns() - start_ns) / (double)lines);
}

static void *work(void *unused)
{
    pthread_barrier_wait(&start);
    spin();
    return unused;
}

static void run_threads(unsigned count, int parked)
{
    pthread_t *threads = calloc(count, sizeof *threads);
    pthread_barrier_init(&start, NULL, count + 1);
    for (unsigned i = 0; i < count; i++)
        if (!threads || pthread_create(&threads[i], NULL, work, NULL) != 0)
            abort();
    if (parked) {
        puts("ready");
        fflush(stdout);
        getchar();
    }
    pthread_barrier_wait(&start);
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

static void run_children(unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        if (fork() == 0) {
            spin();
            _exit(0);
        }
        if (i >= 3)
            wait(NULL);
    }
    while (wait(NULL) > 0) {
    }
}

static int run_confined(char **command)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), /* the call's number */
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    /* Root may do without, so that setuid programs work below it as they do in a container. */
    if ((geteuid() == 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0) &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
              &(struct sock_fprog){sizeof steps / sizeof *steps, steps}) == 0)
        execvp(*command, command);
    return 1;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    const char *mode = argv[1];
    const unsigned count = (unsigned)strtoul(argv[2], NULL, 10);
    work_ns = strtoul(argv[argc - 1], NULL, 10) * NS_PER_MS;
    if (strcmp(mode, "spin") == 0) {
        spin();
    } else if (strcmp(mode, "threads") == 0 || strcmp(mode, "parked") == 0) {
        run_threads(count, *mode == 'p');
    } else if (strcmp(mode, "children") == 0) {
        run_children(count);
    } else if (strcmp(mode, "phases") == 0) {
        early();
        late();
    } else if (strcmp(mode, "touch") == 0) {
        touch(count);
    } else if (strcmp(mode, "zeros") == 0) {
        read_zeros();
    } else if (strcmp(mode, "confined") == 0) {
        return run_confined(argv + 2);
    } else if (strcmp(mode, "walk") == 0) {
        walk(argv[2]);
    } else {
        return 2;
    }
    return 0;
}
