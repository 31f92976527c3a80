#include "ui/input.h"

#include <curses.h>
#include <glib.h>

enum {
    ESCAPE_DELAY_MS = 25,
    WHEEL_LINES = 3,
    MOST_MOUSE_REPORTS = 8,
};

void input_configure(void)
{
    /* Terminals send these whatever their description says. */
    static const struct {
        const char *sequence;
        int key;
    } common_keys[] = {{"\033[1~", KEY_HOME}, {"\033[H", KEY_HOME}, {"\033OH", KEY_HOME},
                       {"\033[4~", KEY_END},  {"\033[F", KEY_END},  {"\033OF", KEY_END},
                       {"\033[A", KEY_UP},    {"\033[B", KEY_DOWN}, {"\033[C", KEY_RIGHT},
                       {"\033[D", KEY_LEFT}};
    noecho();
    nonl();
    nodelay(stdscr, true);
    keypad(stdscr, true);
    typeahead(-1);
    set_escdelay(ESCAPE_DELAY_MS);
    for (size_t i = 0; i < G_N_ELEMENTS(common_keys); i++)
        if (!key_defined(common_keys[i].sequence))
            define_key(common_keys[i].sequence, common_keys[i].key);
    mouseinterval(0);
    mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
}

/* Reports that arrive together, like the press and release of a tap, come as one key. */
static Input read_mouse(void)
{
    Input input = {.kind = INPUT_NONE};
    MEVENT mouse;
    for (int i = 0; i < MOST_MOUSE_REPORTS && getmouse(&mouse) == OK; i++) {
        if (mouse.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED))
            input = (Input){INPUT_WHEEL,
                            input.code + (mouse.bstate & BUTTON4_PRESSED ? -WHEEL_LINES : WHEEL_LINES),
                            mouse.x, mouse.y};
        else if (mouse.bstate & (BUTTON1_PRESSED | BUTTON1_CLICKED))
            input = (Input){INPUT_CLICK, 0, mouse.x, mouse.y};
    }
    return input;
}

/* A key that curses does not know must not be taken for Esc and a string of others. */
static bool skip_unknown_key(void)
{
    int byte = getch();
    if (byte != '[') {
        if (byte != ERR)
            ungetch(byte);
        return false;
    }
    do
        byte = getch();
    while (byte >= ' ' && byte < '@');
    return true;
}

Input input_read(void)
{
    /* Reading would otherwise send a half-drawn picture. */
    untouchwin(stdscr);
    for (wint_t code;;) {
        const int result = get_wch(&code);
        if (result == ERR)
            return (Input){.kind = INPUT_NONE};
        if (result == OK && code == '\033' && skip_unknown_key())
            continue;
        if (result == OK || code != KEY_MOUSE)
            return (Input){.kind = result == OK ? INPUT_CHARACTER : INPUT_KEY, .code = (int)code};
        const Input mouse = read_mouse();
        if (mouse.kind != INPUT_NONE)
            return mouse;
    }
}
