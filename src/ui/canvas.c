#include "ui/canvas.h"

#include <curses.h>
#include <math.h>
#include <wchar.h>

#include "ui/terminal.h"

enum {
    REPLACEMENT = 0xfffd,
    EIGHTHS = 8,
};

static Theme theme;
static bool unicode;

bool canvas_use_theme(const char *name, GError **error)
{
    Theme loaded;
    if (!theme_load(&loaded, name, has_colors() ? COLORS : 0, error))
        return false;
    theme = loaded;
    unicode = terminal_is_unicode();
    return true;
}

static void set_style(Role role, Role backdrop)
{
    Style style = theme.styles[role];
    const Style under = theme.styles[backdrop];
    const bool own_background = style.background != COLOUR_DEFAULT;
    if (backdrop != ROLE_TEXT && !own_background) {
        style.background = under.background;
        style.attributes |= under.attributes;
        if (under.foreground != COLOUR_DEFAULT)
            style = under;
        else if (role == ROLE_FAINT && backdrop == ROLE_CURSOR)
            style.foreground = COLOUR_DEFAULT;
    }
    const Style base = theme.styles[ROLE_TEXT];
    const int foreground = style.foreground == COLOUR_DEFAULT ? base.foreground : style.foreground;
    const int background = style.background == COLOUR_DEFAULT ? base.background : style.background;
    const bool plain = foreground == COLOUR_DEFAULT && background == COLOUR_DEFAULT;
    int pair = plain ? 0 : MAX(alloc_pair(foreground, background), 0);
    wattr_set(stdscr, style.attributes, 0, &pair);
}

Area canvas_size(void)
{
    return (Area){0, 0, COLS, LINES};
}

Area canvas_begin(void)
{
    const Area screen = canvas_size();
    for (int line = 0; line < screen.height; line++)
        pen_at(screen, line, ROLE_TEXT);
    return screen;
}

static wchar_t in_ascii(gunichar character)
{
    static const wchar_t symbols[] = L"▸▾▼▲│─├└┌┐┘┤┬…·±→←↑↓×●█▉▊▋▌▍▎▏▁▂▃▄▅▆▇░▒▓Δµ–—‘’“”‹›";
    static const char plain[] = "+-v^|-|`++++,~.~><^vx*#####:::_.,-=+*.:%du--''\"\"<>";
    G_STATIC_ASSERT(G_N_ELEMENTS(symbols) == G_N_ELEMENTS(plain));
    const wchar_t *found = wcschr(symbols, (wchar_t)character);
    return found ? plain[found - symbols] : '?';
}

/* The next character as it will be shown, and its width. */
static wchar_t next_character(const char **text, int *width)
{
    *width = 1;
    if (**text >= ' ' && **text <= '~')
        return *(*text)++;
    gunichar character = g_utf8_get_char_validated(*text, -1);
    const bool valid = g_unichar_validate(character);
    *text = valid ? g_utf8_next_char(*text) : *text + 1;
    if (!valid || !g_unichar_isprint(character))
        character = REPLACEMENT;
    if (!unicode)
        return in_ascii(character);
    if (wcwidth((wchar_t)character) < 0)
        return REPLACEMENT;
    *width = wcwidth((wchar_t)character);
    return (wchar_t)character;
}

int canvas_text_width(const char *text)
{
    int total = 0;
    for (int width; *text; total += width)
        next_character(&text, &width);
    return total;
}

/* Where the longest start of the text that fits this width ends. */
static const char *fitting_end(const char *text, int room)
{
    for (const char *next = text; *text; text = next) {
        int width;
        next_character(&next, &width);
        if ((room -= width) < 0)
            break;
    }
    return text;
}

GStrv canvas_wrap(const char *text, int width)
{
    g_autoptr(GStrvBuilder) wrapped = g_strv_builder_new();
    while (*text) {
        const char *newline = strchrnul(text, '\n');
        const char *end = MIN(fitting_end(text, MAX(width, 2)), newline);
        const char *space = end < newline ? memrchr(text, ' ', (size_t)(end - text) + 1) : NULL;
        if (space && space > text)
            end = space;
        g_autofree char *line = g_strndup(text, (size_t)(end - text));
        g_strv_builder_add(wrapped, line);
        text = end + (*end == ' ' || *end == '\n');
    }
    return g_strv_builder_end(wrapped);
}

Area area_take_top(Area *area, int height)
{
    const Area part = {area->x, area->y, area->width, CLAMP(height, 0, area->height)};
    area->y += part.height;
    area->height -= part.height;
    return part;
}

Area area_take_bottom(Area *area, int height)
{
    height = CLAMP(height, 0, area->height);
    area->height -= height;
    return (Area){area->x, area->y + area->height, area->width, height};
}

Area area_take_left(Area *area, int width)
{
    const Area part = {area->x, area->y, CLAMP(width, 0, area->width), area->height};
    area->x += part.width;
    area->width -= part.width;
    return part;
}

Area area_centre(Area area, int width, int height)
{
    width = MIN(width, area.width);
    height = MIN(height, area.height);
    return (Area){area.x + (area.width - width) / 2, area.y + (area.height - height) / 3, width, height};
}

