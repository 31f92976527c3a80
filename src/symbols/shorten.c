#include "symbols/name.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define ELLIPSIS "…"

enum {
    DEEPEST_KEPT = 6
};

static size_t cells_of(gunichar character)
{
    return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

static size_t width_of(const char *text)
{
    size_t width = 0;
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        width += cells_of(g_utf8_get_char(at));
    return width;
}

static bool is_word(char character)
{
    return g_ascii_isalnum(character) || character == '_' || character == '$' || (character & 0x80);
}

/* The length of what starts here and holds no bracket, though it may look so: operator<<, ->. */
static size_t atom_length(const char *at)
{
    static const char *const operators[] = {"()", "<=>", "<<=", ">>=", "<<", ">>",
                                            "<=", ">=",  "->",  "<",   ">"};
    if (g_str_has_prefix(at, "operator"))
        for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
            if (g_str_has_prefix(at + strlen("operator"), operators[i]))
                return strlen("operator") + strlen(operators[i]);
    return g_str_has_prefix(at, "->") ? 2 : 1;
}

static int nesting_change(char character)
{
    return (character == '<' || character == '(') - (character == '>' || character == ')');
}

/* Just past the bracket that closes the one at `open`, or the end of the text. */
static const char *group_end(const char *open)
{
    const char *at = open;
    for (int depth = 0; *at && (at == open || depth > 0); at += atom_length(at))
        depth += nesting_change(*at);
    return at;
}

static void drop_noise(GString *name)
{
    static const char *const defaults[] = {", std::allocator<",      ", std::char_traits<",
                                           ", std::default_delete<", ", std::less<",
                                           ", std::equal_to<",       ", std::hash<"};
    g_string_replace(name, "std::__cxx11::", "std::", 0);
    g_string_replace(name, "std::__1::", "std::", 0);
    g_string_replace(name, "(anonymous namespace)::", "", 0);
    g_string_replace(name, "[abi:cxx11]", "", 0);
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        for (const char *at; (at = strstr(name->str, defaults[i]));)
            g_string_erase(name, at - name->str, group_end(strchr(at, '<')) - at);
    g_string_replace(name, " >", ">", 0);
    g_string_replace(name, "basic_string<char>", "string", 0);
}

static void drop_parameters(GString *name)
{
    g_autofree char *old = g_strdup(name->str);
    g_string_truncate(name, 0);
    for (const char *at = old, *end; *at; at = end) {
        end = nesting_change(*at) > 0 ? group_end(at) : at + atom_length(at);
        if (*at != '(' || at == old)
            g_string_append_len(name, at, end - at);
        else if (g_str_has_prefix(end, " const"))
            end += strlen(" const");
    }
}

/* And Java's packages. Outside brackets, the function keeps its class. */
static void drop_namespaces(GString *name)
{
    g_autofree char *old = g_strdup(name->str);
    g_string_truncate(name, 0);
    int depth = 0;
    for (const char *at = old, *end; *at; at = end) {
        for (end = at + atom_length(at); is_word(*at) && is_word(*end);)
            end++;
        depth += nesting_change(*at);
        const char *separator = *end == '.' ? "." : "::",
                   *rest = g_str_has_prefix(end, separator) ? end + strlen(separator) : "";
        if (is_word(*at) && is_word(*rest) && !g_ascii_isdigit(*rest) &&
            (depth > 0 || strstr(rest, separator)) && !strstr(old, "+0x"))
            end = rest;
        else
            g_string_append_len(name, at, end - at);
    }
}

static void fold_deeper_than(GString *name, int deepest)
{
    g_autofree char *old = g_strdup(name->str);
    g_string_truncate(name, 0);
    int depth = 0;
    for (const char *at = old, *end; *at; at = end) {
        const bool folded = *at == '<' && depth >= deepest && at > old;
        end = folded ? group_end(at) : at + atom_length(at);
        if (folded) {
            g_string_append(name, "<" ELLIPSIS ">");
        } else {
            depth += nesting_change(*at);
            g_string_append_len(name, at, end - at);
        }
    }
}

static void cut_end(GString *name, size_t width)
{
    if (width_of(name->str) <= width)
        return;
    const char *at = name->str;
    for (size_t used = 1; (used += cells_of(g_utf8_get_char(at))) <= width;)
        at = g_utf8_next_char(at);
    g_string_truncate(name, (size_t)(at - name->str));
    g_string_append(name, width > 0 ? ELLIPSIS : "");
}

static void cut_middle(GString *name, size_t width)
{
    if (width_of(name->str) <= width)
        return;
    const char *start = name->str + name->len;
    for (size_t used = 0;
         (used += cells_of(g_utf8_get_char(g_utf8_prev_char(start)))) <= width / 2 && width > 2;)
        start = g_utf8_prev_char(start);
    g_autofree char *tail = g_strdup(start);
    cut_end(name, width - width_of(tail));
    g_string_append(name, tail);
}

char *name_shorten(const char *name, size_t width)
{
    static void (*const steps[])(GString *) = {drop_noise, drop_parameters, drop_namespaces};
    GString *shortened = g_string_new(name);
    for (size_t i = 0; i < G_N_ELEMENTS(steps) && width_of(shortened->str) > width; i++)
        steps[i](shortened);
    for (int deepest = DEEPEST_KEPT; deepest >= 0 && width_of(shortened->str) > width; deepest--)
        fold_deeper_than(shortened, deepest);
    cut_middle(shortened, width);
    return g_string_free(shortened, FALSE);
}

/* The word in which `name` first differs from the most similar of the names that look like it. */
static char *telling_word(const char *name, const GPtrArray *alike)
{
    size_t shared = 0;
    for (guint i = 0; i < alike->len; i++) {
        const char *other = alike->pdata[i];
        size_t same = 0;
        while (name[same] && name[same] == other[same])
            same++;
        if (name[same] != other[same])
            shared = MAX(shared, same);
    }
    size_t start = shared, end = shared;
    while (start > 0 && is_word(name[start - 1]))
        start--;
    while (is_word(name[end]) || (end == start && name[end]))
        end++;
    return g_strndup(name + start, end - start);
}

static char *shorten_with_mark(const char *name, const char *mark, size_t width)
{
    g_autoptr(GString) fitted = g_string_new(mark);
    cut_middle(fitted, width / 2);
    const size_t taken = width_of(fitted->str) + 2;
    g_autofree char *head = name_shorten(name, width - MIN(taken, width));
    return taken < width ? g_strconcat(head, "‹", fitted->str, "›", NULL) : name_shorten(name, width);
}

/* The distinct names behind each shortened one. */
static GHashTable *group_alike(const char *const *names, char *const *shortened, size_t count)
{
    GHashTable *groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < count; i++) {
        GPtrArray *alike = g_hash_table_lookup(groups, shortened[i]);
        if (!alike) {
            alike = g_ptr_array_new();
            g_hash_table_insert(groups, g_strdup(shortened[i]), alike);
        }
        if (!g_ptr_array_find_with_equal_func(alike, names[i], g_str_equal, NULL))
            g_ptr_array_add(alike, (gpointer)names[i]);
    }
    return groups;
}

/* Marks look-alikes with a telling word or, failing that, with a number. */
static void tell_apart(const char *const *names, char **shortened, size_t count, size_t width, bool by_number)
{
    g_autoptr(GHashTable) groups = group_alike(names, shortened, count);
    for (size_t i = 0; i < count; i++) {
        const GPtrArray *alike = g_hash_table_lookup(groups, shortened[i]);
        if (alike->len < 2 || strcmp(names[i], shortened[i]) == 0)
            continue;
        g_autofree char *mark = by_number ? g_strdup_printf("%04x", g_str_hash(names[i]) % 0xfff1)
                                          : telling_word(names[i], alike);
        g_free(shortened[i]);
        shortened[i] = shorten_with_mark(names[i], mark, width);
    }
}

char **names_shorten(const char *const *names, size_t count, size_t width)
{
    char **shortened = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++)
        shortened[i] = name_shorten(names[i], width);
    tell_apart(names, shortened, count, width, false);
    tell_apart(names, shortened, count, width, true);
    return shortened;
}
