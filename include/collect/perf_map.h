/* /tmp/perf-PID.map, in which a runtime lists the code that it generates: START SIZE NAME on each line. */
#pragma once

#include <stdio.h>

#include "collect/code_piece.h"
#include "collect/process_files.h"

/* NULL if there is none. `distrust` then says why, if one is there that is not to be believed. */
FILE *perf_map_open(const Rights *rights, pid_t pid, time_t started, const char **distrust);

/* Adds the lines that have been completed since the last call. */
void perf_map_read(FILE *map, GTree *pieces);
