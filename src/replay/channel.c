#include "replay/channel.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    MOST_MESSAGE_BYTES = 2 << 20
};

bool channel_send(int socket, const void *head, size_t head_bytes, const void *body, size_t body_bytes)
{
    uint64_t length = head_bytes + body_bytes;
    struct iovec parts[] = {{&length, sizeof length}, {(void *)head, head_bytes}, {(void *)body, body_bytes}};
    struct msghdr header = {.msg_iov = parts, .msg_iovlen = G_N_ELEMENTS(parts)};
    while (header.msg_iovlen > 0) {
        const ssize_t result = TEMP_FAILURE_RETRY(sendmsg(socket, &header, MSG_NOSIGNAL));
        if (result < 0)
            return false;
        size_t sent = (size_t)result;
        for (; header.msg_iovlen > 0 && sent >= header.msg_iov->iov_len; header.msg_iovlen--)
            sent -= header.msg_iov++->iov_len;
        if (header.msg_iovlen > 0)
            *header.msg_iov =
                (struct iovec){(char *)header.msg_iov->iov_base + sent, header.msg_iov->iov_len - sent};
    }
    return true;
}

bool channel_wait(int fd, uint64_t deadline_ns)
{
    for (;;) {
        const uint64_t now = clock_now_ns();
        const struct timespec timeout = clock_timespec(deadline_ns > now ? deadline_ns - now : 0);
        const int ready = ppoll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, &timeout, NULL);
        if (ready >= 0 || errno != EINTR)
            return ready > 0;
    }
}

static bool receive_exactly(int socket, void *into, size_t bytes, uint64_t deadline_ns)
{
    while (bytes > 0) {
        const ssize_t got = recv(socket, into, bytes, MSG_DONTWAIT);
        if (got > 0) {
            into = (char *)into + got;
            bytes -= (size_t)got;
        } else if (got == 0 || errno != EAGAIN || !channel_wait(socket, deadline_ns)) {
            return false;
        }
    }
    return true;
}

bool channel_receive(int socket, GByteArray *message, uint64_t deadline_ns)
{
    uint64_t length;
    if (!receive_exactly(socket, &length, sizeof length, deadline_ns) || length > MOST_MESSAGE_BYTES)
        return false;
    g_byte_array_set_size(message, (guint)length);
    return receive_exactly(socket, message->data, length, deadline_ns);
}
