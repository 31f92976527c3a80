/* Opening files as a profiled process sees them, and with its rights. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum {
    RIGHTS_MOST_GROUPS = 64
};

/* Who a process is. */
typedef struct {
    pid_t pid;       /* 0: none, so paths are hotmiss's own */
    pid_t inner_pid; /* in its own namespace */
    uid_t uid;
    gid_t gid;
    unsigned group_count;
    gid_t groups[RIGHTS_MOST_GROUPS];
} Rights;

Rights rights_own(void);
/* Those of a process that cannot be looked at are nobody's, and then the result is false. */
bool rights_of_process(pid_t pid, Rights *rights);

/* A descriptor for reading, or -1. Devices and pipes are never opened. */
int open_regular(const char *path);
/* The same below the process's root directory, or below hotmiss's own if the process has gone. */
int open_as(const Rights *rights, const char *path);
