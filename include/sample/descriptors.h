/* A sampler's open events and their rings: every channel, for every thread, on every CPU. */
#pragma once

#include "sample/channel.h"
#include "sample/ring.h"

typedef struct {
    int fd;
    guint channel;
    guint cpu; /* a position in `cpus` and `rings` */
} Descriptor;

typedef struct {
    GArray *channels; /* of Channel */
    GArray *cpus;     /* of int */
    Ring *rings;
    int *ring_fds;
    size_t ring_bytes; /* wanted, until the rings are mapped */
    GArray *open;      /* of Descriptor */
    GHashTable *channel_by_id;
} Descriptors;

/* Takes the channels over. */
void descriptors_init(Descriptors *set, GArray *channels, const GArray *cpus, size_t ring_bytes);
void descriptors_deinit(Descriptors *set);

/* Opens all channels for a thread, or with -1 for whole CPUs. Returns 0, or errno with the error set and
 * nothing of this thread left open. */
int descriptors_add_thread(Descriptors *set, pid_t tid, GError **error);

/* The channel that a record's id belongs to, or NULL. */
const Channel *descriptors_channel(const Descriptors *set, uint64_t id);
