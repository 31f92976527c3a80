/* Commands that are not built yet. A real definition takes the place of one here. */
#include "cli/commands.h"

#define UNBUILT(name)                                                                              \
    __attribute__((weak)) int command_##name(G_GNUC_UNUSED const Options *options, GError **error) \
    {                                                                                              \
        return error_fail(error, "%s is not built yet", #name);                                    \
    }

UNBUILT(open)
UNBUILT(pick)
UNBUILT(stat)
UNBUILT(report)
UNBUILT(diff)
UNBUILT(export)
UNBUILT(merge)
UNBUILT(events)
UNBUILT(explain)
UNBUILT(doctor)
