/* The far end of --ssh. Standard input and output are the link, so the command gets pipes in their place. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/commands.h"
#include "cli/job.h"
#include "cli/saver.h"
#include "cli/wire.h"

enum {
    /* What cannot be thinned, such as the last piece, comes on top, and all is to stay under 50 KB/s. */
    SESSION_BYTES_PER_SECOND = 40000
};

typedef struct {
    Thinning *thinning; /* NULL if the user has chosen how often to sample */
    int from, to;       /* the link */
    GMutex sending;
    int input, output, session; /* this end of each pipe */
    GString *pending_input;
} Server;

static void send_frame(Server *server, WireKind kind, const void *bytes, size_t length)
{
    g_mutex_lock(&server->sending);
    wire_send(server->to, kind, bytes, length);
    g_mutex_unlock(&server->sending);
}

static ssize_t forward(Server *server, int fd, WireKind kind)
{
    char bytes[WIRE_CHUNK_BYTES];
    const ssize_t length = read(fd, bytes, sizeof bytes);
    if (length > 0)
        send_frame(server, kind, bytes, (size_t)length);
    if (length > 0 && kind == WIRE_SESSION && server->thinning)
        thinning_note_sent(server->thinning, (size_t)length, clock_now_ns());
    return length;
}

/* Until the session ends. What the command left in its pipe goes too, but not what its orphans add. */
static gpointer send_streams(gpointer data)
{
    Server *server = data;
    struct pollfd waited[] = {{server->session, POLLIN, 0}, {server->output, POLLIN, 0}};
    for (int ready; (ready = poll(waited, G_N_ELEMENTS(waited), WIRE_HEARTBEAT_MS)) >= 0 || errno == EINTR;) {
        if (ready <= 0) {
            send_frame(server, WIRE_HEARTBEAT, NULL, 0);
            continue;
        }
        if (waited[1].revents)
            forward(server, server->output, WIRE_OUTPUT);
        if (waited[0].revents && forward(server, server->session, WIRE_SESSION) <= 0)
            break;
    }
    int left = 0;
    ioctl(server->output, FIONREAD, &left);
    while (left > 0)
        left -= (int)MAX(forward(server, server->output, WIRE_OUTPUT), 1);
    return NULL;
}

/* Returns the other end of the pipe that takes the stream's place, or -1. */
static int replace_stream(int stream)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    dup2(ends[stream], stream);
    close(ends[stream]);
    fcntl(ends[!stream], F_SETFL, O_NONBLOCK);
    return ends[!stream];
}

static void take_streams(Server *server, bool has_input)
{
    server->output = replace_stream(STDOUT_FILENO);
    if (has_input) {
        server->input = replace_stream(STDIN_FILENO);
        return;
    }
    const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    close(nothing);
}

static void feed_command(Server *server)
{
    GString *pending = server->pending_input;
    const ssize_t length = write(server->input, pending->str, pending->len);
    if (length > 0 && !g_string_erase(pending, 0, length)->len)
        send_frame(server, WIRE_TAKEN, NULL, 0);
}

/* Until the job is done, which it is told to be when the link asks, ends or falls silent.
 * False if the link is dead. */
static bool obey(Server *server, Job *job)
{
    g_autoptr(GString) frame = g_string_new(NULL);
    struct pollfd waited[] = {{job_done_fd(job), POLLIN, 0}, {server->from, POLLIN, 0}, {-1, POLLOUT, 0}};
    bool alive = true;
    for (int ready;
         (ready = poll(waited, G_N_ELEMENTS(waited), WIRE_SILENCE_MS)) < 0 || !waited[0].revents;) {
        const WireKind kind = !ready              ? WIRE_BROKEN
                              : waited[1].revents ? wire_receive(server->from, frame)
                                                  : WIRE_HEARTBEAT;
        if (kind == WIRE_INPUT && frame->len) {
            g_string_append_len(server->pending_input, frame->str, (gssize)frame->len);
        } else if (kind == WIRE_INPUT) {
            close(server->input);
            server->input = -1;
        } else if (kind != WIRE_HEARTBEAT) {
            job_stop(job);
            alive = kind == WIRE_STOP;
            waited[1].fd = alive ? server->from : -1;
        }
        if (waited[2].revents)
            feed_command(server);
        waited[2].fd = server->pending_input->len ? server->input : -1;
    }
    return alive;
}

static bool record(Server *server, const Options *options, Purpose purpose, int *status, GError **error)
{
    int ends[2];
    if (server->output < 0 || pipe2(ends, O_CLOEXEC) != 0)
        return error_fail(error, "cannot make a pipe: %s; raise ulimit -n", g_strerror(errno));
    server->session = ends[0];
    g_autoptr(Profile) profile = profile_new();
    if (purpose == PURPOSE_RECORD && !options->record.frequency && !options->record.sample_after)
        server->thinning = thinning_new(SESSION_BYTES_PER_SECOND, clock_now_ns());
    g_autoptr(Job) job = job_prepare(&(JobConfig){options, purpose, profile, {0}, server->thinning}, error);
    if (!job || !job_begin(job, error))
        return false;
    send_frame(server, WIRE_BEGUN, job_target(job), strlen(job_target(job)));
    GThread *sender = g_thread_new("sender", send_streams, server);
    Saver *saver = saver_start(profile, ends[1], "the link");
    const bool alive = obey(server, job);
    const bool recorded = job_finish(job, status, error);
    if (!alive) /* the sender may be stuck in a write that nobody will read */
        _exit(ERROR_FAILED);
    saver_finish(saver, NULL);
    g_thread_join(sender);
    return recorded;
}

static bool answer_request(Server *server, const GString *request, int *status, GError **error)
{
    WireBegin begin;
    memcpy(&begin, request->str, sizeof begin);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "record");
    for (const char *word = request->str + sizeof begin; word < request->str + request->len;
         word += strlen(word) + 1)
        g_strv_builder_add(builder, word);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_auto(Options) options;
    OptionRequest wanted;
    take_streams(server, begin.has_input);
    return options_parse(&options, &wanted, &(OptionRules){"hotmiss record", TAKES_TARGET, true}, words,
                         error) &&
           record(server, &options, begin.totals_only ? PURPOSE_COUNT : PURPOSE_RECORD, status, error);
}

int command_serve(G_GNUC_UNUSED const Options *options, GError **error)
{
    g_autoptr(GString) request = g_string_new(NULL), pending_input = g_string_new(NULL);
    if (isatty(STDIN_FILENO))
        return error_set(error, ERROR_USAGE,
                         "serve is what --ssh starts on the other host; use that instead");
    if (wire_receive(STDIN_FILENO, request) != WIRE_BEGIN || request->len < sizeof(WireBegin))
        return ERROR_FAILED;
    signal(SIGPIPE, SIG_IGN);
    Server server = {.from = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0),
                     .to = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0),
                     .input = -1,
                     .pending_input = pending_input};
    g_autoptr(GError) failure = NULL;
    int status = 0;
    if (!answer_request(&server, request, &status, &failure))
        status = failure->domain == HOTMISS_ERROR ? failure->code : ERROR_FAILED;
    g_clear_pointer(&server.thinning, thinning_free);
    g_autoptr(GString) verdict =
        g_string_prepend_c(g_string_new(failure ? failure->message : ""), (char)status);
    send_frame(&server, WIRE_DONE, verdict->str, verdict->len);
    return 0;
}
