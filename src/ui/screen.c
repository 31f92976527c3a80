#include "ui/screen.h"

#include "base/clock.h"
#include "ui/footer.h"
#include "ui/menu.h"
#include "ui/page.h"

enum {
    LEAST_WIDTH = 40,
    LEAST_HEIGHT = 8,
};

void *view_new(size_t size, const ViewOps *ops, Screen *screen, const Hint *hints)
{
    View *view = g_malloc0(size);
    *view = (View){.ops = ops, .screen = screen, .hints = hints};
    return view;
}

void view_free(View *view)
{
    if (view && view->ops->deinit)
        view->ops->deinit(view);
    g_free(view);
}

View *view_ready(View *view)
{
    if (view->loaded_generation != view->screen->generation) {
        view->loaded_generation = view->screen->generation;
        if (view->ops->load)
            view->ops->load(view);
        else if (view->list)
            list_load(view->list);
    }
    return view;
}

void screen_init(Screen *screen, const ScreenOps *ops)
{
    *screen = (Screen){.ops = ops,
                       .pushed = g_ptr_array_new(),
                       .generation = 1,
                       .next_tick_ns = TERMINAL_FOREVER,
                       .watched_fd = -1,
                       .prompt_text = g_string_new(NULL)};
}

void screen_deinit(Screen *screen)
{
    screen_show(screen, NULL);
    g_ptr_array_unref(screen->pushed);
    g_string_free(screen->prompt_text, true);
    g_free(screen->search);
    g_free(screen->message);
}

static View *view_at(Screen *screen, guint level)
{
    return level ? screen->pushed->pdata[level - 1] : screen->base;
}

View *screen_top(Screen *screen)
{
    return view_ready(view_at(screen, screen->pushed->len));
}

void screen_push(Screen *screen, View *view)
{
    g_ptr_array_add(screen->pushed, view);
}

void screen_pop(Screen *screen)
{
    view_free(g_ptr_array_steal_index(screen->pushed, screen->pushed->len - 1));
}

void screen_show(Screen *screen, View *base)
{
    while (screen->pushed->len)
        screen_pop(screen);
    screen->base = base;
}

Role screen_highlight(const Screen *screen, const char *text, Role otherwise)
{
    return screen->search && strcasestr(text, screen->search) ? ROLE_MATCH : otherwise;
}

static void find(Screen *screen, int step)
{
    View *view = screen_top(screen);
    if (!screen->search)
        return;
    if (view->ops->find ? !view->ops->find(view, screen->search, step)
                        : !view->list || !list_find(view->list, screen->search, step))
        screen_say(screen, ROLE_WARNING, "Nothing here matches '%s'%s", screen->search,
                   view->hidden_note ? view->hidden_note : "");
}

static void set_from_prompt(char **setting, const char *text, PromptState state)
{
    g_free(*setting);
    *setting = *text && state != PROMPT_CANCELLED ? g_strdup(text) : NULL;
}

static void search_for(Screen *screen, const char *text, PromptState state)
{
    set_from_prompt(&screen->search, text, state);
    find(screen, 0);
}

static void filter_by(Screen *screen, const char *text, PromptState state)
{
    List *list = screen_top(screen)->list;
    set_from_prompt(&list->filter, text, state);
    list->moved &= !list->filter;
    list_load(list);
}

static void use_theme(Screen *screen, const MenuItem *item)
{
    g_autoptr(GError) error = NULL;
    if (canvas_use_theme(item->name, &error))
        screen_say(screen, ROLE_TEXT, "To start with this theme, set HOTMISS_THEME=%s", item->name);
    else
        screen_say(screen, ROLE_ERROR, "%s", error->message);
}

static void choose_theme(Screen *screen)
{
    Menu *menu = menu_open(screen, "Theme", use_theme);
    g_auto(GStrv) names = theme_names();
    for (char **name = names; *name; name++)
        menu_add(menu, (MenuItem){.name = *name, .label = *name});
}

static bool go_back(Screen *screen)
{
    const List *list = screen_top(screen)->list;
    if (list && list->filter)
        filter_by(screen, "", PROMPT_CANCELLED);
    else if (screen->pushed->len)
        screen_pop(screen);
    else if (screen->search)
        g_clear_pointer(&screen->search, g_free);
    else
        return false;
    return true;
}

