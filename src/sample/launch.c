#include "sample/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sample/process.h"

enum {
    PATIENCE_MS = 2000,
    GONE_CHECK_MS = 50,
};

/* Each pair of descriptors has hotmiss's end first. */
enum {
    OURS,
    THEIRS,
};

struct Launch {
    char *name;
    pid_t child; /* the waiter, or the ancestor above it */
    bool child_is_waiter;
    pid_t pid;
    int start[2]; /* the command sends its pid, gets a byte when it may exec, and sends errno if that fails */
    int end[2];   /* the waiter sends the wait status */
};

static struct {
    bool known;
    sigset_t mask, ignored;
    struct rlimit files;
} inherited;

void launch_remember_inheritance(void)
{
    inherited.known = true;
    sigprocmask(SIG_SETMASK, NULL, &inherited.mask);
    sigemptyset(&inherited.ignored);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            sigaddset(&inherited.ignored, number);
    }
    getrlimit(RLIMIT_NOFILE, &inherited.files);
}

static void restore_inheritance(void)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, sigismember(&inherited.ignored, number) == 1 ? SIG_IGN : SIG_DFL);
    setrlimit(RLIMIT_NOFILE, &inherited.files);
    sigprocmask(SIG_SETMASK, &inherited.mask, NULL);
}

static bool explain_exec(const char *name, int cause, GError **error)
{
    if (cause == ENOENT && !strchr(name, '/') && g_file_test(name, G_FILE_TEST_IS_REGULAR))
        return error_set(error, ERROR_NO_COMMAND, "%s: no such command in PATH; write ./%s for the file here",
                         name, name);
    if (cause == ENOENT && g_file_test(name, G_FILE_TEST_IS_REGULAR))
        return error_set(error, ERROR_NO_COMMAND,
                         "%s: its interpreter does not exist; check its #! line or its loader", name);
    if (cause == ENOENT)
        return error_set(error, ERROR_NO_COMMAND, "%s: no such command; check the name and PATH", name);
    if (cause == EACCES)
        return error_set(error, ERROR_CANNOT_RUN, "cannot run %s: permission denied; %s", name,
                         g_file_test(name, G_FILE_TEST_IS_DIR) ? "it is a folder"
                                                               : "make it executable with chmod +x");
    return error_set(error, ERROR_CANNOT_RUN, "cannot run %s: %s", name, g_strerror(cause));
}

bool launch_check_command(const char *name, GError **error)
{
    g_autofree char *path = g_find_program_in_path(name);
    if (path)
        return true;
    return explain_exec(
        name, strchr(name, '/') && (access(name, F_OK) == 0 || errno == EACCES) ? EACCES : ENOENT, error);
}

static bool send_number(int fd, int number)
{
    return send(fd, &number, sizeof number, MSG_NOSIGNAL) == sizeof number;
}

static bool receive_number(int fd, int *number, int flags)
{
    return TEMP_FAILURE_RETRY(recv(fd, number, sizeof *number, flags)) == sizeof *number;
}

static G_NORETURN void be_command(const Launch *launch, const LaunchConfig *config)
{
    close(launch->end[THEIRS]);
    if (config->terminal) {
        const int terminal = config->terminal->slave;
        setsid();
        ioctl(terminal, TIOCSCTTY, 0);
        for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
            if (isatty(stream))
                dup2(terminal, stream);
    }
    if (config->output_to_error)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    int go;
    if (!send_number(launch->start[THEIRS], getpid()) || !receive_number(launch->start[THEIRS], &go, 0))
        _exit(ERROR_FAILED);
    restore_inheritance();
    execvpe(config->arguments[0], config->arguments, config->environment ? config->environment : environ);
    send_number(launch->start[THEIRS], errno);
    _exit(ERROR_CANNOT_RUN);
}

/* The waiter's descriptors. */
enum {
    WAITER_END,
    WAITER_MASTER,
    WAITER_SCREEN,
    WAITER_FD_COUNT,
};

/* The waiter must not hold open any pipe that the command shares with others. */
static void keep_only(const int kept[WAITER_FD_COUNT])
{
    int moved[WAITER_FD_COUNT];
    for (int i = 0; i < WAITER_FD_COUNT; i++)
        moved[i] = fcntl(kept[i], F_DUPFD, WAITER_FD_COUNT);
    for (int i = 0; i < WAITER_FD_COUNT; i++)
        if (dup2(moved[i], i) < 0)
            close(i);
    closefrom(WAITER_FD_COUNT);
}

