#include "cli/output_name.h"

#include <unistd.h>

static const char *rank(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_getenv(names[i]))
            return g_getenv(names[i]);
    return "0";
}

char *output_name_expand(const char *pattern, pid_t pid, GError **error)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (const char *at = pattern; *at; at++) {
        if (*at != '%' || *++at == '%') {
            g_string_append_c(name, *at);
        } else if (*at == 'h' || *at == 'r') {
            g_string_append(name, *at == 'h' ? g_get_host_name() : rank());
        } else if (*at == 'p') {
            g_string_append_printf(name, "%d", pid ? pid : getpid());
        } else {
            (void)error_set(
                error, ERROR_USAGE,
                "cannot expand -o '%s'; write %%h for the host, %%p for the pid, %%r for the rank "
                "or %%%% for a percent sign",
                pattern);
            return NULL;
        }
    }
    return g_string_free(g_steal_pointer(&name), FALSE);
}
