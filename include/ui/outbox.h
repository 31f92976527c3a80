/* curses writes to a file in memory, from which the bytes go to the terminal as fast as it takes them.
 * So a stalled connection blocks neither signals nor the command's output, and frames can be measured. */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct {
    int fd;
    FILE *frames; /* for curses */
    GString *unsent;
    atomic_bool caught_up; /* nothing is unsent */
    bool gone;             /* the terminal takes nothing any more */
} Outbox;

/* On failure errno says why, and it is still to be deinitialised. */
bool outbox_init(Outbox *outbox, int fd);
void outbox_deinit(Outbox *outbox);

/* Never blocks. Returns how many bytes curses has added since the last call. */
size_t outbox_send(Outbox *outbox);
/* Waits for the terminal to take the rest, but only briefly. */
void outbox_drain(Outbox *outbox);
