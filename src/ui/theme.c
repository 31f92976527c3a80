#include "ui/theme.h"

#include <curses.h>

#define GROUP "theme"
#define SUFFIX ".theme"
#define PLAIN_THEME "monochrome"

enum {
    MOST_INHERITED = 8
};

static const struct {
    const char *name, *text;
} built_in[] = {
#include "themes.inc"
};

#define ROLE_KEY_NAME(constant, key) key,
static const char *const role_keys[ROLE_COUNT] = {THEME_ROLES(ROLE_KEY_NAME)};

static char *user_folder(void)
{
    return g_build_filename(g_get_user_config_dir(), "hotmiss", "themes", NULL);
}

static char *user_path(const char *name)
{
    g_autofree char *folder = user_folder();
    return g_strconcat(folder, "/", name, SUFFIX, NULL);
}

static bool parse_colour(const char *word, int16_t *colour)
{
    static const char *const names[] = {"black", "red",     "green", "yellow",
                                        "blue",  "magenta", "cyan",  "white"};
    const bool bright = g_str_has_prefix(word, "bright-");
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_equal(bright ? word + strlen("bright-") : word, names[i])) {
            *colour = (int16_t)(bright ? i + G_N_ELEMENTS(names) : i);
            return true;
        }
    gint64 number = COLOUR_DEFAULT;
    if (!g_str_equal(word, "default") && !g_ascii_string_to_signed(word, 10, 0, UINT8_MAX, &number, NULL))
        return false;
    *colour = (int16_t)number;
    return true;
}

static bool parse_attribute(const char *word, uint32_t *attributes)
{
    static const struct {
        const char *name;
        uint32_t bit;
    } known[] = {{"bold", A_BOLD},
                 {"dim", A_DIM},
                 {"underline", A_UNDERLINE},
                 {"reverse", A_REVERSE},
                 {"italic", A_ITALIC}};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (g_str_equal(word, known[i].name)) {
            *attributes |= known[i].bit;
            return true;
        }
    return false;
}

static bool parse_style(const char *text, Style *style, GError **error)
{
    *style = (Style){COLOUR_DEFAULT, COLOUR_DEFAULT, 0};
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_auto(GStrv) words = g_strsplit_set(lower, " \t", -1);
    bool after_on = false;
    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        if (after_on && !parse_colour(*word, &style->background))
            return error_fail(error, "'%s' is no colour; use a name such as blue, or 0 to 255", *word);
        if (!after_on && !g_str_equal(*word, "on") && !parse_colour(*word, &style->foreground) &&
            !parse_attribute(*word, &style->attributes))
            return error_fail(error, "'%s' is no colour or attribute; see hotmiss-theme(5)", *word);
        after_on = g_str_equal(*word, "on");
    }
    return !after_on || error_fail(error, "'on' needs a colour after it");
}

/* Takes the first alternative that the terminal can show, and leaves the style alone if there is none. */
static bool parse_alternatives(const char *text, int colours, Style *style, GError **error)
{
    g_auto(GStrv) alternatives = g_strsplit(text, "|", -1);
    for (guint i = g_strv_length(alternatives); i-- > 0;) {
        Style candidate;
        if (!parse_style(alternatives[i], &candidate, error))
            return false;
        if (candidate.foreground < colours && candidate.background < colours)
            *style = candidate;
    }
    return true;
}

static bool apply_key(Theme *theme, GKeyFile *file, const char *key, int colours, GError **error)
{
    if (g_str_equal(key, "inherit"))
        return true;
    g_autofree char *value = g_key_file_get_value(file, GROUP, key, NULL);
    for (Role role = 0; role < ROLE_COUNT; role++)
        if (g_ascii_strcasecmp(key, role_keys[role]) == 0)
            return parse_alternatives(value, colours, &theme->styles[role], error);
    return error_fail(error, "there is no such role; see hotmiss-theme(5)");
}

