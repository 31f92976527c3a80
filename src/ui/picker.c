#include "ui/picker.h"

#include "base/clock.h"
#include "output/format.h"
#include "ui/events_view.h"

#define FIRST_STEP_NS (200 * NS_PER_MS)

enum {
    NUMBER_WIDTH = 8,
    USER_WIDTH = 10,
    DATE_WIDTH = 21,
    BAR_WIDTH = 6,
};

typedef struct {
    Screen screen;
    View view;
    const UiOffer *offer;
    UiChoice *choice;
    GArray *processes; /* of UiProcess, the busiest first */
    uint64_t listed_ns;
    List process_list, session_list;
} Picker;

static void clear_process(void *process)
{
    g_free(((UiProcess *)process)->user);
    g_free(((UiProcess *)process)->command);
}

/* The idle ones by how new they are, since those are the ones that the user has just started. */
static int compare_processes(const void *left, const void *right)
{
    const UiProcess *a = left, *b = right;
    const long difference = lround(fmax(b->cpu_share, 0) * 100) - lround(fmax(a->cpu_share, 0) * 100);
    return difference ? (int)difference : b->pid - a->pid;
}

static bool tick(Screen *screen)
{
    Picker *picker = (Picker *)screen;
    g_autoptr(GArray) earlier = picker->processes;
    g_autoptr(GHashTable) by_pid = g_hash_table_new(NULL, NULL);
    for (guint i = 0; earlier && i < earlier->len; i++)
        g_hash_table_insert(by_pid, GINT_TO_POINTER(g_array_index(earlier, UiProcess, i).pid),
                            &g_array_index(earlier, UiProcess, i));
    picker->processes = g_array_new(false, false, sizeof(UiProcess));
    g_array_set_clear_func(picker->processes, clear_process);
    picker->offer->list_processes(picker->processes);
    const uint64_t now = clock_now_ns();
    for (guint i = 0; i < picker->processes->len; i++) {
        UiProcess *process = &g_array_index(picker->processes, UiProcess, i);
        const UiProcess *before = g_hash_table_lookup(by_pid, GINT_TO_POINTER(process->pid));
        const uint64_t used_ns =
            process->cpu_ns - (before && before->cpu_ns <= process->cpu_ns ? before->cpu_ns : 0);
        process->cpu_share = earlier ? (double)used_ns / (double)(now - picker->listed_ns) : NAN;
    }
    g_array_sort(picker->processes, compare_processes);
    picker->listed_ns = now;
    screen->next_tick_ns = now + (earlier ? 2 * NS_PER_SECOND : FIRST_STEP_NS);
    list_load(&picker->process_list);
    return true;
}

static void list_processes(List *list, G_GNUC_UNUSED const ListLine *parent, GPtrArray *items)
{
    const Picker *picker = list->owner;
    for (guint i = 0; i < picker->processes->len; i++)
        g_ptr_array_add(items, &g_array_index(picker->processes, UiProcess, i));
}

static void draw_process(List *list, const ListLine *line, Pen *pen)
{
    const Picker *picker = list->owner;
    const UiProcess *process = line->item;
    const Role heat = theme_heat(process->cpu_share);
    pen_format(pen, ROLE_TEXT, "%*d ", NUMBER_WIDTH, process->pid);
    pen_field(pen, ROLE_MODULE, process->user, USER_WIDTH, ALIGN_LEFT);
    pen_format(pen, heat, "%*s ", NUMBER_WIDTH - 1, format_share(process->cpu_share).text);
    pen_bar(pen, heat, process->cpu_share, BAR_WIDTH);
    pen_format(pen, ROLE_TEXT, "%*sB  ", NUMBER_WIDTH - 1,
               format_count((double)process->resident_bytes).text);
    pen_field(pen, screen_highlight(&picker->screen, process->command, ROLE_TEXT), process->command,
              pen_room(pen), ALIGN_LEFT);
}

static bool process_matches(const void *item, const char *text)
{
    const UiProcess *process = item;
    g_autofree char *whole = g_strdup_printf("%d %s %s", process->pid, process->user, process->command);
    return strcasestr(whole, text);
}

static uint64_t process_identity(const void *item)
{
    return (uint64_t)((const UiProcess *)item)->pid;
}

static void list_sessions(List *list, G_GNUC_UNUSED const ListLine *parent, GPtrArray *items)
{
    const Picker *picker = list->owner;
    for (size_t i = 0; i < picker->offer->session_count; i++)
        g_ptr_array_add(items, (void *)&picker->offer->sessions[i]);
}

static void draw_session(List *list, const ListLine *line, Pen *pen)
{
    const Picker *picker = list->owner;
    const UiSession *session = line->item;
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(session->unix_seconds);
    g_autofree char *date = time ? g_date_time_format(time, " %F %T") : g_strdup("");
    pen_field(pen, ROLE_MODULE, date, DATE_WIDTH, ALIGN_LEFT);
    pen_format(pen, ROLE_TEXT, "%*sB  ", NUMBER_WIDTH - 1, format_count((double)session->bytes).text);
    pen_text(pen, screen_highlight(&picker->screen, session->label, ROLE_TEXT), session->label);
}

