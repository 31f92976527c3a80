#include "cli/config.h"

#include <string.h>

#include "query/formula.h"

static bool resolve_any(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const char *name, size_t *input)
{
    *input = 0;
    return true;
}

static bool read_definitions(const char *path, GStrvBuilder *definitions, GError **error)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, error))
        return false;
    const char *mark = "\xef\xbb\xbf"; /* some editors start UTF-8 with it */
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_key_file_load_from_data(file, text + (g_str_has_prefix(text, mark) ? strlen(mark) : 0), (gsize)-1,
                                   0, error))
        return false;
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    for (char **group = groups; *group; group++) {
        if (g_ascii_strcasecmp(*group, "metrics") != 0)
            return error_fail(error, "unknown section [%s]; the only one is [metrics]", *group);
        g_auto(GStrv) names = g_key_file_get_keys(file, *group, NULL, NULL);
        for (char **name = names; *name; name++) {
            g_autofree char *formula = g_key_file_get_value(file, *group, *name, NULL);
            g_autofree Formula *parsed = formula_parse(formula, resolve_any, NULL, error);
            if (!parsed) {
                g_prefix_error(error, "metric %s: ", *name);
                return false;
            }
            g_autofree char *definition = g_strconcat(*name, "?=", formula, NULL);
            g_strv_builder_add(definitions, definition);
        }
    }
    return true;
}

bool config_add_metrics(char ***metrics, GError **error)
{
    g_autofree char *path = g_build_filename(g_get_user_config_dir(), "hotmiss", "config", NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(GStrvBuilder) definitions = g_strv_builder_new();
    g_autoptr(GError) problem = NULL;
    if (!read_definitions(path, definitions, &problem))
        return error_set(error, ERROR_USAGE, "%s: %s", path, problem->message);
    if (*metrics)
        g_strv_builder_addv(definitions, (const char **)*metrics);
    g_strfreev(*metrics);
    *metrics = g_strv_builder_end(definitions);
    return true;
}
