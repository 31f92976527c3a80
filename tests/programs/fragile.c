/* A program that retries nothing, and ends with a message at the first thing that it does not expect.
 *
 *     fragile calls|calls-alone|signals|stores|reads|lives|traced
 *     fragile execs ROUNDS      in a folder with a setuid copy named `privileged`
 *
 * It works until a file named `stop` appears in its folder, and then prints "unharmed". */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TRANSFER_BYTES = 256 << 10, /* more than a pipe holds */
    SIGNAL_INTERVAL_US = 3000,
};

static char buffer[TRANSFER_BYTES];
static atomic_int signals_seen;

static void require(bool holds, const char *what)
{
    if (!holds) {
        printf("harmed: %s (%s)\n", what, strerror(errno));
        exit(1);
    }
}

static bool goes_on(void)
{
    return access("stop", F_OK) != 0;
}

__attribute__((noinline)) static void work(long steps)
{
    static volatile uint32_t table[1 << 16];
    static _Thread_local uint32_t state = 1;
    for (long step = 0; step < steps; step++) {
        state = state * 1664525 + 1013904223;
        (void)table[state >> 16];
    }
}

static pid_t start_child(void)
{
    const pid_t child = fork();
    require(child >= 0, "fork");
    if (child == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    return child;
}

static void *wait_in_epoll(void *unused)
{
    const int poller = epoll_create1(0);
    for (struct epoll_event event; goes_on();)
        require(epoll_wait(poller, &event, 1, 5) == 0, "epoll_wait in a sibling");
    return unused;
}

/* Blocking transfers and waits, under a stream of signals that the process ignores. */
static void make_calls(bool with_sibling)
{
    int ends[2];
    require(pipe(ends) == 0, "pipe");
    const pid_t self = getpid();
    if (start_child() == 0) {
        close(ends[1]);
        for (uint8_t expected = 0; read(ends[0], buffer, 1) == 1; expected++) {
            for (ssize_t got = 1, part; got < TRANSFER_BYTES; got += part)
                require((part = read(ends[0], buffer + got, (size_t)(TRANSFER_BYTES - got))) > 0,
                        "read from the pipe");
            require((uint8_t)buffer[0] == expected && (uint8_t)buffer[TRANSFER_BYTES - 1] == expected,
                    "the pipe's content");
        }
        _exit(0);
    }
    close(ends[0]);
    pthread_t sibling = 0;
    if (with_sibling)
        pthread_create(&sibling, NULL, wait_in_epoll, NULL);
    if (start_child() == 0) {
        while (usleep(SIGNAL_INTERVAL_US) == 0 && kill(self, SIGWINCH) == 0)
            ;
        _exit(0);
    }
    const int poller = epoll_create1(0), zero = open("/dev/zero", O_RDONLY);
    for (int round = 0; goes_on(); round++) {
        struct epoll_event event;
        work(round % 8 ? 20000 : 2000000);
        require(epoll_wait(poller, &event, 1, round % 4 == 0) == 0, "epoll_wait");
        require(read(zero, buffer, TRANSFER_BYTES) == TRANSFER_BYTES, "read from /dev/zero");
        memset(buffer, round, TRANSFER_BYTES);
        const struct iovec parts[] = {{buffer, 1000}, {buffer + 1000, TRANSFER_BYTES - 1000}};
        require((round % 2 ? write(ends[1], buffer, TRANSFER_BYTES) : writev(ends[1], parts, 2)) ==
                    TRANSFER_BYTES,
                "write to the pipe");
    }
    if (with_sibling)
        pthread_join(sibling, NULL);
}

static void count_signal(int number, siginfo_t *information, __attribute__((unused)) void *context)
{
    if (number != SIGRTMIN || information->si_value.sival_int != signals_seen++) {
        static const char message[] = "harmed: a signal was lost, extra or out of order\n";
        _exit(write(STDOUT_FILENO, message, sizeof message - 1) ? 1 : 2);
    }
}

/* Numbered signals must all arrive in order, and no others: neither handled nor blocked ones. */
static void take_signals(void)
{
    const int handled[] = {SIGRTMIN, SIGURG, SIGTRAP, SIGIO, SIGCONT, SIGPROF};
    for (size_t i = 0; i < sizeof handled / sizeof *handled; i++)
        sigaction(handled[i],
                  &(struct sigaction){.sa_sigaction = count_signal, .sa_flags = SA_SIGINFO | SA_RESTART},
                  NULL);
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof handled / sizeof *handled; i++)
        sigdelset(&blocked, handled[i]);
    sigprocmask(SIG_BLOCK, &blocked, NULL);

    int *sent = mmap(NULL, sizeof *sent, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const pid_t self = getpid(), sender = start_child();
    if (sender == 0) {
        for (; goes_on(); usleep(SIGNAL_INTERVAL_US))
            require(sigqueue(self, SIGRTMIN, (union sigval){.sival_int = (*sent)++}) == 0, "sigqueue");
        _exit(0);
    }
    while (waitpid(sender, NULL, WNOHANG) == 0)
        work(2000000);
    require(signals_seen == *sent, "the number of signals");
    sigpending(&blocked);
    sigdelset(&blocked, SIGCHLD);
    require(sigisemptyset(&blocked), "a blocked signal is pending");
}

/* A replayed store or system call that got out would be counted twice. */
static void make_stores(void)
{
    const int counter_file = open("counter", O_RDWR | O_CREAT | O_TRUNC, 0600),
              log = open("log", O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600);
    require(ftruncate(counter_file, sizeof(uint64_t)) == 0, "ftruncate");
    volatile uint64_t *counter =
        mmap(NULL, sizeof *counter, PROT_READ | PROT_WRITE, MAP_SHARED, counter_file, 0);
    uint64_t count = 0;
    for (off_t round = 1; goes_on(); round++) {
        for (long step = 0; step < (round % 64 ? 2000 : 2000000); step++)
            require((*counter)++ == count++, "the shared counter");
        require(write(log, "", 1) == 1 && lseek(log, 0, SEEK_END) == round, "the file's length");
    }
}

/* A replayed read that got out would move the file's offset, or take a byte from the pipe. */
static void make_reads(void)
{
    FILE *numbers = fopen("numbers", "w");
    for (uint32_t number = 0; number < TRANSFER_BYTES; number++)
        fwrite(&number, sizeof number, 1, numbers);
    int ends[2];
    require(fclose(numbers) == 0 && pipe2(ends, O_NONBLOCK) == 0, "the files");
    const int file = open("numbers", O_RDONLY);
    while (goes_on()) {
        require(lseek(file, 0, SEEK_SET) == 0 && write(ends[1], "", 1) == 1, "starting over");
        for (uint32_t expected = 0, got[64]; expected < TRANSFER_BYTES; expected += 64) {
            require(read(file, got, sizeof got) == sizeof got && got[0] == expected, "read from the file");
            work(2000);
        }
        require(read(file, buffer, 1) == 0 && read(ends[0], buffer, 2) == 1, "read at the end");
    }
}

static void *live_briefly(void *arguments)
{
    work(12000000);
    if (arguments)
        execv("/proc/self/exe", arguments);
    return NULL;
}

/* Threads and children come and go, and then a thread that is not the main one execs. */
static void live_lives(char **arguments)
{
    for (int round = 0; round < 3 && goes_on(); round++) {
        pthread_t thread;
        pthread_create(&thread, NULL, live_briefly, round == 2 ? arguments : NULL);
        const pid_t child = round < 2 ? fork() : -1;
        work(child ? 24000000 : 12000000);
        if (child == 0)
            _exit(7);
        int status;
        require(child < 0 || (waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7),
                "the child's status");
        pthread_join(thread, NULL);
    }
}

static void work_traced(void)
{
    const pid_t child = start_child();
    if (child == 0) {
        require(ptrace(PTRACE_TRACEME, 0, 0, 0) == 0, "PTRACE_TRACEME");
        while (goes_on())
            work(2000000);
        _exit(0);
    }
    int status;
    require(waitpid(child, &status, 0) == child && status == 0, "the debugger's view");
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

/* This program and its setuid copy exec each other. A large environment keeps each exec long at its start,
 * and it then has to wait for the end of many siblings. */
static void take_turns(bool privileged, long rounds_left)
{
    require((geteuid() == 0) == privileged, "the rights after an exec");
    require(setuid(getuid()) == 0, "setuid");
    if (rounds_left == 0)
        return;
    for (int i = 0; i < 16 && !privileged; i++)
        pthread_create(&(pthread_t){0}, NULL, idle, NULL);
    work(privileged ? 0 : 2000000);
    char *environment[9] = {0}, rounds[24];
    for (size_t i = 0; i < 8; i++)
        environment[i] = memset(buffer, 'x', TRANSFER_BYTES / 4);
    snprintf(rounds, sizeof rounds, "%ld", rounds_left - privileged);
    const char *next = privileged ? "./fragile" : "./privileged";
    require(execle(next, next, "execs", rounds, NULL, environment) == 0, "exec");
}

int main(int argc, char **argv)
{
    const char *mode = argc >= 2 ? argv[1] : "";
    if (strcmp(mode, "calls") == 0 || strcmp(mode, "calls-alone") == 0)
        make_calls(strcmp(mode, "calls") == 0);
    else if (strcmp(mode, "signals") == 0)
        take_signals();
    else if (strcmp(mode, "stores") == 0)
        make_stores();
    else if (strcmp(mode, "reads") == 0)
        make_reads();
    else if (strcmp(mode, "lives") == 0)
        live_lives(argv);
    else if (strcmp(mode, "traced") == 0)
        work_traced();
    else if (strcmp(mode, "execs") == 0 && argc == 3)
        take_turns(strcmp(argv[0], "./privileged") == 0, strtol(argv[2], NULL, 10));
    else
        return 2;
    puts("unharmed");
    return 0;
}
