#include "ui/outbox.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    LAST_WRITE_MS = 500
};

bool outbox_init(Outbox *outbox, int fd)
{
    *outbox = (Outbox){.fd = fd, .unsent = g_string_new(NULL)};
    outbox->frames = fdopen(memfd_create("frames", MFD_CLOEXEC), "w+");
    return outbox->frames;
}

void outbox_deinit(Outbox *outbox)
{
    g_clear_pointer(&outbox->frames, fclose);
    g_string_free(outbox->unsent, true);
}

/* curses resets the colour and the character set whenever it resets the style, which is a seventh of a table.
 */
static size_t take_frames(const Outbox *outbox)
{
    const int frames = fileno(outbox->frames);
    const size_t length = (size_t)MAX(lseek(frames, 0, SEEK_CUR), 0);
    if (length == 0)
        return 0;
    g_autoptr(GString) bytes = g_string_set_size(g_string_new(NULL), length);
    g_string_truncate(bytes, (size_t)MAX(pread(frames, bytes->str, length, 0), 0));
    lseek(frames, 0, SEEK_SET);
    g_string_replace(bytes, "\033[39m\033(B\033[m", "\033[m", 0);
    g_string_replace(bytes, "\033(B\033[0", "\033[0", 0);
    g_string_append_len(outbox->unsent, bytes->str, (gssize)bytes->len);
    return bytes->len;
}

size_t outbox_send(Outbox *outbox)
{
    const size_t added = take_frames(outbox);
    while (!outbox->gone && outbox->unsent->len > 0) {
        const ssize_t written = write(outbox->fd, outbox->unsent->str, outbox->unsent->len);
        if (written < 0 && (errno == EAGAIN || errno == EINTR))
            break;
        outbox->gone = written <= 0;
        g_string_erase(outbox->unsent, 0, MAX(written, 0));
    }
    if (outbox->gone)
        g_string_truncate(outbox->unsent, 0);
    outbox->caught_up = outbox->unsent->len == 0;
    return added;
}

void outbox_drain(Outbox *outbox)
{
    fflush(outbox->frames);
    const uint64_t deadline = clock_now_ns() + LAST_WRITE_MS * NS_PER_MS;
    for (outbox_send(outbox); !outbox->caught_up && clock_now_ns() < deadline; outbox_send(outbox))
        poll(&(struct pollfd){.fd = outbox->fd, .events = POLLOUT}, 1, LAST_WRITE_MS / 10);
}
