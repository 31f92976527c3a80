/* curses writes to a file in memory, from which the bytes go to the terminal as fast as it takes them.
 * So a stalled connection blocks neither signals nor the command's output, and frames can be measured. */
#include "ui/terminal.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    ESCAPE_DELAY_MS = 25,
    LAST_WRITE_MS = 500,
    FOREGROUND_CHECK_MS = 100, /* a shell sends no signal when it brings a running job back */
    WHEEL_LINES = 3,
    MOST_MOUSE_REPORTS = 8,
    SIGNAL_STACK_BYTES = 64 << 10,
};

static const int handled_signals[] = {SIGINT,  SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGCONT, SIGWINCH,
                                      SIGSEGV, SIGBUS,  SIGFPE, SIGILL,  SIGABRT, SIGTRAP, SIGSYS};

static struct {
    int fd;
    FILE *keys, *frames;
    GString *unsent;
    atomic_bool caught_up;         /* nothing is unsent */
    char last_line[128], back[32]; /* what comes before and after an interjection */
    SCREEN *screen;
    pid_t owner;
    struct termios found_modes;
    char farewell[256]; /* undoes everything, for when curses cannot be called */
    bool gone, dropped_frame;
    bool lent; /* to the shell: the process was suspended, and is not back in the foreground */

    int wake_fd;
    struct sigaction found_actions[NSIG];
    sigset_t found_mask;
    stack_t found_stack;
    volatile sig_atomic_t pending[NSIG];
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

static void note_signal(int number)
{
    const int saved_errno = errno;
    terminal.pending[number] = true;
    eventfd_write(terminal.wake_fd, 1);
    errno = saved_errno;
}

static void restore_without_curses(void)
{
    if (getpid() != terminal.owner || terminal.lent)
        return;
    G_GNUC_UNUSED const ssize_t written = write(terminal.fd, terminal.farewell, strlen(terminal.farewell));
    tcsetattr(terminal.fd, TCSANOW, &terminal.found_modes);
}

static bool is_told_to_end(void)
{
    return terminal.pending[SIGINT] || terminal.pending[SIGTERM] || terminal.pending[SIGHUP];
}

bool terminal_is_ending(void)
{
    return is_told_to_end() || poll(&(struct pollfd){.fd = terminal.fd}, 1, 0) > 0;
}

void terminal_abandon(void)
{
    restore_without_curses();
    _exit(0);
}

static void restore_and_crash(int number)
{
    restore_without_curses();
    sigaction(number, &terminal.found_actions[number], NULL);
    raise(number);
}

static bool is_crash(int number)
{
    return number != SIGINT && number != SIGTERM && number != SIGHUP && number != SIGTSTP &&
           number != SIGCONT && number != SIGWINCH;
}

static void take_signals(void)
{
    static char stack[SIGNAL_STACK_BYTES];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, &terminal.found_stack);
    terminal.wake_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    sigset_t taken;
    sigemptyset(&taken);
    for (size_t i = 0; i < G_N_ELEMENTS(handled_signals); i++) {
        const int number = handled_signals[i];
        const struct sigaction action = {.sa_handler = is_crash(number) ? restore_and_crash : note_signal,
                                         .sa_flags = SA_RESTART | SA_ONSTACK};
        terminal.pending[number] = false;
        sigaction(number, &action, &terminal.found_actions[number]);
        sigaddset(&taken, number);
    }
    pthread_sigmask(SIG_UNBLOCK, &taken, &terminal.found_mask);
}

static void return_signals(void)
{
    /* Both the kernel and the shell report a hangup; the second must not cut the saving short. */
    if (terminal.gone || terminal.pending[SIGHUP])
        terminal.found_actions[SIGHUP] = (struct sigaction){.sa_handler = SIG_IGN};
    pthread_sigmask(SIG_SETMASK, &terminal.found_mask, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(handled_signals); i++)
        sigaction(handled_signals[i], &terminal.found_actions[handled_signals[i]], NULL);
    sigaltstack(&terminal.found_stack, NULL);
    close(terminal.wake_fd);
}

