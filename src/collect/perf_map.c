#include "collect/perf_map.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LONGEST_LINE = 4096,
    MOST_PIECES = 1 << 21,
};

FILE *perf_map_open(const Rights *rights, pid_t pid, time_t started, const char **distrust)
{
    g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", rights->pid ? rights->inner_pid : pid);
    const int descriptor = open_as(rights, path);
    struct stat status;
    *distrust = NULL;
    if (descriptor < 0)
        return NULL;
    if (fstat(descriptor, &status) != 0 || (status.st_uid != rights->uid && status.st_uid != 0))
        *distrust = "its perf map file belongs to another user";
    else if (status.st_mtime < started)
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