static bool session_matches(const void *item, const char *text)
{
    return strcasestr(((const UiSession *)item)->label, text);
}

static Area draw_title(G_GNUC_UNUSED Screen *screen, Area area)
{
    Pen pen = pen_at(area_take_top(&area, 1), 0, ROLE_TITLE);
    pen_text(&pen, ROLE_BRAND, " hotmiss ");
    pen_text(&pen, ROLE_STRONG, " Pick a process or a session.");
    pen_text(&pen, ROLE_FAINT, "  To launch one: hotmiss -- COMMAND");
    return area;
}

static void draw_list(Picker *picker, List *list, Area area)
{
    list_draw(list, area, picker->view.list == list ? ROLE_CURSOR : ROLE_TEXT);
    if (!list_length(list))
        area_notice(area, list->filter ? "Nothing matches the filter. Esc clears it." : "None");
}

static void draw(View *view, Area area)
{
    Picker *picker = (Picker *)view->screen;
    const int sessions = (int)picker->offer->session_count;
    Area lower = area_take_bottom(&area, sessions ? 1 + MIN(sessions, area.height / 3) : 0);
    Pen pen = pen_at(area_take_top(&area, 1), 0, ROLE_HEADING);
    pen_format(&pen, ROLE_TEXT, "%*s %-*s%*s %*s  Running process", NUMBER_WIDTH, "PID", USER_WIDTH, "User",
               NUMBER_WIDTH - 1, "CPU", BAR_WIDTH + NUMBER_WIDTH, "Memory");
    if (picker->process_list.filter)
        pen_format(&pen, ROLE_TEXT, " [filter %s]", picker->process_list.filter);
    draw_list(picker, &picker->process_list, area);
    pen = pen_at(area_take_top(&lower, 1), 0, ROLE_HEADING);
    pen_format(&pen, ROLE_TEXT, "%-*s%*s  Recent session", DATE_WIDTH, " Started", NUMBER_WIDTH, "Size");
    draw_list(picker, &picker->session_list, lower);
}

static bool act(View *view, Action action)
{
    Picker *picker = (Picker *)view->screen;
    const bool on_processes = view->list == &picker->process_list;
    const void *item = list_current(view->list);
    if ((action == ACTION_NEXT_PANE || action == ACTION_PREVIOUS_PANE) && picker->offer->session_count) {
        view->list = on_processes ? &picker->session_list : &picker->process_list;
    } else if (action == ACTION_EVENTS) {
        events_view_open(view->screen, picker->offer->events);
    } else if (action == ACTION_ENTER && item) {
        *picker->choice =
            on_processes ? (UiChoice){.pid = ((const UiProcess *)item)->pid} : (UiChoice){.session = item};
        picker->screen.done = true;
    } else {
        return false;
    }
    return true;
}

static bool point(View *view, Input input)
{
    Picker *picker = (Picker *)view->screen;
    List *list = area_contains(picker->session_list.area, input.x, input.y) ? &picker->session_list
                                                                            : &picker->process_list;
    const bool focused = view->list == list;
    view->list = list;
    return list_point(list, input) && focused ? act(view, ACTION_ENTER) : true;
}

static bool offers(Screen *screen, Action action)
{
    return action != ACTION_NEXT_PANE || ((Picker *)screen)->offer->session_count;
}

bool ui_pick(const UiOffer *offer, UiChoice *choice, GError **error)
{
    static const ScreenOps screen_ops = {.draw = draw_title, .offers = offers, .tick = tick};
    static const ViewOps view_ops = {.draw = draw, .act = act, .point = point};
    static const ListOps process_ops = {.items = list_processes,
                                        .draw = draw_process,
                                        .matches = process_matches,
                                        .identity = process_identity};
    static const ListOps session_ops = {
        .items = list_sessions, .draw = draw_session, .matches = session_matches};
    static const Hint hints[] = {{ACTION_ENTER, "open"}, {ACTION_NEXT_PANE, "other list"},
                                 {ACTION_SEARCH, NULL},  {ACTION_FILTER, NULL},
                                 {ACTION_EVENTS, NULL},  {0}};
    *choice = (UiChoice){0};
    Picker picker = {.offer = offer, .choice = choice};
    screen_init(&picker.screen, &screen_ops);
    picker.view =
        (View){.ops = &view_ops, .screen = &picker.screen, .hints = hints, .list = &picker.process_list};
    list_init(&picker.process_list, &process_ops, &picker);
    list_init(&picker.session_list, &session_ops, &picker);
    list_load(&picker.session_list);
    tick(&picker.screen);
    screen_show(&picker.screen, &picker.view);
    if (offer->problem)
        screen_say(&picker.screen, ROLE_ERROR, "%s", offer->problem);

    const bool shown = screen_run(&picker.screen, error);
    screen_deinit(&picker.screen);
    list_deinit(&picker.process_list);
    list_deinit(&picker.session_list);
    g_array_unref(picker.processes);
    return shown;
}