static bool take_pending(int number)
{
    return __atomic_exchange_n(&terminal.pending[number], false, __ATOMIC_RELAXED);
}

static size_t unsent_bytes(void)
{
    return terminal.unsent->len;
}

/* Returns how many bytes curses has written. It resets the colour and the character set whenever it resets
 * the style, which is a seventh of a table. */
static size_t take_frames(void)
{
    const int frames = fileno(terminal.frames);
    const size_t length = (size_t)MAX(lseek(frames, 0, SEEK_CUR), 0);
    if (length == 0)
        return 0;
    g_autoptr(GString) bytes = g_string_set_size(g_string_new(NULL), length);
    g_string_truncate(bytes, (size_t)MAX(pread(frames, bytes->str, length, 0), 0));
    lseek(frames, 0, SEEK_SET);
    g_string_replace(bytes, "\033[39m\033(B\033[m", "\033[m", 0);
    g_string_replace(bytes, "\033(B\033[0", "\033[0", 0);
    g_string_append_len(terminal.unsent, bytes->str, (gssize)bytes->len);
    return bytes->len;
}

static void send_frames(void)
{
    take_frames();
    while (!terminal.gone && unsent_bytes() > 0) {
        const ssize_t written = write(terminal.fd, terminal.unsent->str, unsent_bytes());
        if (written < 0 && (errno == EAGAIN || errno == EINTR))
            break;
        terminal.gone = written <= 0;
        g_string_erase(terminal.unsent, 0, MAX(written, 0));
    }
    if (terminal.gone)
        g_string_truncate(terminal.unsent, 0);
    terminal.caught_up = unsent_bytes() == 0;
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
    return *terminal.last_line && terminal.caught_up && !terminal.lent &&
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
    fflush(terminal.frames);
    const uint64_t deadline = clock_now_ns() + LAST_WRITE_MS * NS_PER_MS;
    for (send_frames(); unsent_bytes() > 0 && clock_now_ns() < deadline; send_frames())
        poll(&(struct pollfd){.fd = terminal.fd, .events = POLLOUT}, 1, LAST_WRITE_MS / 10);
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
            terminal.screen = newterm(names[i], terminal.frames, terminal.keys);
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
    /* Terminals send these whatever their description says. */
    static const struct {
        const char *sequence;
        int key;
    } common_keys[] = {{"\033[1~", KEY_HOME}, {"\033[H", KEY_HOME}, {"\033OH", KEY_HOME},
                       {"\033[4~", KEY_END},  {"\033[F", KEY_END},  {"\033OF", KEY_END},
                       {"\033[A", KEY_UP},    {"\033[B", KEY_DOWN}, {"\033[C", KEY_RIGHT},
                       {"\033[D", KEY_LEFT}};
    noecho();
    nonl();
    nodelay(stdscr, true);
    keypad(stdscr, true);
    leaveok(stdscr, true);
    idlok(stdscr, true);
    typeahead(-1);
    set_escdelay(ESCAPE_DELAY_MS);
    for (size_t i = 0; i < G_N_ELEMENTS(common_keys); i++)
        if (!key_defined(common_keys[i].sequence))
            define_key(common_keys[i].sequence, common_keys[i].key);
    curs_set(0);
    if (has_colors()) {
        start_color();
        use_default_colors();
    }
    mouseinterval(0);
    mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
}

static void release(void)
{
    if (terminal.screen)
        delscreen(terminal.screen);
    terminal.screen = NULL;
    return_signals();
    g_clear_pointer(&terminal.keys, fclose);
    g_clear_pointer(&terminal.frames, fclose);
    g_string_free(terminal.unsent, true);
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
    terminal.gone = terminal.lent = false;
    terminal.unsent = g_string_new(NULL);
    terminal.keys = fdopen(terminal.fd, "r");
    terminal.frames = fdopen(memfd_create("frames", MFD_CLOEXEC), "w+");
    take_signals();
    choose_locale();
    const bool started = terminal.frames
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
    struct sigaction ours;
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
    raise(SIGTSTP);
    sigaction(SIGTSTP, &ours, NULL);
}

