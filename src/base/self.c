#include "base/self.h"

#include <glib.h>
#include <sys/auxv.h>
#include <unistd.h>

#define OWN_EXECUTABLE "/proc/self/exe"

bool self_is_bundled(void)
{
    return getauxval(AT_BASE) == 0; /* the kernel mapped no loader, because it ran the loader itself */
}

static const char *path_as_executed(void)
{
    return (const char *)getauxval(AT_EXECFN);
}

char *self_program_path(void)
{
    char *path = self_is_bundled() ? NULL : g_file_read_link(OWN_EXECUTABLE, NULL);
    return path ? path : g_canonicalize_filename(path_as_executed(), NULL);
}

char *self_find_companion(const char *name)
{
    static const char *const places[] = {".", "../lib/hotmiss"};
    g_autofree char *program = self_program_path(), *folder = g_path_get_dirname(program);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *relative = g_build_filename(places[i], name, NULL);
        g_autofree char *path = g_canonicalize_filename(relative, folder);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}

void self_execute(const char *name)
{
    if (self_is_bundled())
        execl(OWN_EXECUTABLE, name, "--library-path", "$ORIGIN", "--argv0", name, path_as_executed(),
              (char *)NULL);
    else
        execl(OWN_EXECUTABLE, name, (char *)NULL);
}
