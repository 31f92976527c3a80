#include "cli/wire.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum {
    MOST_FRAME_BYTES = 8 << 20
};

typedef struct {
    uint32_t kind, length;
} Head;

static bool transfer(int fd, char *bytes, size_t length, short direction)
{
    while (length) {
        const ssize_t done = direction == POLLIN ? read(fd, bytes, length) : write(fd, bytes, length);
        if (done == 0 || (done < 0 && errno != EINTR && errno != EAGAIN))
            return false;
        if (done < 0) {
            poll(&(struct pollfd){fd, direction, 0}, 1, -1);
            continue;
        }
        bytes += done;
        length -= (size_t)done;
    }
    return true;
}

bool wire_write(int fd, const void *bytes, size_t length)
{
    return transfer(fd, (char *)bytes, length, POLLOUT);
}

bool wire_send(int fd, WireKind kind, const void *bytes, size_t length)
{
    const Head head = {kind, (uint32_t)length};
    g_autoptr(GString) frame = g_string_new_len((const char *)&head, sizeof head);
    g_string_append_len(frame, bytes, (gssize)length);
    return wire_write(fd, frame->str, frame->len);
}

WireKind wire_receive(int fd, GString *bytes)
{
    Head head;
    if (!transfer(fd, (char *)&head, sizeof head, POLLIN) || head.kind >= WIRE_BROKEN ||
        head.length > MOST_FRAME_BYTES)
        return WIRE_BROKEN;
    g_string_set_size(bytes, head.length);
    return transfer(fd, bytes->str, bytes->len, POLLIN) ? head.kind : WIRE_BROKEN;
}