void terminal_repaint_all(void)
{
    clearok(curscr, true);
}

/* Reports that arrive together, like the press and release of a tap, come as one key. */
static Input read_mouse(void)
{
    Input input = {.kind = INPUT_NONE};
    MEVENT mouse;
    for (int i = 0; i < MOST_MOUSE_REPORTS && getmouse(&mouse) == OK; i++) {
        if (mouse.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED))
            input = (Input){INPUT_WHEEL,
                            input.code + (mouse.bstate & BUTTON4_PRESSED ? -WHEEL_LINES : WHEEL_LINES),
                            mouse.x, mouse.y};
        else if (mouse.bstate & (BUTTON1_PRESSED | BUTTON1_CLICKED))
            input = (Input){INPUT_CLICK, 0, mouse.x, mouse.y};
    }
    return input;
}

/* A key that curses does not know must not be taken for Esc and a string of others. */
static bool skip_unknown_key(void)
{
    int byte = getch();
    if (byte != '[') {
        if (byte != ERR)
            ungetch(byte);
        return false;
    }
    do
        byte = getch();
    while (byte >= ' ' && byte < '@');
    return true;
}

static Input read_key(void)
{
    /* Reading would otherwise send a half-drawn picture. */
    untouchwin(stdscr);
    for (wint_t code;;) {
        const int result = get_wch(&code);
        if (result == ERR)
            return (Input){.kind = INPUT_NONE};
        if (result == OK && code == '\033' && skip_unknown_key())
            continue;
        if (result == OK || code != KEY_MOUSE)
            return (Input){.kind = result == OK ? INPUT_CHARACTER : INPUT_KEY, .code = (int)code};
        const Input mouse = read_mouse();
        if (mouse.kind != INPUT_NONE)
            return mouse;
    }
}

static InputKind read_signals(void)
{
    if (terminal.gone || is_told_to_end())
        return INPUT_END;
    if (take_pending(SIGTSTP))
        return INPUT_SUSPEND;
    if (terminal.lent && tcgetpgrp(terminal.fd) != getpgrp())
        return INPUT_NONE;
    const bool continued = take_pending(SIGCONT) || terminal.lent;
    terminal.lent = false;
    if (continued)
        set_modes();
    if (take_pending(SIGWINCH) || continued) {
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
                              {.fd = terminal.wake_fd, .events = POLLIN},
                              {.fd = other_fd, .events = POLLIN}};
    const struct timespec timeout =
        clock_timespec(terminal.lent ? MIN(most_ns, FOREGROUND_CHECK_MS * NS_PER_MS) : most_ns);
    ppoll(polled, G_N_ELEMENTS(polled), &timeout, NULL);
    eventfd_t count;
    if (polled[1].revents)
        eventfd_read(terminal.wake_fd, &count);
    terminal.gone |= (polled[0].revents & (POLLHUP | POLLERR | POLLNVAL)) != 0;
    return polled[2].revents && !(polled[0].revents & POLLIN);
}

Input terminal_wait(uint64_t deadline_ns, int other_fd)
{
    for (;;) {
        const InputKind signalled = read_signals();
        if (signalled != INPUT_NONE)
            return (Input){.kind = signalled};
        const Input key = terminal.lent ? (Input){.kind = INPUT_NONE} : read_key();
        if (key.kind != INPUT_NONE)
            return key;
        send_frames();
        const bool sending = unsent_bytes() > 0;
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
    send_frames();
    const bool behind = unsent_bytes() > 0;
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
    const size_t bytes = take_frames();
    send_frames();
    return bytes;
}
