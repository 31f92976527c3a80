/* The client library is loaded on demand, since it brings thirty others that would slow every start. */
#include "symbols/debuginfod.h"

#include <dlfcn.h>

#include <stdlib.h>

typedef struct debuginfod_client debuginfod_client;
debuginfod_client *debuginfod_begin(void);
void debuginfod_set_progressfn(debuginfod_client *client, int (*progress)(debuginfod_client *, long, long));
int debuginfod_find_debuginfo(debuginfod_client *client, const unsigned char *id, int id_length, char **path);
void debuginfod_end(debuginfod_client *client);

#define CALL(function, ...) ((__typeof__(&(function)))dlsym(library, #function))(__VA_ARGS__)

static _Thread_local const atomic_bool *fetch_cancelled;

bool debuginfod_configured(void)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    return servers && *servers;
}

static int should_stop(__attribute__((unused)) debuginfod_client *client, __attribute__((unused)) long done,
                       __attribute__((unused)) long total)
{
    return *fetch_cancelled;
}

int debuginfod_fetch(const char *build_id, const atomic_bool *cancelled)
{
    void *library = *cancelled ? NULL : dlopen("libdebuginfod.so.1", RTLD_NOW);
    debuginfod_client *client = library ? CALL(debuginfod_begin, ) : NULL;
    if (!client)
        return -1;
    fetch_cancelled = cancelled;
    CALL(debuginfod_set_progressfn, client, should_stop);
    const int descriptor = CALL(debuginfod_find_debuginfo, client, (const unsigned char *)build_id, 0, NULL);
    CALL(debuginfod_end, client);
    return descriptor < 0 ? -1 : descriptor;
}
