#include "ui/events_view.h"

#include "events/catalog.h"
#include "ui/page.h"

enum {
    TICK_WIDTH = 5,
    PMU_WIDTH = 10,
};

typedef struct {
    View view;
    List list;
    GPtrArray *events, *picked;
} EventsView;

static bool find_picked(const EventsView *events, const EventEntry *event, guint *position)
{
    return g_ptr_array_find_with_equal_func(events->picked, event->name, g_str_equal, position);
}

static int name_width(int width)
{
    return CLAMP(width / 3, 16, 52);
}

static void list_events(List *list, G_GNUC_UNUSED const ListLine *parent, GPtrArray *items)
{
    g_ptr_array_extend(items, ((const EventsView *)list->owner)->events, NULL, NULL);
}

static void draw_event(List *list, const ListLine *line, Pen *pen)
{
    const EventsView *events = list->owner;
    const EventEntry *event = line->item;
    pen_text(pen, ROLE_ACCENT, find_picked(events, event, NULL) ? " [x] " : " [ ] ");
    pen_field(pen, screen_highlight(events->view.screen, event->name, ROLE_TEXT), event->name,
              name_width(list->area.width), ALIGN_NAME);
    pen->x++;
    pen_field(pen, ROLE_MODULE, event->pmu, PMU_WIDTH, ALIGN_LEFT);
    pen_field(pen, ROLE_TEXT, event->description, pen_room(pen), ALIGN_LEFT);
}

static bool event_matches(const void *item, const char *text)
{
    const EventEntry *event = item;
    return strcasestr(event->name, text) || strcasestr(event->event, text) ||
           strcasestr(event->description, text);
}

static uint64_t event_identity(const void *item)
{
    return (uintptr_t)item;
}

static void draw(View *view, Area area)
{
    EventsView *events = (EventsView *)view;
    Pen pen = pen_at(area_take_top(&area, 1), 0, ROLE_HEADING);
    pen_format(&pen, ROLE_TEXT, "%*s%-*s %-*sWhat it counts", TICK_WIDTH, "", name_width(area.width), "Event",
               PMU_WIDTH, "Unit");
    pen = pen_at(area_take_bottom(&area, events->picked->len > 0), 0, ROLE_TITLE);
    pen_text(&pen, ROLE_TEXT, " For the next recording: ");
    for (guint i = 0; i < events->picked->len; i++)
        pen_format(&pen, ROLE_STRONG, "%s%s", i ? "," : "-e ", (const char *)events->picked->pdata[i]);
    list_draw(&events->list, area, ROLE_CURSOR);
    if (!list_length(&events->list))
        area_notice(area, "No event matches the filter. Esc clears it.");
}

static void explain(const EventsView *events, const EventEntry *event)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = event_explain(NULL, event->name, &error);
    page_pop_up(events->view.screen, event->name, text ? text : error->message);
}

static bool act(View *view, Action action)
{
    EventsView *events = (EventsView *)view;
    const EventEntry *event = list_current(&events->list);
    guint position;
    if (action == ACTION_EVENTS)
        screen_pop(view->screen);
    else if (event && (action == ACTION_ENTER || action == ACTION_EXPLAIN))
        explain(events, event);
    else if (event && action == ACTION_MARK && find_picked(events, event, &position))
        g_ptr_array_remove_index(events->picked, position);
    else if (event && action == ACTION_MARK)
        g_ptr_array_add(events->picked, g_strdup(event->name));
    else
        return false;
    return true;
}

static void deinit(View *view)
{
    list_deinit(view->list);
    g_ptr_array_unref(((EventsView *)view)->events);
}

void events_view_open(Screen *screen, GPtrArray *picked)
{
    static const ViewOps ops = {.draw = draw, .act = act, .deinit = deinit};
    static const ListOps list_ops = {
        .items = list_events, .draw = draw_event, .matches = event_matches, .identity = event_identity};
    static const Hint hints[] = {{ACTION_BACK, NULL},   {ACTION_ENTER, "explain"}, {ACTION_MARK, "pick"},
                                 {ACTION_SEARCH, NULL}, {ACTION_FILTER, NULL},     {0}};
    g_autoptr(GError) error = NULL;
    GPtrArray *list = event_list(NULL, NULL, &error);
    if (!list) {
        screen_say(screen, ROLE_ERROR, "%s", error->message);
        return;
    }
    EventsView *events = view_new(sizeof *events, &ops, screen, hints);
    list_init(&events->list, &list_ops, events);
    events->view.list = &events->list;
    events->events = list;
    events->picked = picked;
    screen_push(screen, &events->view);
}
