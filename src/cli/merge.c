#include "cli/commands.h"

#include <unistd.h>

#include "cli/load.h"
#include "cli/output_name.h"
#include "cli/progress.h"
#include "session/session.h"

int command_merge(const Options *options, GError **error)
{
    if (!options->output || (g_str_equal(options->output, "-") && isatty(STDOUT_FILENO))) {
        (void)error_set(error, ERROR_USAGE, "merge needs a place for its session; name a file with -o");
        return ERROR_USAGE;
    }
    g_autofree char *path = output_name_expand(options->output, getpid(), error);
    g_autoptr(Profile) profile =
        path ? load_files((const char *const *)options->operands, LOAD_ALL, error) : NULL;
    if (!profile)
        return ERROR_FAILED;
    Progress *progress = progress_new("writing", 0);
    const bool saved = session_save(profile, path, error);
    progress_free(progress);
    return saved ? 0 : ERROR_FAILED;
}
