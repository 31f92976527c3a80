/* Until the catalogue of events is built. */
#include "events/catalog.h"

__attribute__((weak)) GPtrArray *event_list(G_GNUC_UNUSED const char *cpu, G_GNUC_UNUSED const char *pattern,
                                            GError **error)
{
    (void)error_fail(error, "the list of events is not built yet");
    return NULL;
}

__attribute__((weak)) char *event_explain(const char *cpu, const char *name, GError **error)
{
    return (char *)event_list(cpu, name, error);
}
