/* Reading /proc. A thread's id serves for its process too. What is gone or closed to us reads as empty. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/types.h>

/* Room for a short file, so that reading one allocates nothing. */
typedef struct {
    char text[8192];
} ProcFile;

/* One of the thread's own files, such as "status". */
const char *proc_read(ProcFile *file, pid_t tid, const char *name);
/* The same for a file of any length; NULL if it cannot be read. `length` may be NULL. */
char *proc_read_all(pid_t tid, const char *name, gsize *length);

/* In the text of a file like "status": what follows the label, such as "Tgid:", that starts a line. */
const char *proc_field(const char *text, const char *label);

/* Fields of "stat", by their numbers in proc(5). */
typedef enum {
    STAT_STATE = 3,
    STAT_PARENT = 4,
    STAT_START_TIME = 22,
    STAT_VIRTUAL_BYTES = 23,
    STAT_STACK_START = 28,
    STAT_CPU = 39,
} StatField;

/* The text from that field on. */
const char *proc_stat_field(const char *stat, StatField field);

/* A GArray of pid_t. A pid of 0 lists all processes instead. */
GArray *proc_threads(pid_t pid);

/* How many threads of the machine are running or ready to. */
unsigned proc_runnable_threads(void);

/* In seconds since 1970, rounded well down; 0 if the process has gone. */
time_t proc_start_time(pid_t pid);

/* How many bytes could be read. */
size_t proc_read_memory(pid_t pid, uint64_t address, void *bytes, size_t size);
