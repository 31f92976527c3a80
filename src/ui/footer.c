#include "ui/footer.h"

enum {
    CONTROL_U = 'U' - '@',
    CONTROL_W = 'W' - '@',
    MOST_MESSAGE_LINES = 4,
};

void screen_say(Screen *screen, Role role, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_free(screen->message);
    screen->message = g_strdup_vprintf(format, arguments);
    screen->message_role = role;
    va_end(arguments);
}

void screen_prompt(Screen *screen, const char *label, const char *text, PromptHandler *handler)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    g_string_assign(screen->prompt_text, valid);
    screen->prompt_label = label;
    screen->prompt_handler = handler;
}

static size_t last_word_start(const GString *text)
{
    size_t at = text->len ? text->len - 1 : 0;
    while (at > 0 && !strchr(" /", text->str[at - 1]))
        at--;
    return at;
}

void footer_edit(Screen *screen, Input input)
{
    GString *text = screen->prompt_text;
    const Action action = action_for(input);
    const int character = input.kind == INPUT_CHARACTER ? input.code : 0;
    PromptState state = PROMPT_EDITED;
    if (g_unichar_isprint((gunichar)character))
        g_string_append_unichar(text, (gunichar)character);
    else if (character == CONTROL_U || character == CONTROL_W)
        g_string_truncate(text, character == CONTROL_W ? last_word_start(text) : 0);
    else if (action == ACTION_ENTER)
        state = PROMPT_ACCEPTED;
    else if (character == '\033' || (action == ACTION_BACK && text->len == 0))
        state = PROMPT_CANCELLED;
    else if (action == ACTION_BACK)
        g_string_truncate(text, (size_t)(g_utf8_prev_char(text->str + text->len) - text->str));
    else
        return;
    PromptHandler *handler = screen->prompt_handler;
    if (state != PROMPT_EDITED)
        screen->prompt_handler = NULL;
    g_autofree char *copy = g_strdup(text->str);
    handler(screen, copy, state);
}

static void draw_prompt(const Screen *screen, Pen *pen)
{
    pen_format(pen, ROLE_KEY, " %s: ", screen->prompt_label);
    const char *text = screen->prompt_text->str;
    for (glong left = g_utf8_strlen(text, -1);
         *text && (left > pen_room(pen) || canvas_text_width(text) >= pen_room(pen)); left--)
        text = g_utf8_next_char(text);
    pen_text(pen, ROLE_TEXT, text);
    pen_text(pen, ROLE_CURRENT_TAB, " ");
}

/* With no pen, only measures. */
static int draw_hint(Screen *screen, Hint hint, Pen *pen)
{
    g_autofree char *key = action_key(hint.action);
    const char *word = hint.word ? hint.word : actions[hint.action].word;
    const int width = canvas_text_width(key) + canvas_text_width(word) + (*word ? 3 : 1);
    if (pen) {
        screen->hint_areas[hint.action] = (Area){pen->x, pen->y, width, 1};
        pen_format(pen, ROLE_KEY, " %s", key);
        pen_format(pen, ROLE_TEXT, *word ? " %s " : "%s", word);
    }
    return width;
}

static void draw_hints(Screen *screen, Pen *pen)
{
    const Hint help = {ACTION_HELP, NULL}, quit = {ACTION_QUIT, NULL};
    const int reserved = draw_hint(screen, help, NULL) + draw_hint(screen, quit, NULL) - 1;
    for (const Hint *hint = screen_top(screen)->hints; hint->action; hint++) {
        if (screen->ops->offers && !screen->ops->offers(screen, hint->action))
            continue;
        /* A key without a word shares that of the next. */
        const int next = hint->word && !*hint->word ? draw_hint(screen, hint[1], NULL) : 0;
        if (draw_hint(screen, *hint, NULL) + next > pen_room(pen) - reserved)
            break;
        draw_hint(screen, *hint, pen);
    }
    pen->x = MAX(pen->end - reserved - 1, pen->x);
    draw_hint(screen, help, pen);
    draw_hint(screen, quit, pen);
}

static void draw_message(const Screen *screen, Area *area)
{
    g_auto(GStrv) lines = canvas_wrap(screen->message, area->width - 2);
    const Area place = area_take_bottom(area, (int)CLAMP(g_strv_length(lines), 1, MOST_MESSAGE_LINES));
    for (int i = 0; lines[i]; i++) {
        Pen pen = pen_at(place, i, ROLE_FOOTER);
        pen_format(&pen, screen->message_role, " %s ", lines[i]);
    }
}

void footer_draw(Screen *screen, Area *area)
{
    memset(screen->hint_areas, 0, sizeof screen->hint_areas);
    if (screen->prompt_handler || !screen->message) {
        Pen pen = pen_at(area_take_bottom(area, 1), 0, ROLE_FOOTER);
        if (screen->prompt_handler)
            draw_prompt(screen, &pen);
        else
            draw_hints(screen, &pen);
    }
    if (screen->message)
        draw_message(screen, area);
}

Action footer_action_at(const Screen *screen, Input input)
{
    for (Action action = ACTION_NONE; action < ACTION_COUNT; action++)
        if (input.kind == INPUT_CLICK && area_contains(screen->hint_areas[action], input.x, input.y))
            return action;
    return ACTION_NONE;
}
