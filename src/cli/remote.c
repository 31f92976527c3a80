#include "cli/remote.h"

#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/ssh.h"
#include "cli/wire.h"
#include "sample/process.h"
#include "session/session.h"

typedef struct {
    SshLink link;
    SessionReader *reader; /* NULL once the host is done */
    uint64_t heard_ns;
} Host;

struct Remote {
    JobConfig config;
    Host *hosts;
    guint count;
    char *target;
    int input_fd, output_fd, messages_fd; /* the command's streams here */
    bool input_wanted;
    uint64_t next_beat_ns;
    GString *frame;
    int status;
    GError *error; /* the first */
};

/* The places in the polled array, after which come two for each host. */
enum {
    POLL_STOP,
    POLL_INPUT,
    POLL_HOSTS,
};

static int local_stream(const Remote *remote, int stream)
{
    const LaunchConfig *launch = &remote->config.launch;
    if (stream == STDOUT_FILENO && launch->output_to_error)
        stream = STDERR_FILENO;
    return launch->terminal && isatty(stream) ? launch->terminal->slave : stream;
}

static bool choose_streams(Remote *remote, GError **error)
{
    const RecordOptions *options = &remote->config.options->record;
    const bool one_reader = remote->count == 1 && options->repeat <= 1 && !options->no_multiplex;
    struct stat input;
    const bool redirected = fstat(STDIN_FILENO, &input) == 0 && !S_ISCHR(input.st_mode);
    if (options->command && redirected && !one_reader && S_ISREG(input.st_mode) && input.st_size > 0)
        return error_set(error, ERROR_USAGE,
                         "standard input reaches only one run on one host; redirect it there, "
                         "as in -- sh -c 'COMMAND <FILE'");
    remote->input_fd = local_stream(remote, STDIN_FILENO);
    if (!options->command || !one_reader || (remote->input_fd == STDIN_FILENO && !redirected))
        remote->input_fd = -1;
    remote->input_wanted = true;
    remote->output_fd = local_stream(remote, STDOUT_FILENO);
    remote->messages_fd = local_stream(remote, STDERR_FILENO);
    return true;
}

Remote *remote_connect(const JobConfig *config, GError **error)
{
    const RecordOptions *options = &config->options->record;
    g_autoptr(Remote) remote = g_new0(Remote, 1);
    remote->config = *config;
    remote->count = g_strv_length(options->ssh_hosts);
    remote->hosts = g_new0(Host, remote->count);
    remote->frame = g_string_new(NULL);
    remote->target =
        options->command ? process_join_arguments(options->command) : g_strdup(*options->ssh_hosts);
    if (!plan_check_options(options, error) || !choose_streams(remote, error))
        return NULL;
    /* One at a time, since each may ask for a password, and several may share a home to deploy to. */
    for (guint i = 0; i < remote->count; i++)
        if (!ssh_open(&remote->hosts[i].link, options->ssh_hosts[i], options->deploy, error))
            return NULL;
    return g_steal_pointer(&remote);
}

void remote_free(Remote *remote)
{
    if (!remote)
        return;
    for (Host *host = remote->hosts; host < remote->hosts + remote->count; host++) {
        ssh_close(&host->link);
        if (host->reader)
            session_reader_finish(host->reader, NULL);
    }
    g_free(remote->hosts);
    g_free(remote->target);
    g_string_free(remote->frame, TRUE);
    g_clear_error(&remote->error);
    g_free(remote);
}

const char *remote_target(const Remote *remote)
{
    return remote->target;
}

static void send_to_all(const Remote *remote, WireKind kind, const void *bytes, size_t length)
{
    for (const Host *host = remote->hosts; host < remote->hosts + remote->count; host++)
        if (host->link.pid)
            wire_send(host->link.to, kind, bytes, length);
}