bool area_contains(Area area, int x, int y)
{
    return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}

void area_rule(Area area, Role role, const char *title)
{
    Pen pen = pen_at(area, 0, ROLE_TEXT);
    pen_text(&pen, ROLE_BORDER, "─");
    if (*title) {
        pen_text(&pen, role, " ");
        pen_field(&pen, role, title, MIN(canvas_text_width(title), pen_room(&pen) - 2), ALIGN_NAME);
        pen_text(&pen, role, " ");
    }
    pen_repeat(&pen, ROLE_BORDER, "─", pen_room(&pen));
}

void area_divider(Area area)
{
    for (int line = 0; line < area.height; line++) {
        Pen pen = pen_at(area, line, ROLE_TEXT);
        pen_text(&pen, ROLE_BORDER, "│");
    }
}

Area area_frame(Area area, const char *title)
{
    for (int line = 0; line < area.height; line++) {
        const bool top = line == 0, bottom = line == area.height - 1;
        Pen pen = pen_at(area, line, ROLE_TEXT);
        pen_text(&pen, ROLE_BORDER, top ? "┌" : bottom ? "└" : "│");
        pen.x = pen.end - 1;
        pen_text(&pen, ROLE_BORDER, top ? "┐" : bottom ? "┘" : "│");
        if (top || bottom)
            area_rule((Area){area.x + 1, area.y + line, area.width - 2, 1}, ROLE_STRONG, top ? title : "");
    }
    return (Area){area.x + 1, area.y + 1, MAX(area.width - 2, 0), MAX(area.height - 2, 0)};
}

void area_notice(Area area, const char *text)
{
    g_auto(GStrv) wrapped = canvas_wrap(text, MIN(area.width - 2, 72));
    const int count = (int)g_strv_length(wrapped);
    for (int i = 0; i < count; i++) {
        Pen pen = pen_at(area, MAX((area.height - count) / 3, 0) + i, ROLE_TEXT);
        pen.x += MAX((area.width - canvas_text_width(wrapped[i])) / 2, 0);
        pen_text(&pen, ROLE_FAINT, wrapped[i]);
    }
}

Pen pen_at(Area area, int line, Role backdrop)
{
    const bool inside = line >= 0 && line < area.height;
    const Pen pen = {area.x, area.y + line, area.x + (inside ? area.width : 0), backdrop};
    Pen filler = pen;
    pen_repeat(&filler, ROLE_TEXT, " ", area.width);
    return pen;
}

static void put_until(Pen *pen, const char *text, const char *end)
{
    if (pen_room(pen) <= 0 || move(pen->y, pen->x) == ERR)
        return;
    for (bool first = true; text < end; first = false) {
        int width;
        const wchar_t character = next_character(&text, &width);
        if (width > pen_room(pen))
            break;
        if (width > 0 || !first) /* an accent must not land on its neighbour's cell */
            addnwstr(&character, 1);
        pen->x += width;
    }
}

void pen_text(Pen *pen, Role role, const char *text)
{
    pen_repeat(pen, role, text, 1);
}

void pen_repeat(Pen *pen, Role role, const char *text, int times)
{
    if (times <= 0)
        return;
    set_style(role, pen->backdrop);
    const char *end = text + strlen(text);
    while (times-- > 0 && pen_room(pen) > 0)
        put_until(pen, text, end);
}

void pen_format(Pen *pen, Role role, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    pen_text(pen, role, text);
}

void pen_field(Pen *pen, Role role, const char *text, int width, Align align)
{
    if (width <= 0)
        return;
    const int end = pen->x + width;
    const int needed = canvas_text_width(text);
    if (needed <= width) {
        pen_repeat(pen, role, " ", align == ALIGN_RIGHT ? width - needed : 0);
        pen_text(pen, role, text);
    } else {
        const int tail = align == ALIGN_NAME ? (width - 1) * 2 / 5 : 0;
        set_style(role, pen->backdrop);
        put_until(pen, text, fitting_end(text, width - 1 - tail));
        pen_text(pen, role, "…");
        const char *rest = fitting_end(text, needed - tail);
        if (canvas_text_width(rest) > tail)
            rest = fitting_end(text, needed - tail + 1);
        pen_text(pen, role, rest);
    }
    pen_repeat(pen, role, " ", end - pen->x);
}

static int in_eighths(double share, int cells)
{
    return share > 0 ? (int)lround(MIN(share, 1) * cells * EIGHTHS) : 0;
}

void pen_bar(Pen *pen, Role role, double share, int width)
{
    static const char *const parts[EIGHTHS] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    const int end = pen->x + width;
    const int eighths = in_eighths(share, width);
    pen_repeat(pen, role, "█", eighths / EIGHTHS);
    pen_text(pen, role, parts[eighths % EIGHTHS]);
    pen_repeat(pen, ROLE_TEXT, " ", end - pen->x);
}

void pen_level(Pen *pen, Role role, double share)
{
    static const char *const levels[EIGHTHS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    pen_text(pen, role, levels[in_eighths(share, 1)]);
}
