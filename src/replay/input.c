#include "replay/input.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LEAST_INPUT_BYTES = 192 << 10,
    LEAST_READS = 2,
};

/* Opening the file anew would break a lease on it. */
static int borrow_descriptor(pid_t pid, int fd)
{
    const int process = (int)syscall(SYS_pidfd_open, pid, 0);
    const int own = (int)syscall(SYS_pidfd_getfd, process, fd, 0);
    close(process);
    return own;
}

static Input *read_ahead(int own, int fd, size_t most, off_t file_bytes)
{
    if ((fcntl(own, F_GETFL) & O_ACCMODE) != O_RDONLY)
        return NULL;
    g_autofree Input *input = g_malloc(sizeof *input + most);
    const off_t offset = lseek(own, 0, SEEK_CUR);
    const ssize_t length = pread(own, input->bytes, most, offset);
    *input = (Input){fd, offset + length >= file_bytes, (size_t)length};
    return length >= 0 ? g_steal_pointer(&input) : NULL;
}

Input *input_peek(pid_t pid, int fd, size_t wanted)
{
    /* A socket or a device notices even the borrowing. The kernel's own files take no room, and reading some
     * of them uses them up. */
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", pid, fd);
    struct stat status;
    if (wanted > MOST_INPUT_BYTES || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_blocks == 0)
        return NULL;
    const int own = borrow_descriptor(pid, fd);
    if (own < 0)
        return NULL;
    Input *input =
        read_ahead(own, fd, CLAMP(LEAST_READS * wanted, LEAST_INPUT_BYTES, MOST_INPUT_BYTES), status.st_size);
    close(own);
    return input;
}