static void send_request(const Remote *remote)
{
    const Options *options = remote->config.options;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    options_spell(options, TAKES_TARGET, builder);
    if (options->record.command) {
        g_strv_builder_add(builder, "--");
        g_strv_builder_addv(builder, (const char **)options->record.command);
    }
    g_auto(GStrv) words = g_strv_builder_end(builder);
    const WireBegin begin = {remote->config.purpose == PURPOSE_COUNT, remote->input_fd >= 0};
    g_autoptr(GString) request = g_string_new_len((const char *)&begin, sizeof begin);
    for (char **word = words; *word; word++)
        g_string_append_len(request, *word, (gssize)strlen(*word) + 1);
    send_to_all(remote, WIRE_BEGIN, request->str, request->len);
}

/* Takes in the last frame of a host, and whether that says that all went well. */
static bool conclude(Remote *remote, const Host *host, WireKind kind, GError **error)
{
    const GString *frame = remote->frame;
    if (kind != WIRE_DONE || !frame->len) {
        g_autofree char *words = ssh_last_words(&host->link);
        return error_fail(error, "the link to %s dropped (%s); all that arrived is kept", host->link.host,
                          words);
    }
    const int status = (unsigned char)*frame->str;
    if (frame->len > 1)
        return error_set(error, status ? status : ERROR_FAILED, "%s: %s", host->link.host, frame->str + 1);
    remote->status = remote->status ? remote->status : status;
    return true;
}

bool remote_begin(Remote *remote, GError **error)
{
    send_request(remote);
    for (Host *host = remote->hosts; host < remote->hosts + remote->count; host++) {
        const WireKind kind = wire_receive(host->link.from, remote->frame);
        if (kind != WIRE_BEGUN)
            return conclude(remote, host, kind, error) &&
                   error_fail(error, "%s recorded nothing", host->link.host);
        host->reader = session_reader_new(remote->config.profile, host->link.host);
        host->heard_ns = clock_now_ns();
        if (host == remote->hosts) {
            g_free(remote->target);
            remote->target = g_strdup(remote->frame->str);
        }
    }
    return true;
}

static void keep_links_alive(Remote *remote)
{
    if (clock_now_ns() < remote->next_beat_ns)
        return;
    remote->next_beat_ns = clock_now_ns() + WIRE_HEARTBEAT_MS * NS_PER_MS;
    send_to_all(remote, WIRE_HEARTBEAT, NULL, 0);
}

/* In steps that never block, so that a pager which waits for its user is not taken for a dead link. */
static void pass_on(Remote *remote, int fd, const char *bytes, size_t length)
{
    for (size_t done = 0; done < length; keep_links_alive(remote)) {
        if (poll(&(struct pollfd){fd, POLLOUT, 0}, 1, WIRE_HEARTBEAT_MS) <= 0)
            continue;
        const size_t step = MIN(length - done, PIPE_BUF);
        if (!wire_write(fd, bytes + done, step)) {
            send_to_all(remote, WIRE_STOP, NULL, 0); /* here the command would have got SIGPIPE */
            return;
        }
        done += step;
    }
}

static bool pass_on_messages(Remote *remote, const Host *host)
{
    char bytes[WIRE_CHUNK_BYTES];
    const ssize_t length = read(host->link.messages, bytes, sizeof bytes);
    if (length > 0)
        pass_on(remote, remote->messages_fd, bytes, (size_t)length);
    return length > 0;
}

/* Nothing more will come of the run, and the session says why. */
static void mark_cut_off(Profile *profile, RunId id, const char *reason)
{
    profile_lock(profile);
    Run run = *profile_run(profile, id);
    run.state = run.state == RUN_RECORDING ? RUN_DETACHED : run.state;
    profile_put_run(profile, &run);
    profile_set_fact(profile, id, FACT_DAMAGE, reason);
    profile_unlock(profile);
}

