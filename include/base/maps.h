/* Lines of /proc/PID/maps. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    uint64_t start, end, file_offset, inode;
    dev_t device;
    bool readable, writable, executable, shared;
    const char *path; /* inside the line; may be empty */
} MapsLine;

/* Cuts the line off at its newline. Returns the next line, or NULL if this is none. */
char *maps_parse_line(char *line, MapsLine *parsed);