static bool act_anywhere(Screen *screen, Action action)
{
    const List *list = screen_top(screen)->list;
    switch (action) {
    case ACTION_BACK:
        return go_back(screen);
    case ACTION_SEARCH:
        screen_prompt(screen, "Search", NULL, search_for);
        return true;
    case ACTION_NEXT_MATCH:
    case ACTION_PREVIOUS_MATCH:
        find(screen, action == ACTION_NEXT_MATCH ? 1 : -1);
        return true;
    case ACTION_FILTER:
        if (list)
            screen_prompt(screen, "Filter", list->filter, filter_by);
        return list;
    case ACTION_THEME:
        choose_theme(screen);
        return true;
    case ACTION_REDRAW:
        terminal_repaint_all();
        return true;
    case ACTION_HELP:
        help_toggle(screen);
        return true;
    case ACTION_QUIT:
        screen->done = true;
        return true;
    default:
        return false;
    }
}

void screen_act(Screen *screen, Action action)
{
    View *view = screen_top(screen);
    if ((view->ops->act && view->ops->act(view, action)) || (view->list && list_act(view->list, action)))
        return;
    const bool on_list = action >= ACTION_SEARCH && action <= ACTION_FILTER;
    if (view->ops->floats && !on_list && action != ACTION_BACK) {
        /* Any other key closes a menu first, and q does no more than that. */
        if (action > ACTION_BACK)
            screen_pop(screen);
        if (action > ACTION_BACK && action != ACTION_QUIT)
            screen_act(screen, action);
    } else if (!act_anywhere(screen, action) && screen->ops->act) {
        screen->ops->act(screen, action);
    }
}

static void point(Screen *screen, Input input)
{
    View *view = screen_top(screen);
    const Action hinted = footer_action_at(screen, input);
    if (hinted)
        screen_act(screen, hinted);
    else if ((screen->ops->point && screen->ops->point(screen, input)) ||
             (view->ops->point && view->ops->point(view, input)))
        return;
    else if (view->list && list_point(view->list, input))
        screen_act(screen, ACTION_ENTER);
}

static bool draw_views(Screen *screen)
{
    Area area = canvas_begin();
    if (area.width < LEAST_WIDTH || area.height < LEAST_HEIGHT) {
        area_notice(area, "Too small: hotmiss needs 40x8");
        return false;
    }
    footer_draw(screen, &area);
    guint level = screen->pushed->len;
    while (view_at(screen, level)->ops->floats)
        level--;
    area = screen->ops->draw(screen, area);
    for (; level <= screen->pushed->len; level++) {
        View *view = view_ready(view_at(screen, level));
        view->ops->draw(view, area);
    }
    return true;
}

static void draw(Screen *screen, void (*show)(Pacing *pacing, List *table))
{
    /* A terminal that is behind asks for a picture when it has caught up. */
    const bool wanted = !screen->done && !terminal_is_behind();
    List *list = wanted && draw_views(screen) ? screen_top(screen)->list : NULL;
    busy_end(screen->busy);
    if (wanted)
        show(&screen->pacing, list && list->ops->tree ? list : NULL);
    else
        screen->pacing.owed = false;
}

static void keep_up(Screen *screen)
{
    const bool news = clock_now_ns() >= screen->next_tick_ns && screen->ops->tick(screen);
    screen->pacing.owed |= news;
    if (news ? pacing_allows(&screen->pacing)
             : screen->pacing.owed && clock_now_ns() >= screen->pacing.whole_from_ns)
        draw(screen, pacing_show_news);
}

static void answer(Screen *screen, Input input)
{
    g_clear_pointer(&screen->message, g_free);
    if (screen->prompt_handler)
        footer_edit(screen, input);
    else if (input.kind == INPUT_CLICK || input.kind == INPUT_WHEEL)
        point(screen, input);
    else
        screen_act(screen, action_for(input));
}

static void take_input(Screen *screen, Input input)
{
    switch (input.kind) {
    case INPUT_NONE:
        keep_up(screen);
        break;
    case INPUT_READABLE:
        screen->ops->read(screen);
        break;
    case INPUT_SUSPEND:
        terminal_suspend();
        break;
    case INPUT_END:
        screen->done = true;
        break;
    case INPUT_REDRAW:
        draw(screen, pacing_show_all);
        break;
    default:
        busy_begin(screen->busy);
        answer(screen, input);
        draw(screen, pacing_show_all);
    }
}

bool screen_run(Screen *screen, GError **error)
{
    if (!terminal_open(error))
        return false;
    const bool themed = canvas_use_theme(NULL, error);
    screen->busy = busy_new();
    if (themed)
        draw(screen, pacing_show_all);
    while (themed && !screen->done) {
        const uint64_t owed_ns = screen->pacing.owed ? screen->pacing.whole_from_ns : TERMINAL_FOREVER;
        take_input(screen, terminal_wait(MIN(screen->next_tick_ns, owed_ns), screen->watched_fd));
    }
    g_clear_pointer(&screen->busy, busy_free);
    terminal_close();
    return themed;
}
