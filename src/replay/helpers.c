#include "replay/helpers.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "replay/channel.h"

enum {
    /* With the most that the one in use can grow to, all helpers stay under 256 MiB. */
    MOST_IDLE_BYTES = 72 << 20,
    /* Where a helper finds its descriptors. */
    SOCKET_FD = 3,
    MEMORY_FD,
    MAPS_FD,
};
#define PATIENCE_NS (2 * NS_PER_SECOND)

static void end_helper(gpointer untyped)
{
    HelperLink *link = untyped;
    kill(link->pid, SIGKILL);
    waitpid(link->pid, NULL, 0);
    close(link->socket);
    g_free(link);
}

void helpers_end_all(Helpers *helpers)
{
    g_queue_clear_full(&helpers->links, end_helper);
}

static int open_of_thread(pid_t pid, pid_t tid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/%s", pid, tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

G_NORETURN static void become_helper(const Helpers *helpers, int socket, int memory, int maps)
{
    /* The tracer's own two descriptors hold the first two places, and these were opened in this order. */
    prctl(PR_SET_NAME, "hotmiss-helper");
    if (dup2(socket, SOCKET_FD) < 0 || dup2(memory, MEMORY_FD) < 0 || dup2(maps, MAPS_FD) < 0)
        _exit(ERROR_FAILED);
    closefrom(MAPS_FD + 1);
    _exit(helper_serve(SOCKET_FD, MEMORY_FD, MAPS_FD, &helpers->geometry));
}

static HelperLink *start_helper(const Helpers *helpers, pid_t pid, pid_t tid)
{
    int sockets[2] = {-1, -1};
    const int memory = open_of_thread(pid, tid, "mem"),
              maps = memory < 0 ? -1 : open_of_thread(pid, tid, "maps");
    const pid_t helper =
        maps >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 ? fork() : -1;
    if (helper == 0)
        become_helper(helpers, sockets[1], memory, maps);
    const int cause = errno;
    close(memory);
    close(maps);
    close(sockets[1]);
    if (helper < 0) {
        close(sockets[0]);
        errno = cause;
        return NULL;
    }
    return g_memdup2(&(HelperLink){.target = pid, .pid = helper, .socket = sockets[0]}, sizeof(HelperLink));
}

/* Takes out the process's helper, and ends those that are of no more use or take too much room. */
static HelperLink *take_helper(Helpers *helpers, pid_t pid)
{
    HelperLink *found = NULL;
    uint64_t idle_bytes = 0;
    for (guint left = helpers->links.length; left > 0; left--) {
        HelperLink *link = g_queue_pop_head(&helpers->links);
        if (link->target == pid && !link->broken) {
            found = link;
        } else if (link->broken || link->resident_bytes > MOST_IDLE_BYTES - idle_bytes ||
                   (kill(link->target, 0) != 0 && errno == ESRCH)) {
            end_helper(link);
        } else {
            idle_bytes += link->resident_bytes;
            g_queue_push_tail(&helpers->links, link);
        }
    }
    return found;
}

static bool prepare(HelperLink *link)
{
    Readiness readiness;
    if (!helper_send(link, &(HelperRequest){.kind = HELPER_PREPARE}) ||
        !helper_receive_exactly(link, &readiness, sizeof readiness))
        return false;
    link->resident_bytes = readiness.resident_bytes;
    errno = ESRCH;
    return readiness.target_exists;
}

HelperLink *helpers_prepare(Helpers *helpers, pid_t pid, pid_t tid)
{
    HelperLink *link = take_helper(helpers, pid);
    /* After an exec, or the end of the thread that they were opened through, its descriptors read nothing. */
    if (link && !prepare(link))
        end_helper(g_steal_pointer(&link));
    if (!link && (link = start_helper(helpers, pid, tid)) && !prepare(link)) {
        const int cause = link->broken ? ENOSYS : ESRCH;
        end_helper(g_steal_pointer(&link));
        errno = cause;
    }
    if (link)
        g_queue_push_head(&helpers->links, link);
    return link;
}

bool helper_send(HelperLink *link, const HelperRequest *request)
{
    const size_t bytes = request->kind == HELPER_EXPLORE || request->kind == HELPER_EXPLORE_INPUT
                             ? offsetof(HelperRequest, explore) + sizeof request->explore
                         : request->kind >= HELPER_FINISH
                             ? sizeof *request
                             : offsetof(HelperRequest, link) + sizeof request->link;
    link->broken = link->broken || !channel_send(link->socket, request, bytes, NULL, 0);
    return !link->broken;
}

bool helper_send_input(HelperLink *link, const Input *input)
{
    link->broken =
        link->broken || !channel_send(link->socket, input, sizeof *input, input->bytes, input->length);
    return !link->broken;
}

bool helper_receive(HelperLink *link, GByteArray *answer)
{
    link->broken = link->broken || !channel_receive(link->socket, answer, clock_now_ns() + PATIENCE_NS);
    return !link->broken;
}

bool helper_receive_exactly(HelperLink *link, void *answer, size_t bytes)
{
    g_autoptr(GByteArray) message = g_byte_array_new();
    link->broken = !helper_receive(link, message) || message->len != bytes;
    if (!link->broken)
        memcpy(answer, message->data, bytes);
    return !link->broken;
}
