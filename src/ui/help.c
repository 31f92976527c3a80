#include "ui/page.h"

enum {
    KEYS_WIDTH = 15,
    ENTRY_WIDTH = 86,
};

static const Hint hints[] = {{ACTION_BACK, NULL}, {ACTION_PAGE_DOWN, "more"}, {ACTION_SEARCH, NULL}, {0}};

typedef struct {
    const char *keys, *text; /* a heading has no keys */
} Entry;

static void write_help(Page *page, G_GNUC_UNUSED Screen *screen, int width)
{
    Entry entries[ACTION_COUNT * 3];
    int count = 0, split = 0;
    for (Action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
        if (actions[action].section && count)
            entries[count++] = (Entry){"", ""};
        if (actions[action].section && !split && action >= ACTION_COUNT / 2 && width >= 2 * ENTRY_WIDTH)
            split = count;
        if (actions[action].section)
            entries[count++] = (Entry){NULL, actions[action].section};
        entries[count++] = (Entry){actions[action].keys, actions[action].help};
    }
    const int height = split ? split : count;
    for (int line = 0; line < height; line++) {
        page_line(page);
        for (const Entry *entry = &entries[line]; entry < entries + count; entry += height) {
            if (!entry->keys) {
                page_field(page, ROLE_STRONG, entry->text, ENTRY_WIDTH, ALIGN_LEFT);
                continue;
            }
            page_field(page, ROLE_KEY, entry->keys, KEYS_WIDTH, ALIGN_LEFT);
            if (split)
                page_field(page, ROLE_TEXT, entry->text, ENTRY_WIDTH - KEYS_WIDTH, ALIGN_LEFT);
            else
                page_paragraph(page, ROLE_TEXT, entry->text);
        }
    }
    page_heading(page, "Marks");
    page_line(page);
    page_paragraph(page, ROLE_TEXT,
                   "~ is modelled, not measured. - is unknown, which is not 0. ± is half the 95% interval. "
                   "! is over its threshold. The manual is hotmiss-screen(7).");
}

void help_toggle(Screen *screen)
{
    if (screen_top(screen)->hints == hints)
        screen_pop(screen);
    else
        screen_push(screen, page_new(screen, hints, write_help));
}
