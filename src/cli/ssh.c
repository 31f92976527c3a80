#include "cli/ssh.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/wire.h"
#include "install/bundle.h"

/* The other side is a plain sh that reads from the link, so the login shell parses nothing of ours. Its
 * answers start with the mark, which sets them apart from whatever the user's start-up files print. */
#define MARK "hotmiss-answer "
#define ANSWER(words) "printf '\\n%s\\n' \"" MARK words "\""
#define FOLDER "d=\"${XDG_CACHE_HOME:-$HOME/.cache}/hotmiss/" HOTMISS_VERSION "\"; "

static const char start_script[] =
    FOLDER "other=; for p in hotmiss \"$HOME/.local/bin/hotmiss\" \"$d/bin/hotmiss\"; do "
           "v=$(\"$p\" --version 2>/dev/null </dev/null); other=${other:-$v}; "
           "if [ \"$v\" = 'hotmiss " HOTMISS_VERSION
           "' ]; then " ANSWER("found") "; exec \"$p\" serve; fi; "
                                        "done; " ANSWER("missing $other") "\n";

/* It unpacks beside the folder and renames, so that no half copy is ever found. $n is the archive's size. */
static const char deploy_script[] = FOLDER "mkdir -p \"${d%/*}\" && t=$(mktemp -d \"$d.XXXXXX\") && " ANSWER(
    "send") " && "
            "head -c \"$n\" | tar -xzf - -C \"$t\" && \"$t/bin/hotmiss\" --version >/dev/null && rm -rf "
            "\"$d\" && "
            "mv \"$t\" \"$d\" && " ANSWER("copied") " || { rm -rf \"$t\"; exit 1; }\n";

enum {
    MOST_ANSWER_BYTES = 256,
    PARTING_MS = 1000,
};

/* Ctrl-C is for hotmiss, which then ends the recording in good order. ssh leaves an ignored signal so. */
static void set_up_ssh(G_GNUC_UNUSED gpointer unused)
{
    sigset_t none;
    sigemptyset(&none);
    signal(SIGINT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static bool spawn(SshLink *link, GError **error)
{
    const char *arguments[] = {
        "ssh", "-T", "-o", "RemoteCommand=none", "-o", "ServerAliveInterval=5", "--", link->host, "sh", NULL};
    if (*link->host == '-' || !*link->host)
        return error_set(error, ERROR_USAGE,
                         "'%s' is no host; write --ssh [USER@]HOST, and put options in "
                         "~/.ssh/config",
                         link->host);
    if (!g_spawn_async_with_pipes(NULL, (char **)arguments, NULL,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES,
                                  set_up_ssh, NULL, &link->pid, &link->to, &link->from, &link->messages,
                                  NULL))
        return error_fail(error, "cannot run ssh; install it, as with 'sudo apt install openssh-client'");
    fcntl(link->messages, F_SETFL, O_NONBLOCK);
    return true;
}

/* Keeps the end of the messages in `last`. False if there are no more. */
static bool read_messages(const SshLink *link, GString *last)
{
    char bytes[4096];
    const ssize_t length = read(link->messages, bytes, sizeof bytes);
    if (length > 0)
        g_string_append_len(last, bytes, length);
    if (last->len > sizeof bytes)
        g_string_erase(last, 0, (gssize)(last->len - sizeof bytes));
    return length > 0;
}

static char *finish_words(const SshLink *link, GString *said)
{
    while (poll(&(struct pollfd){link->messages, POLLIN, 0}, 1, PARTING_MS) > 0 &&
           read_messages(link, said)) {
    }
    const char *line = strrchr(g_strchomp(said->str), '\n');
    return g_strdup(line ? line + 1 : *said->str ? said->str : "the connection closed");
}

char *ssh_last_words(const SshLink *link)
{
    g_autoptr(GString) said = g_string_new(NULL);
    return finish_words(link, said);
}

/* Byte by byte, since frames may follow. Returns what came after the mark, or NULL. */
static char *await_answer(const SshLink *link, int signals, const char *failure, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL), said = g_string_new(NULL);
    struct pollfd waited[] = {{link->from, POLLIN, 0}, {link->messages, POLLIN, 0}, {signals, POLLIN, 0}};
    for (char byte; poll(waited, G_N_ELEMENTS(waited), -1) < 0 || !waited[2].revents;) {
        if (waited[1].revents && !read_messages(link, said))
            waited[1].fd = -1;
        if (!waited[0].revents)
            continue;
        if (read(link->from, &byte, 1) != 1) {
            g_autofree char *words = finish_words(link, said);
            (void)error_fail(error, "%s %s: %s; check it with 'ssh %s'", failure, link->host, words,
                             link->host);
            return NULL;
        }
        if (byte == '\n' && g_str_has_prefix(line->str, MARK))
            return g_strchomp(g_strdup(line->str + strlen(MARK)));
        if (byte == '\n')
            g_string_truncate(line, 0);
        else if (line->len < MOST_ANSWER_BYTES)
            g_string_append_c(line, byte);
    }
    (void)error_fail(error, "interrupted while waiting for %s", link->host);
    return NULL;
}

/* If the link is gone, the missing answer says so. */
static char *ask(const SshLink *link, int signals, const char *bytes, size_t length, const char *failure,
                 GError **error)
{
    wire_write(link->to, bytes, length);
    return await_answer(link, signals, failure, error);
}

static bool copy_bundle(const SshLink *link, int signals, GError **error)
{
    static const char failure[] = "cannot copy hotmiss to";
    const int fd = bundle_pack(error);
    if (fd < 0)
        return false;
    g_autoptr(GIOChannel) channel = g_io_channel_unix_new(fd);
    g_io_channel_set_close_on_unref(channel, TRUE);
    g_io_channel_set_encoding(channel, NULL, NULL);
    g_autofree char *archive = NULL;
    gsize length;
    if (g_io_channel_read_to_end(channel, &archive, &length, error) != G_IO_STATUS_NORMAL)
        return false;
    g_autofree char *script = g_strdup_printf("n=%zu; %s", length, deploy_script);
    g_autofree char *invitation = ask(link, signals, script, strlen(script), failure, error);
    g_autofree char *receipt = invitation ? ask(link, signals, archive, length, failure, error) : NULL;
    return receipt;
}

static bool start_server(const SshLink *link, int signals, bool deploy, GError **error)
{
    g_autofree char *answer = ask(link, signals, start_script, strlen(start_script), "cannot reach", error);
    if (!answer || g_str_equal(answer, "found"))
        return answer;
    if (deploy)
        return copy_bundle(link, signals, error) && start_server(link, signals, false, error);
    const char *other = strchr(answer, ' ');
    return error_fail(error,
                      "%s has %s, and needs version " HOTMISS_VERSION "; add --deploy to copy it into "
                      "~/.cache/hotmiss there",
                      link->host, other ? other + 1 : "no hotmiss");
}

bool ssh_open(SshLink *link, const char *host, bool deploy, GError **error)
{
    *link = (SshLink){host, 0, -1, -1, -1};
    if (!spawn(link, error))
        return false;
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGINT);
    sigaddset(&ending, SIGTERM);
    const int signals = signalfd(-1, &ending, SFD_CLOEXEC);
    const bool started = start_server(link, signals, deploy, error);
    close(signals);
    return started;
}

void ssh_close(SshLink *link)
{
    if (!link->pid)
        return;
    close(link->to);
    close(link->from);
    close(link->messages);
    kill(link->pid, SIGTERM);
    waitpid(link->pid, NULL, 0);
    link->pid = 0;
}