/* Takes the failure over, which is NULL if all went well. */
static void end_host(Remote *remote, Host *host, GError *failure)
{
    /* Its last messages travel apart from the frames, but before the link closes. */
    struct pollfd waited[] = {{host->link.messages, POLLIN, 0}, {host->link.from, POLLIN, 0}};
    while (!failure && poll(waited, G_N_ELEMENTS(waited), WIRE_HEARTBEAT_MS) > 0 &&
           pass_on_messages(remote, host)) {
    }
    const RunId run = session_reader_run(host->reader);
    session_reader_finish(g_steal_pointer(&host->reader), failure ? NULL : &failure);
    if (failure && run)
        mark_cut_off(remote->config.profile, run, failure->message);
    if (failure)
        g_propagate_error(remote->error ? NULL : &remote->error, failure);
    ssh_close(&host->link);
}

static void take_frame(Remote *remote, Host *host)
{
    const WireKind kind = wire_receive(host->link.from, remote->frame);
    GError *failure = NULL;
    if (kind == WIRE_SESSION)
        session_reader_feed(host->reader, remote->frame->str, remote->frame->len);
    else if (kind == WIRE_OUTPUT)
        pass_on(remote, remote->output_fd, remote->frame->str, remote->frame->len);
    else if (kind == WIRE_TAKEN)
        remote->input_wanted = true;
    else if (kind != WIRE_HEARTBEAT)
        end_host(remote, host, conclude(remote, host, kind, &failure) ? NULL : failure);
    host->heard_ns = clock_now_ns();
}

/* ssh notices a dead network, but not a hotmiss that hangs behind a live one. */
static void end_if_silent(Remote *remote, Host *host)
{
    if (clock_now_ns() - host->heard_ns < WIRE_SILENCE_MS * NS_PER_MS ||
        poll(&(struct pollfd){host->link.from, POLLIN, 0}, 1, WIRE_HEARTBEAT_MS) != 0)
        return;
    end_host(remote, host,
             g_error_new(HOTMISS_ERROR, ERROR_FAILED,
                         "%s has said nothing for %d seconds; all that arrived is kept", host->link.host,
                         WIRE_SILENCE_MS / 1000));
}

static void send_input(Remote *remote)
{
    char bytes[WIRE_CHUNK_BYTES];
    const ssize_t length = read(remote->input_fd, bytes, sizeof bytes);
    send_to_all(remote, WIRE_INPUT, bytes, (size_t)MAX(length, 0));
    remote->input_wanted = false;
    if (length <= 0)
        remote->input_fd = -1;
}

bool remote_follow(Remote *remote, int stop_fd, int *status, GError **error)
{
    const guint count = POLL_HOSTS + 2 * remote->count;
    g_autofree struct pollfd *waited = g_new(struct pollfd, count);
    waited[POLL_STOP] = (struct pollfd){stop_fd, POLLIN, 0};
    for (guint i = 0; i < remote->count; i++) {
        waited[POLL_HOSTS + 2 * i] = (struct pollfd){remote->hosts[i].link.from, POLLIN, 0};
        waited[POLL_HOSTS + 2 * i + 1] = (struct pollfd){remote->hosts[i].link.messages, POLLIN, 0};
    }
    for (guint running = remote->count; running; keep_links_alive(remote)) {
        waited[POLL_INPUT] = (struct pollfd){remote->input_wanted ? remote->input_fd : -1, POLLIN, 0};
        if (poll(waited, count, WIRE_HEARTBEAT_MS) < 0)
            continue;
        if (waited[POLL_STOP].revents) {
            send_to_all(remote, WIRE_STOP, NULL, 0);
            waited[POLL_STOP].fd = -1;
        }
        if (waited[POLL_INPUT].revents)
            send_input(remote);
        for (guint i = 0; i < remote->count; i++) {
            struct pollfd *frames = &waited[POLL_HOSTS + 2 * i], *messages = frames + 1;
            if (messages->revents && !pass_on_messages(remote, &remote->hosts[i]))
                messages->fd = -1;
            if (frames->revents)
                take_frame(remote, &remote->hosts[i]);
            else if (frames->fd >= 0)
                end_if_silent(remote, &remote->hosts[i]);
            if (frames->fd >= 0 && !remote->hosts[i].reader) {
                frames->fd = messages->fd = -1;
                running--;
            }
        }
    }
    *status = remote->status;
    if (!remote->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&remote->error));
    return false;
}
