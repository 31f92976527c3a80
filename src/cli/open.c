#include "cli/commands.h"
#include "cli/load.h"
#include "cli/progress.h"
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
    g_autoptr(Progress) progress = progress_new("adding up", 0);
    config.ready = progress_hide;
    config.ready_data = progress;
    return ui_run(&config, error) ? 0 : ERROR_FAILED;
}
