/* Until the interface is built. A real definition takes the place of one here. */
#include "ui/ui.h"

__attribute__((weak)) bool ui_check(G_GNUC_UNUSED const UiConfig *config, GError **error)
{
    return error_fail(error, "the interface is not built yet");
}

__attribute__((weak)) bool ui_run(const UiConfig *config, GError **error)
{
    return ui_check(config, error);
}
