#include "cli/commands.h"
#include "cli/load.h"
#include "cli/viewing.h"
#include "session/session.h"
#include "ui/ui.h"

int command_open(const Options *options, GError **error)
{
    if (!ui_available())
        return command_report(options, error);
    g_autoptr(Profile) profile = load_files((const char *const *)options->operands, LOAD_ALL, error);
    if (!profile)
        return ERROR_FAILED;
    UiConfig config = viewing_config(&options->table, profile, options->operands[0]);
    config.save = session_save;
    return ui_run(&config, error) ? 0 : ERROR_FAILED;
}
