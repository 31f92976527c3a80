#include "ui/action.h"

#include <curses.h>

#define ACTION_INFO(constant, section, keys, word, help) [constant] = {section, keys, word, help},
const ActionInfo actions[ACTION_COUNT] = {ACTIONS(ACTION_INFO)};

static const struct {
    InputKind kind;
    int code;
    const char *name, *symbol;
} named_keys[] = {
    {INPUT_KEY, KEY_UP, "Up", "↑"},
    {INPUT_KEY, KEY_DOWN, "Down", "↓"},
    {INPUT_KEY, KEY_LEFT, "Left", "←"},
    {INPUT_KEY, KEY_RIGHT, "Right", "→"},
    {INPUT_KEY, KEY_PPAGE, "PgUp", NULL},
    {INPUT_KEY, KEY_NPAGE, "PgDn", NULL},
    {INPUT_KEY, KEY_HOME, "Home", NULL},
    {INPUT_KEY, KEY_END, "End", NULL},
    {INPUT_KEY, KEY_ENTER, "Enter", NULL},
    {INPUT_KEY, KEY_BACKSPACE, "Backspace", NULL},
    {INPUT_KEY, KEY_BTAB, "Shift-Tab", NULL},
    {INPUT_CHARACTER, '\r', "Enter", NULL},
    {INPUT_CHARACTER, '\n', "Enter", NULL},
    {INPUT_CHARACTER, '\t', "Tab", NULL},
    {INPUT_CHARACTER, '\033', "Esc", NULL},
    {INPUT_CHARACTER, ' ', "Space", NULL},
    {INPUT_CHARACTER, '\b', "Backspace", NULL},
    {INPUT_CHARACTER, '\177', "Backspace", NULL},
};

static char *name_of_key(Input input)
{
    for (size_t i = 0; i < G_N_ELEMENTS(named_keys); i++)
        if (named_keys[i].kind == input.kind && named_keys[i].code == input.code)
            return g_strdup(named_keys[i].name);
    if (input.kind == INPUT_KEY && input.code > KEY_F(0) && input.code <= KEY_F(12))
        return g_strdup_printf("F%d", input.code - KEY_F(0));
    return input.kind == INPUT_CHARACTER && input.code <= '~' ? g_strdup(keyname(input.code)) : NULL;
}

Action action_for(Input input)
{
    g_autofree char *name = name_of_key(input);
    for (Action action = ACTION_NONE + 1; name && action < ACTION_COUNT; action++) {
        g_auto(GStrv) keys = g_strsplit(actions[action].keys, " ", -1);
        if (g_strv_contains((const char *const *)keys, name))
            return action;
    }
    return ACTION_NONE;
}

char *action_key(Action action)
{
    g_autofree char *name = g_strndup(actions[action].keys, strcspn(actions[action].keys, " "));
    for (size_t i = 0; i < G_N_ELEMENTS(named_keys); i++)
        if (named_keys[i].symbol && terminal_is_unicode() && g_str_equal(name, named_keys[i].name))
            return g_strdup(named_keys[i].symbol);
    return g_steal_pointer(&name);
}
