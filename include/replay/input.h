/* What a thread is about to read from an ordinary file, so that its replay can go on past the reads. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    MOST_INPUT_BYTES = 1 << 20
};

typedef struct {
    int fd; /* the target's */
    bool ends_file;
    size_t length;
    uint8_t bytes[];
} Input;

/* For a thread that is stopped before a read of `wanted` bytes. The file's offset stays as it is.
 * NULL for any other kind of file, or without the right. The caller frees it. */
Input *input_peek(pid_t pid, int fd, size_t wanted);
