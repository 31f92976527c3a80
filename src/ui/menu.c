#include "ui/menu.h"

enum {
    TICK_WIDTH = 4,
    GAP = 2,
};

struct Menu {
    View view;
    List list;
    const char *title;
    GArray *items; /* of MenuItem */
    GStringChunk *strings;
    MenuHandler *choose;
    ChecklistHandler *change;
    int label_width, note_width;
};

static void list_items(List *list, G_GNUC_UNUSED const ListLine *parent, GPtrArray *items)
{
    const Menu *menu = list->owner;
    for (guint i = 0; i < menu->items->len; i++)
        g_ptr_array_add(items, &g_array_index(menu->items, MenuItem, i));
}

static void draw_item(List *list, const ListLine *line, Pen *pen)
{
    const Menu *menu = list->owner;
    const MenuItem *item = line->item;
    pen_text(pen, ROLE_ACCENT, !menu->change ? " " : item->ticked ? " [x] " : " [ ] ");
    pen_field(pen, screen_highlight(menu->view.screen, item->label, ROLE_TEXT), item->label,
              menu->label_width, ALIGN_LEFT);
    pen->x += GAP;
    pen_field(pen, ROLE_FAINT, item->note, pen_room(pen) - 1, ALIGN_LEFT);
}

static bool item_matches(const void *item, const char *text)
{
    return strcasestr(((const MenuItem *)item)->label, text);
}

static void draw(View *view, Area area)
{
    Menu *menu = (Menu *)view;
    const int wanted = menu->label_width + GAP + menu->note_width + (menu->change ? TICK_WIDTH : 0) + 4;
    const Area box = area_centre(area, CLAMP(wanted, 24, 100), (int)menu->items->len + 2);
    list_draw(&menu->list, area_frame(box, menu->title), ROLE_CURSOR);
}

static bool change(Menu *menu, MenuItem *item, Action action)
{
    if (action == ACTION_MARK || action == ACTION_ENTER) {
        item->ticked = !item->ticked;
    } else if (action == ACTION_SORT_LEFT || action == ACTION_SORT_RIGHT) {
        list_act(&menu->list, action == ACTION_SORT_LEFT ? ACTION_UP : ACTION_DOWN);
        MenuItem *other = (MenuItem *)list_current(&menu->list);
        const MenuItem moved = *item;
        *item = *other;
        *other = moved;
    } else {
        return false;
    }
    menu->change(menu->view.screen, (const MenuItem *)menu->items->data, menu->items->len);
    return true;
}

static bool act(View *view, Action action)
{
    Menu *menu = (Menu *)view;
    MenuItem *item = (MenuItem *)list_current(&menu->list);
    if (item && menu->change)
        return change(menu, item, action);
    if (!item || action != ACTION_ENTER)
        return false;
    g_ptr_array_remove(view->screen->pushed, view);
    menu->choose(view->screen, item);
    view_free(view);
    return true;
}

static bool point(View *view, Input input)
{
    if (input.kind != INPUT_CLICK)
        return false;
    const bool inside = area_contains(view->list->area, input.x, input.y);
    list_point(view->list, input);
    screen_act(view->screen, inside ? ACTION_ENTER : ACTION_BACK);
    return true;
}

static void deinit(View *view)
{
    Menu *menu = (Menu *)view;
    g_clear_pointer(&view->screen->search, g_free);
    list_deinit(&menu->list);
    g_array_unref(menu->items);
    g_string_chunk_free(menu->strings);
}

Menu *menu_open(Screen *screen, const char *title, MenuHandler *handler)
{
    static const ViewOps ops = {.draw = draw, .act = act, .point = point, .deinit = deinit, .floats = true};
    static const ListOps list_ops = {.items = list_items, .draw = draw_item, .matches = item_matches};
    static const Hint hints[] = {
        {ACTION_ENTER, "choose"}, {ACTION_SEARCH, NULL}, {ACTION_BACK, "close"}, {0}};
    Menu *menu = view_new(sizeof *menu, &ops, screen, hints);
    list_init(&menu->list, &list_ops, menu);
    menu->view.list = &menu->list;
    menu->title = title;
    menu->choose = handler;
    menu->items = g_array_new(false, false, sizeof(MenuItem));
    menu->strings = g_string_chunk_new(1024);
    screen_push(screen, &menu->view);
    return menu;
}

Menu *menu_open_checklist(Screen *screen, const char *title, ChecklistHandler *handler)
{
    static const Hint hints[] = {{ACTION_MARK, "show or hide"},
                                 {ACTION_SORT_LEFT, ""},
                                 {ACTION_SORT_RIGHT, "move"},
                                 {ACTION_BACK, "close"},
                                 {0}};
    Menu *menu = menu_open(screen, title, NULL);
    menu->view.hints = hints;
    menu->change = handler;
    return menu;
}

void menu_add(Menu *menu, MenuItem item)
{
    item.name = item.name ? g_string_chunk_insert(menu->strings, item.name) : NULL;
    item.label = g_string_chunk_insert(menu->strings, item.label);
    item.note = g_string_chunk_insert(menu->strings, item.note ? item.note : "");
    menu->label_width = MAX(menu->label_width, canvas_text_width(item.label));
    menu->note_width = MAX(menu->note_width, canvas_text_width(item.note));
    g_array_append_val(menu->items, item);
    if (item.ticked && !menu->change) {
        list_load(&menu->list);
        list_move(&menu->list, (int)menu->items->len - 1);
    }
}
