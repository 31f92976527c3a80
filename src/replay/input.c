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

static Input *read_ahead(int own, int fd, size_t most)
{
    /* The kernel's own files take no room, and reading some of them uses them up. */
    struct stat status;
    if (fstat(own, &status) != 0 || !S_ISREG(status.st_mode) || status.st_blocks == 0 ||
        (fcntl(own, F_GETFL) & O_ACCMODE) != O_RDONLY)
        return NULL;
    g_autofree Input *input = g_malloc(sizeof *input + most);
    const off_t offset = lseek(own, 0, SEEK_CUR);
    const ssize_t length = pread(own, input->bytes, most, offset);
    *input = (Input){fd, offset + length >= status.st_size, (size_t)length};
    return length >= 0 ? g_steal_pointer(&input) : NULL;
}

Input *input_peek(pid_t pid, int fd, size_t wanted)
{
    const int own = wanted <= MOST_INPUT_BYTES ? borrow_descriptor(pid, fd) : -1;
    if (own < 0)
        return NULL;
    Input *input = read_ahead(own, fd, CLAMP(LEAST_READS * wanted, LEAST_INPUT_BYTES, MOST_INPUT_BYTES));
    close(own);
    return input;
}
