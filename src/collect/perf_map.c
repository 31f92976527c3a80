#include "collect/perf_map.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    LONGEST_LINE = 4096,
    MOST_PIECES = 1 << 21,
    START_TIME_FIELD = 20, /* in /proc/PID/stat, after the name */
};

/* In seconds since 1970, rounded well down; 0 if unknown. */
static time_t start_of(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid), *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL) || !strrchr(text, ')'))
        return 0;
    g_auto(GStrv) fields = g_strsplit(strrchr(text, ')'), " ", -1);
    if (g_strv_length(fields) <= START_TIME_FIELD)
        return 0;
    const uint64_t boot_ns = clock_read_ns(CLOCK_REALTIME) - clock_read_ns(CLOCK_BOOTTIME);
    return (time_t)(boot_ns / NS_PER_SECOND) +
           strtoll(fields[START_TIME_FIELD], NULL, 10) / sysconf(_SC_CLK_TCK) - 1;
}

FILE *perf_map_open(const Rights *rights, pid_t pid, const char **distrust)
{
    g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", rights->pid ? rights->inner_pid : pid);
    const int descriptor = open_as(rights, path);
    struct stat status;
    *distrust = NULL;
    if (descriptor < 0)
        return NULL;
    if (fstat(descriptor, &status) != 0 || (status.st_uid != rights->uid && status.st_uid != 0))
        *distrust = "its perf map file belongs to another user";
    else if (status.st_mtime < start_of(rights->pid))
        *distrust = "its perf map file is older than the process";
    else
        return fdopen(descriptor, "r");
    close(descriptor);
    return NULL;
}

void perf_map_read(FILE *map, GTree *pieces)
{
    char line[LONGEST_LINE];
    clearerr(map);
    for (long start = ftell(map); g_tree_nnodes(pieces) < MOST_PIECES && fgets(line, sizeof line, map);
         start = ftell(map)) {
        for (int next = strchr(line, '\n') ? '\n' : 0; next != '\n';) {
            next = getc(map);
            if (next == EOF) {
                fseek(map, start, SEEK_SET);
                return;
            }
        }
        char *at;
        CodePiece piece = {.start = strtoull(line, &at, 16)};
        piece.end = piece.start + strtoull(at, &at, 16);
        if (piece.end > piece.start && *g_strstrip(at)) {
            piece.name = g_strdup(at);
            code_pieces_add(pieces, &piece);
        }
    }
}
