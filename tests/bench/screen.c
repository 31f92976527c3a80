/* `screen STEP... -- COMMAND...`: times a program on a terminal of 160x45. The steps are
 *     see:LABEL:TEXT        until it writes this text
 *     keys:LABEL:KEY,KEY    from each key to the last byte of the repaint; without a label, no figure
 *     rate:LABEL:SECONDS    bytes that it writes by itself
 *     idle:LABEL:SECONDS    CPU time that it takes by itself
 *     quit:LABEL:KEY        from the key to its exit */
#include <glib.h>
#include <poll.h>
#include <pty.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    QUIET_MS = 60,     /* longer than hotmiss works without saying so */
    NOTICE_BYTES = 24, /* a repaint has yet to follow one that ends so soon */
    PATIENCE_MS = 20000,
};

static int terminal;
static pid_t child;

static double ms_since(uint64_t start_ns)
{
    return (double)(clock_now_ns() - start_ns) / NS_PER_MS;
}

static size_t receive(GString *text, int timeout_ms)
{
    char bytes[1 << 16];
    if (poll(&(struct pollfd){.fd = terminal, .events = POLLIN}, 1, timeout_ms) <= 0)
        return 0;
    const ssize_t length = read(terminal, bytes, sizeof bytes);
    if (length > 0 && text)
        g_string_append_len(text, bytes, length);
    return (size_t)MAX(length, 0);
}

static void press(const char *key)
{
    g_autofree char *bytes = g_strcompress(key);
    if (write(terminal, bytes, strlen(bytes)) < 0)
        g_error("the program has gone");
}

static void see(const char *wanted, uint64_t start_ns)
{
    g_autoptr(GString) text = g_string_new(NULL);
    while (!memmem(text->str, text->len, wanted, strlen(wanted)))
        if (!receive(text, PATIENCE_MS) || ms_since(start_ns) > PATIENCE_MS)
            g_error("'%s' never came", wanted);
    printf("%8.0f ms\n", ms_since(start_ns));
}

static int compare_times(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static void time_keys(const char *list, bool printed)
{
    g_auto(GStrv) keys = g_strsplit(list, ",", -1);
    const guint count = g_strv_length(keys);
    g_autofree double *times = g_new0(double, count);
    for (guint i = 0; i < count; i++) {
        while (receive(NULL, QUIET_MS))
            continue;
        const uint64_t start_ns = clock_now_ns();
        press(keys[i]);
        g_autoptr(GString) bytes = g_string_new(NULL);
        for (int timeout_ms = PATIENCE_MS; receive(g_string_truncate(bytes, 0), timeout_ms);) {
            times[i] = ms_since(start_ns);
            const char *notice = g_strrstr(bytes->str, "Working...");
            timeout_ms = notice && strlen(notice) < NOTICE_BYTES ? PATIENCE_MS : QUIET_MS;
        }
        if (times[i] == 0)
            g_error("'%s' changed nothing", keys[i]);
    }
    qsort(times, count, sizeof *times, compare_times);
    if (printed)
        printf("%8.1f ms median, %.1f ms at worst\n", times[count / 2], times[count - 1]);
}

static void watch(double seconds, bool cpu)
{
    clockid_t clock;
    clock_getcpuclockid(child, &clock);
    const uint64_t start_ns = clock_now_ns(), start_cpu_ns = clock_read_ns(clock);
    size_t bytes = 0;
    while (ms_since(start_ns) < seconds * 1000)
        bytes += receive(NULL, QUIET_MS);
    if (cpu)
        printf("%8.3f ms\n", (double)(clock_read_ns(clock) - start_cpu_ns) / NS_PER_MS);
    else
        printf("%8.0f bytes/s\n", (double)bytes / seconds);
}

static void quit(const char *key)
{
    const uint64_t start_ns = clock_now_ns();
    press(key);
    int status;
    struct rusage usage;
    while (wait4(child, &status, WNOHANG, &usage) == 0)
        receive(NULL, 1);
    if (WIFSIGNALED(status))
        g_error("the program died of signal %d", WTERMSIG(status));
    printf("%8.1f ms; its peak memory was %ld MiB\n", ms_since(start_ns), usage.ru_maxrss >> 10);
}

int main(int argc, char **argv)
{
    int end = 1;
    while (end < argc - 1 && !g_str_equal(argv[end], "--"))
        end++;
    const uint64_t start_ns = clock_now_ns();
    child = forkpty(&terminal, NULL, NULL, &(struct winsize){.ws_row = 45, .ws_col = 160});
    if (child <= 0) {
        if (child == 0)
            execvp(argv[end + 1], argv + end + 1);
        return 127;
    }
    for (int i = 1; i < end; i++) {
        g_auto(GStrv) step = g_strsplit(argv[i], ":", 3);
        if (*step[1])
            printf("  %-46s", step[1]);
        if (g_str_equal(step[0], "see"))
            see(step[2], start_ns);
        else if (g_str_equal(step[0], "keys"))
            time_keys(step[2], *step[1]);
        else if (g_str_equal(step[0], "quit"))
            quit(step[2]);
        else
            watch(g_ascii_strtod(step[2], NULL), g_str_equal(step[0], "idle"));
        fflush(stdout);
    }
    return 0;
}
