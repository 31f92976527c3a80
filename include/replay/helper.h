/* The helper: the confined process that runs the target's instructions. These are the requests that the
 * tracer sends it, in the order of a window. Its answers are not to be trusted. */
#pragma once

#include <sys/types.h>

#include "cache/geometry.h"
#include "replay/match.h"

typedef enum {
    /* Before the stop. Answered by a Readiness. */
    HELPER_PREPARE,
    /* While the thread is stopped: run ahead of it and copy what that touches. Answered by an Exploration. */
    HELPER_EXPLORE,
    /* The stretch ends at a read. Explore it again, with the Input that follows as a message of its own. */
    HELPER_EXPLORE_INPUT,
    /* The stretch was short and ends at a system call, which the thread now makes. Count it as a link of a
     * chain. Not answered; another HELPER_EXPLORE may follow. */
    HELPER_LINK,
    /* The thread runs again. Count the last stretch between two snapshots. Answered by a Stretch and,
     * if that is confirmed, a WindowRecord. */
    HELPER_FINISH,
    /* Or: count the links, which took this long. Answered by a WindowRecord. */
    HELPER_FINISH_CHAIN,
} HelperRequestKind;

typedef struct {
    HelperRequestKind kind;
    union {
        struct {
            uint64_t deadline_ns;
            pid_t tid;
            bool guesses_calls;
            ThreadState state;
        } explore;
        struct {
            bool only_warms; /* and so do the links before it */
        } link;
        struct {
            uint64_t chain_ns;
            bool brief;          /* the pause */
            uint32_t most_picks; /* of each kind */
            uint32_t snapshot_count;
            Snapshot snapshots[MOST_SNAPSHOTS];
        } finish;
    };
} HelperRequest;

typedef struct {
    uint64_t target_exists;
    uint64_t resident_bytes; /* the helper's own */
} Readiness;

typedef struct {
    uint64_t end; /* RunEnd */
    uint64_t words, pages, running_ns, guessed_calls, unrepeatable;
    uint64_t can_link;   /* its trace has been kept */
    Registers registers; /* at a system call */
} Exploration;

/* Confines this process, and serves requests until the socket closes. The descriptors are those of the
 * target's /proc/PID/mem and maps. Returns the exit status. */
int helper_serve(int socket, int memory_fd, int maps_fd, const CacheGeometry *geometry);