static char *read_theme(const char *name, const char *path, bool built_in_only, GError **error)
{
    char *text = NULL;
    if (!built_in_only && g_file_test(path, G_FILE_TEST_EXISTS)) {
        g_autoptr(GError) cause = NULL;
        if (!g_file_get_contents(path, &text, NULL, &cause))
            (void)error_fail(error, "%s", cause->message);
        return text;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
        if (g_str_equal(name, built_in[i].name))
            return g_strdup(built_in[i].text);
    g_auto(GStrv) names = theme_names();
    g_autofree char *list = g_strjoinv(", ", names);
    (void)error_fail(error, "there is no theme '%s'; choose from %s, or write %s", name, list, path);
    return NULL;
}

static bool apply_theme(Theme *theme, const char *name, const char *heir, int depth, int colours,
                        GError **error)
{
    g_autofree char *path = user_path(name);
    if (depth > MOST_INHERITED)
        return error_fail(error, "themes inherit from each other in a circle; remove one such line");
    /* A user's theme may build on the built-in one that it hides. */
    g_autofree char *text = read_theme(name, path, g_strcmp0(name, heir) == 0, error);
    if (!text)
        return false;
    g_autofree char *grouped =
        g_strconcat("[" GROUP "]\n", g_str_has_prefix(text, "\ufeff") ? text + strlen("\ufeff") : text, NULL);
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GError) cause = NULL;
    if (!g_key_file_load_from_data(file, grouped, (gsize)-1, G_KEY_FILE_NONE, &cause))
        return error_fail(error, "%s: %s", path, cause->message);
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    if (groups[1])
        return error_fail(error, "%s: [%s]: a theme has no sections; remove that line", path, groups[1]);

    g_autofree char *parent = g_key_file_get_value(file, GROUP, "inherit", NULL);
    if (parent && !apply_theme(theme, g_strstrip(parent), name, depth + 1, colours, &cause))
        return g_str_has_prefix(cause->message, "/")
                   ? error_fail(error, "%s", cause->message)
                   : error_fail(error, "%s: inherit: %s", path, cause->message);
    g_auto(GStrv) keys = g_key_file_get_keys(file, GROUP, NULL, NULL);
    for (char **key = keys; *key; key++)
        if (!apply_key(theme, file, *key, colours, &cause))
            return error_fail(error, "%s: %s: %s", path, *key, cause->message);
    return true;
}

static const char *variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

static const char *default_name(void)
{
    if (variable("HOTMISS_THEME"))
        return variable("HOTMISS_THEME");
    if (variable("NO_COLOR"))
        return PLAIN_THEME;
    g_autofree char *path = user_path("default");
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return "default";
    const char *colours = variable("COLORFGBG");
    return colours && (g_str_has_suffix(colours, ";15") || g_str_has_suffix(colours, ";7")) ? "light"
                                                                                            : "dark";
}

bool theme_load(Theme *theme, const char *name, int colours, GError **error)
{
    for (Role role = 0; role < ROLE_COUNT; role++)
        theme->styles[role] = (Style){COLOUR_DEFAULT, COLOUR_DEFAULT, 0};
    return apply_theme(theme, PLAIN_THEME, PLAIN_THEME, 0, colours, error) &&
           apply_theme(theme, name ? name : default_name(), NULL, 0, colours, error);
}

GStrv theme_names(void)
{
    GPtrArray *names = g_ptr_array_new_null_terminated(0, NULL, true);
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
        g_ptr_array_add(names, g_strdup(built_in[i].name));
    g_autofree char *path = user_folder();
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *file; folder && (file = g_dir_read_name(folder));) {
        if (!g_str_has_suffix(file, SUFFIX))
            continue;
        g_autofree char *name = g_strndup(file, strlen(file) - strlen(SUFFIX));
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
    return (GStrv)g_ptr_array_free(names, false);
}

Role theme_heat(double share)
{
    return share >= 0.4     ? ROLE_HOTTEST
           : share >= 0.15  ? ROLE_HOT
           : share >= 0.04  ? ROLE_WARM
           : share >= 0.001 ? ROLE_TEXT
                            : ROLE_FAINT;
}
