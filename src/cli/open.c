#include "cli/commands.h"
#include "cli/load.h"
#include "session/session.h"
#include "ui/ui.h"

int command_open(const Options *options, GError **error)
{
    if (!ui_available())
        return command_report(options, error);
    g_autoptr(Profile) profile = load_files((const char *const *)options->operands, error);
    if (!profile)
        return ERROR_FAILED;
    const TableOptions *table = &options->table;
    const UiConfig config = {.profile = profile,
                             .name = options->operands[0],
                             .by = table->by,
                             .sort = table->sort,
                             .columns = table->columns,
                             .filter = table->filter,
                             .source_path = table->source_path,
                             .metrics = (const char *const *)table->metrics,
                             .save = session_save};
    return ui_run(&config, error) ? 0 : ERROR_FAILED;
}
