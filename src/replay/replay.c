/* hotmiss's side of replay: it briefs the tracer, and passes its reports on. */
#include "replay/replay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/self.h"
#include "collect/window.h"
#include "profile/modelled.h"
#include "replay/channel.h"
#include "replay/tracer.h"

enum {
    BRIEF_COMMAND_MS = 6
};

struct Replay {
    Briefing *briefing;
    int briefing_fd, socket, tracer_socket;
    pid_t tracer; /* if it is our child to reap */
    RecordSink sink;
    GThread *listener;
};

Replay *replay_new(const ReplayConfig *config, GError **error)
{
    Replay *replay = g_new(Replay, 1);
    int sockets[2] = {-1, -1};
    *replay = (Replay){.briefing = MAP_FAILED, .briefing_fd = memfd_create("hotmiss-briefing", MFD_CLOEXEC)};
    if (replay->briefing_fd >= 0 && ftruncate(replay->briefing_fd, sizeof(Briefing)) == 0 &&
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0)
        replay->briefing =
            mmap(NULL, sizeof(Briefing), PROT_READ | PROT_WRITE, MAP_SHARED, replay->briefing_fd, 0);
    replay->socket = sockets[0];
    replay->tracer_socket = sockets[1];
    if (replay->briefing == MAP_FAILED) {
        g_set_error(error, HOTMISS_ERROR, ERROR_FAILED,
                    "cannot set up replay: %s; --engine timer does without it", g_strerror(errno));
        replay_free(replay);
        return NULL;
    }
    replay->briefing->config = *config;
    return replay;
}

void replay_add_events(Profile *profile, RunId run)
{
    modelled_events_add(profile, run);
}

void replay_become_tracer(void *replay)
{
    const Replay *parent = replay;
    setsid();
    /* By way of higher numbers, since either may sit where the other belongs. */
    const int socket = fcntl(parent->tracer_socket, F_DUPFD, TRACER_BRIEFING_FD + 1);
    const int briefing = fcntl(parent->briefing_fd, F_DUPFD, TRACER_BRIEFING_FD + 1);
    const int null = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    dup2(socket, TRACER_SOCKET_FD);
    dup2(briefing, TRACER_BRIEFING_FD);
    closefrom(TRACER_BRIEFING_FD + 1);
    /* A command that is over before the first samples are read need not wait for the tracer to load. */
    if (!parent->briefing->config.time_event &&
        poll(&(struct pollfd){TRACER_SOCKET_FD, POLLIN, 0}, 1, BRIEF_COMMAND_MS) > 0)
        _exit(0);
    self_execute(TRACER_NAME);
    _exit(ERROR_FAILED);
}

void replay_run_if_subprocess(int argc, char **argv)
{
    if (argc == 1 && strcmp(argv[0], TRACER_NAME) == 0)
        _exit(tracer_run());
}

static void deliver(const Replay *replay, const Report *report, const uint8_t *body, size_t body_bytes)
{
    Record record = {.kind = (RecordKind)report->kind,
                     .time_ns = report->time_ns,
                     .pid = report->thread.pid,
                     .tid = report->thread.tid};
    if (record.kind == RECORD_WINDOW) {
        if (!window_record_valid(body, body_bytes))
            return;
        record.window = (const WindowRecord *)body;
    } else if (record.kind == RECORD_SAMPLE) {
        record.sample = (SampleRecord){
            .event = replay->briefing->config.time_event,
            .period = report->period,
            .ip = report->registers.value[REGISTER_IP],
            .in_kernel = report->in_kernel,
            .user = {true, report->registers, body, body_bytes},
        };
    }
    replay->sink.add(replay->sink.receiver, &record);
}

static gpointer listen_to_tracer(gpointer untyped)
{
    const Replay *replay = untyped;
    g_autoptr(GByteArray) message = g_byte_array_new();
    while (channel_receive(replay->socket, message, CHANNEL_NO_DEADLINE) && message->len >= sizeof(Report))
        deliver(replay, (const Report *)message->data, message->data + sizeof(Report),
                message->len - sizeof(Report));
    return NULL;
}

bool replay_start(Replay *replay, RecordSink sink, GError **error)
{
    if (!replay->briefing->config.launched) {
        replay->tracer = fork();
        if (replay->tracer == 0)
            replay_become_tracer(replay);
        if (replay->tracer < 0)
            return error_fail(error, "cannot start replay: %s; --engine timer does without it",
                              g_strerror(errno));
    }
    close(replay->tracer_socket);
    replay->tracer_socket = -1;
    replay->sink = sink;
    replay->listener = g_thread_try_new("replay", listen_to_tracer, replay, error);
    return replay->listener != NULL;
}

static bool is_followed(const Briefing *briefing, pid_t pid)
{
    for (uint32_t i = 0; i < MIN(briefing->followed_count, MOST_FOLLOWED); i++)
        if (briefing->followed[i] == pid)
            return true;
    return false;
}

void replay_follow(Replay *replay, pid_t pid)
{
    if (!is_followed(replay->briefing, pid))
        replay->briefing->followed[replay->briefing->followed_count++ % MOST_FOLLOWED] = pid;
}

void replay_observe(Replay *replay, const Record *record)
{
    Briefing *briefing = replay->briefing;
    if (record->kind == RECORD_SAMPLE &&
        (!briefing->config.picked_only || is_followed(briefing, record->pid)))
        briefing_sight(briefing,
                       &(Sighting){{record->pid, record->tid},
                                   record->time_ns,
                                   record->sample.period,
                                   record->sample.user.registers},
                       record->sample.in_kernel);
}

void replay_free(Replay *replay)
{
    if (!replay)
        return;
    shutdown(replay->socket, SHUT_WR);
    if (replay->listener)
        g_thread_join(replay->listener);
    if (replay->tracer > 0)
        TEMP_FAILURE_RETRY(waitpid(replay->tracer, NULL, 0));
    if (replay->briefing != MAP_FAILED)
        munmap(replay->briefing, sizeof(Briefing));
    close(replay->briefing_fd);
    close(replay->socket);
    close(replay->tracer_socket);
    g_free(replay);
}
