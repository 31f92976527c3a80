/* What hotmiss and its copy on another host say to each other through ssh's standard input and output.
 * A frame is a kind, a length and so many bytes. Only equal versions talk, so the format may change. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    /* To the other host. */
    WIRE_BEGIN, /* a WireBegin, then the words of a command line, each with its NUL */
    WIRE_INPUT, /* for the command; an empty one ends its input. The next waits for WIRE_TAKEN */
    WIRE_STOP,
    WIRE_HEARTBEAT, /* and from it */
    /* From it. */
    WIRE_BEGUN, /* the target's description */
    WIRE_TAKEN,
    WIRE_SESSION,
    WIRE_OUTPUT, /* the command's standard output */
    WIRE_DONE,   /* a byte with the exit status, then the error's message if there was one */
    WIRE_BROKEN, /* never sent: the stream ended, or holds no frame */
} WireKind;

typedef struct {
    uint8_t totals_only;
    uint8_t has_input;
} WireBegin;

enum {
    WIRE_CHUNK_BYTES = 32 << 10,
    WIRE_HEARTBEAT_MS = 2000,
    WIRE_SILENCE_MS = 30000, /* after which either end takes the link for dead */
};

/* Writes all of it, waiting as long as that takes. */
bool wire_write(int fd, const void *bytes, size_t length);

bool wire_send(int fd, WireKind kind, const void *bytes, size_t length);
/* Waits for a whole frame. A NUL follows its bytes. */
WireKind wire_receive(int fd, GString *bytes);
