#include "ui/signals.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    SIGNAL_STACK_BYTES = 64 << 10
};

static const struct {
    int number;
    bool kills;
} handled[] = {{SIGINT, false},   {SIGTERM, false}, {SIGHUP, false}, {SIGTSTP, false}, {SIGCONT, false},
               {SIGWINCH, false}, {SIGQUIT, true},  {SIGSEGV, true}, {SIGBUS, true},   {SIGFPE, true},
               {SIGILL, true},    {SIGABRT, true},  {SIGTRAP, true}, {SIGSYS, true}};

static struct {
    int wake_fd;
    void (*before_crash)(void);
    struct sigaction found_actions[NSIG];
    sigset_t found_mask;
    stack_t found_stack;
    atomic_bool pending[NSIG];
} signals;

static void note_signal(int number)
{
    const int saved_errno = errno;
    signals.pending[number] = true;
    eventfd_write(signals.wake_fd, 1);
    errno = saved_errno;
}

static void crash(int number)
{
    signals.before_crash();
    sigaction(number, &signals.found_actions[number], NULL);
    raise(number);
}

void signals_take(void (*before_crash)(void))
{
    static char stack[SIGNAL_STACK_BYTES];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, &signals.found_stack);
    signals.wake_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    signals.before_crash = before_crash;
    sigset_t taken;
    sigemptyset(&taken);
    for (size_t i = 0; i < G_N_ELEMENTS(handled); i++) {
        const int number = handled[i].number;
        const struct sigaction action = {.sa_handler = handled[i].kills ? crash : note_signal,
                                         .sa_flags = SA_RESTART | SA_ONSTACK};
        signals.pending[number] = false;
        sigaction(number, &action, &signals.found_actions[number]);
        sigaddset(&taken, number);
    }
    pthread_sigmask(SIG_UNBLOCK, &taken, &signals.found_mask);
}

void signals_return(bool hung_up)
{
    /* Both the kernel and the shell report a hangup; the second must not cut the saving short. */
    if (hung_up || signals.pending[SIGHUP])
        signals.found_actions[SIGHUP] = (struct sigaction){.sa_handler = SIG_IGN};
    pthread_sigmask(SIG_SETMASK, &signals.found_mask, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(handled); i++)
        sigaction(handled[i].number, &signals.found_actions[handled[i].number], NULL);
    sigaltstack(&signals.found_stack, NULL);
    close(signals.wake_fd);
}

int signals_wake_fd(void)
{
    return signals.wake_fd;
}

bool signals_ask_to_end(void)
{
    return signals.pending[SIGINT] || signals.pending[SIGTERM] || signals.pending[SIGHUP];
}

bool signals_collect(int number)
{
    return atomic_exchange(&signals.pending[number], false);
}

void signals_stop_process(void)
{
    struct sigaction ours;
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
    raise(SIGTSTP);
    sigaction(SIGTSTP, &ours, NULL);
}
