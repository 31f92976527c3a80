#include "ui/terminal.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "ui/outbox.h"
#include "ui/signals.h"

enum {
    FOREGROUND_CHECK_MS = 100 /* a shell sends no signal when it brings a running job back */
};

static struct {
    int fd;
    FILE *keys;
    Outbox outbox;
    char last_line[128], back[32]; /* what comes before and after an interjection */
    SCREEN *screen;
    pid_t owner;
    struct termios found_modes;
    char farewell[256]; /* undoes everything, for when curses cannot be called */
    bool dropped_frame;
    bool lent; /* to the shell: the process was suspended, and is not back in the foreground */
} terminal;

static int open_tty(void)
{
    return open("/dev/tty", O_RDWR | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

bool terminal_exists(void)
{
    const int fd = open_tty();
    return fd >= 0 && close(fd) == 0;
}

static void restore_without_curses(void)
{
    if (getpid() != terminal.owner || terminal.lent)
        return;
    G_GNUC_UNUSED const ssize_t written = write(terminal.fd, terminal.farewell, strlen(terminal.farewell));
    tcsetattr(terminal.fd, TCSANOW, &terminal.found_modes);
}

bool terminal_is_ending(void)
{
    return signals_ask_to_end() || poll(&(struct pollfd){.fd = terminal.fd}, 1, 0) > 0;
}

void terminal_abandon(void)
{
    restore_without_curses();
    _exit(0);
}

/* Leaves out what the terminal lacks, and what needs padding. */
static bool append_sequence(char *text, size_t size, const char *sequence)
{
    return sequence && !strstr(sequence, "$<") && g_strlcat(text, sequence, size) < size;
}

/* Saving and restoring the cursor keeps its style too, so curses need not know. */
static void compose_interjection(void)
{
    char *start = terminal.last_line;
    const size_t size = sizeof terminal.last_line;
    *start = *terminal.back = '\0';
    const bool possible = append_sequence(start, size, tigetstr("sc")) &&
                          append_sequence(start, size, tiparm(tigetstr("cup"), LINES - 1, 0)) &&
                          append_sequence(start, size, tigetstr("sgr0")) &&
                          append_sequence(start, size, tigetstr("el")) &&
                          append_sequence(terminal.back, sizeof terminal.back, tigetstr("rc"));
    if (!possible)
        *start = '\0';
}

bool terminal_interject(const char *text)
{
    g_autofree char *bytes = g_strconcat(terminal.last_line, text, terminal.back, NULL);
    return *terminal.last_line && terminal.outbox.caught_up && !terminal.lent &&
           write(terminal.fd, bytes, strlen(bytes)) > 0;
}

void terminal_mend_last_line(void)
{
    wredrawln(stdscr, LINES - 1, 1);
}

static void fit_size(void)
{
    struct winsize size;
    if (ioctl(terminal.fd, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
        resize_term(size.ws_row, size.ws_col);
    compose_interjection();
    terminal_repaint_all();
}

static void set_modes(void)
{
    struct termios modes = terminal.found_modes;
    modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO | ECHONL | IEXTEN);
    modes.c_iflag &= ~(tcflag_t)(ICRNL | INLCR | IGNCR | IXON);
    modes.c_oflag &= ~(tcflag_t)ONLCR;
    modes.c_cc[VMIN] = 1;
    modes.c_cc[VTIME] = 0;
    tcsetattr(terminal.fd, TCSANOW, &modes);
}

static void leave_screen(void)
{
    endwin();
    outbox_drain(&terminal.outbox);
    tcsetattr(terminal.fd, TCSANOW, &terminal.found_modes);
}

/* ssh passes on the name of a locale that the server may not have. */
static void choose_locale(void)
{
    if (setlocale(LC_CTYPE, ""))
        return;
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *name = g_getenv(variables[i]);
        if (name && *name) {
            setlocale(LC_CTYPE, strcasestr(name, "UTF-8") || strcasestr(name, "UTF8") ? "C.UTF-8" : "C");
            return;
        }
    }
}

bool terminal_is_unicode(void)
{
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

/* Terminals too new for this host's database all imitate xterm. */
static bool start_curses(GError **error)
{
    const char *const names[] = {g_getenv("TERM"), "xterm-256color", "xterm", "vt100"};
    for (size_t i = 0; i < G_N_ELEMENTS(names) && !terminal.screen; i++)
        if (names[i] && *names[i])
            terminal.screen = newterm(names[i], terminal.outbox.frames, terminal.keys);
    if (!terminal.screen)
        return error_fail(error, "this host has no terminal descriptions; install ncurses-base");
    if (!tigetstr("cup"))
        return error_fail(error,
                          "a terminal of type %s cannot move its cursor; set TERM, or use hotmiss report",
                          termname());
    return true;
}

static void compose_farewell(void)
{
    g_strlcpy(terminal.farewell, has_mouse() ? "\033[?1006l\033[?1000l" : "", sizeof terminal.farewell);
    static const char *const capabilities[] = {"sgr0", "op", "rmkx", "cnorm", "rmcup"};
    for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++)
        append_sequence(terminal.farewell, sizeof terminal.farewell, tigetstr(capabilities[i]));
}

static void configure_curses(void)
{
    input_configure();
    leaveok(stdscr, true);
    idlok(stdscr, true);
    curs_set(0);
    if (has_colors()) {
        start_color();
        use_default_colors();
    }
}

static void release(void)
{
    if (terminal.screen)
        delscreen(terminal.screen);
    terminal.screen = NULL;
    signals_return(terminal.outbox.gone);
    g_clear_pointer(&terminal.keys, fclose);
    outbox_deinit(&terminal.outbox);
}

bool terminal_open(GError **error)
{
    terminal.fd = open_tty();
    if (terminal.fd < 0)
        return error_fail(error, "there is no terminal to draw on; use hotmiss record and hotmiss report");
    /* In the background this stops the process, so that the modes are read once the shell has let go. */
    tcdrain(terminal.fd);
    tcgetattr(terminal.fd, &terminal.found_modes);
    terminal.owner = getpid();
    terminal.lent = false;
    terminal.keys = fdopen(terminal.fd, "r");
    signals_take(restore_without_curses);
    choose_locale();
    const bool started = outbox_init(&terminal.outbox, terminal.fd)
                             ? start_curses(error)
                             : error_fail(error, "cannot set up the screen: %s", g_strerror(errno));
    if (!started) {
        release();
        return false;
    }
    configure_curses();
    compose_farewell();
    set_modes();
    fit_size();
    return true;
}

void terminal_close(void)
{
    if (!terminal.lent) {
        leave_screen();
        tcflush(terminal.fd, TCIFLUSH); /* or a mouse report on its way would be typed into the shell */
    }
    release();
}

void terminal_suspend(void)
{
    if (!terminal.lent)
        leave_screen();
    terminal.lent = true;
    signals_stop_process();
}

void terminal_repaint_all(void)
{
    clearok(curscr, true);
}

static InputKind read_signals(void)
{
    if (terminal.outbox.gone || signals_ask_to_end())
        return INPUT_END;
    if (signals_collect(SIGTSTP))
        return INPUT_SUSPEND;
    if (terminal.lent && tcgetpgrp(terminal.fd) != getpgrp())
        return INPUT_NONE;
    const bool continued = signals_collect(SIGCONT) || terminal.lent;
    terminal.lent = false;
    if (continued)
        set_modes();
    if (signals_collect(SIGWINCH) || continued) {
        fit_size();
        return INPUT_REDRAW;
    }
    return INPUT_NONE;
}

/* Returns whether the other descriptor, and no key, is what there is to read. */
static bool doze(uint64_t most_ns, bool sending, int other_fd)
{
    const short events = terminal.lent ? 0 : sending ? POLLIN | POLLOUT : POLLIN;
    struct pollfd polled[] = {{.fd = terminal.fd, .events = events},
                              {.fd = signals_wake_fd(), .events = POLLIN},
                              {.fd = other_fd, .events = POLLIN}};
    const struct timespec timeout =
        clock_timespec(terminal.lent ? MIN(most_ns, FOREGROUND_CHECK_MS * NS_PER_MS) : most_ns);
    ppoll(polled, G_N_ELEMENTS(polled), &timeout, NULL);
    eventfd_t count;
    if (polled[1].revents)
        eventfd_read(signals_wake_fd(), &count);
    terminal.outbox.gone |= (polled[0].revents & (POLLHUP | POLLERR | POLLNVAL)) != 0;
    return polled[2].revents && !(polled[0].revents & POLLIN);
}

Input terminal_wait(uint64_t deadline_ns, int other_fd)
{
    for (;;) {
        const InputKind signalled = read_signals();
        if (signalled != INPUT_NONE)
            return (Input){.kind = signalled};
        const Input key = terminal.lent ? (Input){.kind = INPUT_NONE} : input_read();
        if (key.kind != INPUT_NONE)
            return key;
        outbox_send(&terminal.outbox);
        const bool sending = !terminal.outbox.caught_up;
        if (terminal.dropped_frame && !sending) {
            terminal.dropped_frame = false;
            return (Input){.kind = INPUT_REDRAW};
        }
        const uint64_t now = clock_now_ns();
        if (now >= deadline_ns)
            return (Input){.kind = INPUT_NONE};

        if (doze(deadline_ns - now, sending, other_fd))
            return (Input){.kind = INPUT_READABLE};
    }
}

bool terminal_is_behind(void)
{
    outbox_send(&terminal.outbox);
    const bool behind = !terminal.outbox.caught_up;
    terminal.dropped_frame |= behind;
    return behind || terminal.lent;
}

bool terminal_has_line(int line)
{
    for (int x = 0; x < COLS; x++)
        if ((mvwinch(stdscr, line, x) & A_CHARTEXT) != (mvwinch(newscr, line, x) & A_CHARTEXT))
            return false;
    return true;
}

size_t terminal_show(int lines_from_top)
{
    untouchwin(stdscr);
    touchline(stdscr, 0, MIN(lines_from_top, LINES));
    refresh();
    return outbox_send(&terminal.outbox);
}
