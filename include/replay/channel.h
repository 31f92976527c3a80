/* Messages over a stream socket, between hotmiss, the tracer and a helper. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define CHANNEL_NO_DEADLINE UINT64_MAX

/* The message is its head followed by its body, which may be empty. */
bool channel_send(int socket, const void *head, size_t head_bytes, const void *body, size_t body_bytes);

/* False at the deadline, at the end of the stream, and for a message larger than any that is sent. */
bool channel_receive(int socket, GByteArray *message, uint64_t deadline_ns);

/* Whether the descriptor became readable before the deadline. */
bool channel_wait(int fd, uint64_t deadline_ns);
