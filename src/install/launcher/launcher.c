/* A bundle's bin/hotmiss, linked statically: starts the program through the bundle's own loader.
 * A shell script would do, but a shell changes the environment that the profiled command inherits. */
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    ADDED_ARGUMENTS = 3,
    FAILED = 125,
};

int main(int argc, char **argv)
{
    static char self[PATH_MAX], loader[2 * PATH_MAX], program[2 * PATH_MAX];
    char **arguments = calloc((size_t)argc + ADDED_ARGUMENTS + 2, sizeof *arguments);
    if (arguments && realpath("/proc/self/exe", self)) {
        const char *folder = dirname(self);
        snprintf(loader, sizeof loader, "%s/../lib/hotmiss/hotmiss", folder);
        snprintf(program, sizeof program, "%s/../lib/hotmiss/program", folder);
        memcpy(arguments + ADDED_ARGUMENTS, argv, (size_t)argc * sizeof *argv);
        memcpy(arguments, (const char *[]){loader, "--library-path", "$ORIGIN", program},
               (ADDED_ARGUMENTS + 1) * sizeof *argv);
        execv(loader, arguments);
    }
    perror("hotmiss: cannot start from its bundle, which must stay whole");
    free(arguments);
    return FAILED;
}