/* Should hotmiss be killed, the command keeps its terminal, and what it writes there still shows. */
static void stand_in_for_hotmiss(pid_t command)
{
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    struct pollfd waited[] = {{signalfd(-1, &child_ended, 0), POLLIN, 0}, {WAITER_END, POLLIN, 0}};
    siginfo_t ended = {0};
    while (waitid(P_PID, (id_t)command, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && !ended.si_pid &&
           poll(waited, G_N_ELEMENTS(waited), -1) > 0) {
        char bytes[4096];
        if (waited[0].revents && read(waited[0].fd, bytes, sizeof bytes) < 0)
            return;
        if (waited[1].revents && waited[1].fd == WAITER_END)
            waited[1].fd = WAITER_MASTER;
        const ssize_t length = waited[1].fd == WAITER_MASTER ? read(WAITER_MASTER, bytes, sizeof bytes) : 0;
        if (length < 0 && errno != EAGAIN)
            return;
        if (length > 0 && write(WAITER_SCREEN, bytes, (size_t)length) < 0)
            close(WAITER_SCREEN);
    }
}

static G_NORETURN void be_waiter(const Launch *launch, const LaunchConfig *config)
{
    const pid_t command = _Fork();
    if (command == 0)
        be_command(launch, config);
    prctl(PR_SET_NAME, "hotmiss-waiter");
    const int screen = config->terminal ? open("/dev/tty", O_WRONLY) : -1;
    keep_only((int[]){launch->end[THEIRS], config->terminal ? config->terminal->master : -1, screen});
    if (command > 0 && config->terminal)
        stand_in_for_hotmiss(command);
    int status;
    if (command > 0 && waitpid(command, &status, 0) == command)
        send_number(WAITER_END, status);
    _exit(0);
}

static G_NORETURN void be_child(const Launch *launch, const LaunchConfig *config)
{
    close(launch->start[OURS]);
    close(launch->end[OURS]);
    signal(SIGCHLD, SIG_DFL);
    if (!config->become_ancestor || _Fork() == 0)
        be_waiter(launch, config);
    close(launch->start[THEIRS]);
    close(launch->end[THEIRS]);
    config->become_ancestor(config->ancestor_argument);
    _exit(ERROR_FAILED);
}

bool launch_terminal_open(LaunchTerminal *terminal, GError **error)
{
    struct winsize size = {.ws_row = 24, .ws_col = 80};
    const int screen = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    if (screen >= 0) {
        ioctl(screen, TIOCGWINSZ, &size);
        close(screen);
    }
    if (openpty(&terminal->master, &terminal->slave, NULL, NULL, &size) != 0)
        return error_fail(error, "cannot make a terminal for the command: %s; use hotmiss record instead",
                          g_strerror(errno));
    fcntl(terminal->master, F_SETFD, FD_CLOEXEC);
    fcntl(terminal->slave, F_SETFD, FD_CLOEXEC);
    fcntl(terminal->master, F_SETFL, O_NONBLOCK);
    return true;
}

void launch_terminal_close(LaunchTerminal *terminal)
{
    close(terminal->master);
    close(terminal->slave);
}

static void close_end(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static bool fork_child(Launch *launch, const LaunchConfig *config)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    launch->child = fork();
    if (launch->child == 0)
        be_child(launch, config);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close_end(&launch->start[THEIRS]);
    close_end(&launch->end[THEIRS]);
    return launch->child > 0;
}

Launch *launch_prepare(const LaunchConfig *config, GError **error)
{
    if (!inherited.known)
        launch_remember_inheritance();
    g_autoptr(Launch) launch = g_new(Launch, 1);
    *launch = (Launch){.name = g_strdup(config->arguments[0]),
                       .child_is_waiter = !config->become_ancestor,
                       .start = {-1, -1},
                       .end = {-1, -1}};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, launch->start) != 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, launch->end) != 0 || !fork_child(launch, config)) {
        (void)error_fail(error, "cannot start %s: %s; check ulimit -n and -u", launch->name,
                         g_strerror(errno));
        return NULL;
    }
    if (!receive_number(launch->start[OURS], &launch->pid, 0)) {
        (void)error_fail(error, "cannot start %s: no process could be made; check ulimit -u", launch->name);
        return NULL;
    }
    return g_steal_pointer(&launch);
}

bool launch_release(Launch *launch, GError **error)
{
    int cause = 0;
    send_number(launch->start[OURS], 1);
    const bool failed = receive_number(launch->start[OURS], &cause, 0);
    close_end(&launch->start[OURS]);
    return !failed || explain_exec(launch->name, cause, error);
}

void launch_free(Launch *launch)
{
    if (!launch)
        return;
    const bool ended = launch->start[OURS] >= 0 || launch_wait(launch, 0, NULL);
    for (int side = OURS; side <= THEIRS; side++) {
        close_end(&launch->start[side]);
        close_end(&launch->end[side]);
    }
    if (launch->child > 0)
        waitpid(launch->child, NULL, ended && launch->child_is_waiter ? 0 : WNOHANG);
    g_free(launch->name);
    g_free(launch);
}

pid_t launch_pid(const Launch *launch)
{
    return launch->pid;
}

int launch_end_fd(const Launch *launch)
{
    return launch->end[OURS];
}

bool launch_wait(Launch *launch, int timeout_ms, int *status)
{
    struct pollfd end = {launch->end[OURS], POLLIN, 0};
    if (TEMP_FAILURE_RETRY(poll(&end, 1, timeout_ms)) <= 0)
        return false;
    int received;
    if (!receive_number(end.fd, &received, MSG_PEEK)) { /* left there for the next who asks */
        received = LAUNCH_STATUS_UNKNOWN;
        for (int waited = 0; process_runs(launch->pid); waited += GONE_CHECK_MS) {
            if (timeout_ms >= 0 && waited >= timeout_ms)
                return false;
            poll(NULL, 0, GONE_CHECK_MS);
        }
    }
    if (status)
        *status = received;
    return true;
}

static void signal_family(const Launch *launch, int number)
{
    g_autoptr(GArray) family = process_families(&launch->pid, 1);
    for (guint i = 0; i < family->len; i++) {
        kill(g_array_index(family, pid_t, i), number);
        kill(g_array_index(family, pid_t, i), SIGCONT); /* a stopped process would not act on it */
    }
}

void launch_end(Launch *launch)
{
    if (launch_wait(launch, 0, NULL))
        return;
    signal_family(launch, SIGTERM);
    if (launch_wait(launch, PATIENCE_MS, NULL))
        return;
    signal_family(launch, SIGKILL);
    launch_wait(launch, PATIENCE_MS, NULL);
}
