/* `jit early|late|foreign|stale`: runs generated code, and lists it in a perf map before or after doing so,
 * or in a map that is not to be trusted. Prints the map's path. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../support/busy.h"

static const unsigned char count_down[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3}; /* dec rdi; jnz; ret */

static int write_map(const void *code, const char *manner)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    puts(path);
    FILE *map = fopen(path, "wx");
    if (!map || (strcmp(manner, "foreign") == 0 && fchown(fileno(map), 12345, 12345) != 0))
        return 1;
    fprintf(map, "nonsense\n%lx 1000 replaced\n%p %zx JS:count down\r\n", (unsigned long)code, code,
            sizeof count_down);
    fflush(map);
    if (strcmp(manner, "stale") == 0)
        futimens(fileno(map), (struct timespec[]){{1, 0}, {1, 0}});
    return fclose(map);
}

NOINLINE static void run(void (*code)(long))
{
    FOR_MILLISECONDS(150) code(1000000);
}

int main(int argc, char **argv)
{
    void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (argc < 2 || code == MAP_FAILED ||
        mprotect(memcpy(code, count_down, sizeof count_down), 4096, PROT_READ | PROT_EXEC) != 0)
        return 1;
    if (strcmp(argv[1], "late") != 0 && write_map(code, argv[1]) != 0)
        return 1;
    run((void (*)(long))code);
    return strcmp(argv[1], "late") == 0 ? write_map(code, argv[1]) : 0;
}
