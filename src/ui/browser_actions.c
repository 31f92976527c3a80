/* What the keys do that mean the same in every view of a profile. */
#include "events/catalog.h"
#include "ui/events_view.h"
#include "ui/grid.h"
#include "ui/menu.h"
#include "ui/page.h"
#include "ui/transcript_view.h"
#include "ui/views.h"

static void show_tab(Browser *browser, int tab)
{
    static View *(*const makers[TAB_COUNT])(Browser *) = {NULL,
                                                          calls_view_new,
                                                          flame_view_new,
                                                          objects_view_new,
                                                          conflicts_view_new,
                                                          timeline_view_new,
                                                          summary_view_new};
    if (tab > 0 && !browser->tabs[tab])
        browser->tabs[tab] = makers[tab](browser);
    browser->tab = tab;
    screen_show(&browser->screen, browser->tabs[tab]);
}

/* The name counts as the column left of the first. */
static void sort_by_neighbour(Browser *browser, int step)
{
    const SortKey key = browser->order.key;
    const int position = (int)browser_sort_position(browser) + step;
    if (key == SORT_NAME || key == SORT_MODULE) {
        if (step > 0)
            browser_sort(browser, SORT_B, browser_shown_column(browser, 0));
    } else if (position < 0) {
        browser_sort(browser, SORT_NAME, browser->order.column);
    } else if (position < (int)browser->columns->len) {
        browser_sort(browser, key, browser_shown_column(browser, (guint)position));
    }
}

static void sort_by_next_part(Browser *browser)
{
    static const SortKey next[] = {
        [SORT_A] = SORT_B,           [SORT_B] = SORT_DELTA,   [SORT_DELTA] = SORT_RATIO,
        [SORT_RATIO] = SORT_VERDICT, [SORT_VERDICT] = SORT_A, [SORT_NAME] = SORT_A,
        [SORT_MODULE] = SORT_A};
    if (snapshot_is_diff(browser->snapshot))
        browser_sort(browser, next[browser->order.key], browser->order.column);
}

static void sort_as_chosen(Screen *screen, const MenuItem *item)
{
    Browser *browser = (Browser *)screen;
    size_t column = browser->order.column;
    if (item->name)
        comparison_find_column(browser->snapshot->comparison, item->name, &column, NULL);
    browser_sort(browser, (SortKey)item->value, column);
}

static void add_column_item(Menu *menu, const Column *column, int value, bool ticked)
{
    g_autofree char *title = format_title(column);
    menu_add(menu, (MenuItem){column->name, value, title, column->description, ticked});
}

static void choose_sort(Browser *browser)
{
    const SortOrder order = browser->order;
    const bool by_text = order.key == SORT_NAME || order.key == SORT_MODULE;
    Menu *menu = menu_open(&browser->screen, "Sort by", sort_as_chosen);
    for (SortKey key = snapshot_is_diff(browser->snapshot) ? SORT_B : SORT_NAME; key <= SORT_MODULE; key++)
        menu_add(menu,
                 (MenuItem){.value = (int)key, .label = grid_key_name(key), .ticked = key == order.key});
    for (size_t column = 0; column < browser_column_count(browser); column++)
        add_column_item(menu, browser_column(browser, column), by_text ? SORT_B : (int)order.key,
                        !by_text && column == order.column);
}

static void show_ticked_columns(Screen *screen, const MenuItem *items, size_t count)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        if (items[i].ticked)
            g_string_append_printf(names, "%s%s", names->len ? "," : "", items[i].name);
    if (names->len)
        browser_show_columns((Browser *)screen, g_strdup(names->str));
    else
        screen_say(screen, ROLE_WARNING, "The last column stays until another is ticked");
}

static void choose_shown_columns(Browser *browser)
{
    Menu *menu = menu_open_checklist(&browser->screen, "Columns", show_ticked_columns);
    for (guint i = 0; i < browser->columns->len; i++)
        add_column_item(menu, browser_column(browser, browser_shown_column(browser, i)), 0, true);
    for (size_t column = 0; column < browser_column_count(browser); column++)
        if (!browser_shows_column(browser, column))
            add_column_item(menu, browser_column(browser, column), 0, false);
}

static void explain_column(Browser *browser)
{
    static const char *const sources[] = {
        [SOURCE_MEASURED] = "Measured: sampled while the program ran.",
        [SOURCE_MODELLED] =
            "Modelled, as the ~ says: short stretches of the program were replayed through a model "
            "of the caches and scaled up to the whole run. The model counts stores as well as loads, and "
            "knows neither "
            "prefetchers nor other programs.",
        [SOURCE_IMPORTED] = "Imported: as another tool recorded it."};
    const Column *column = browser_column(browser, browser->order.column);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s\n\n%s", column->description ? column->description : column->name,
                    sources[column->source]);
    if (column->multiplexed)
        g_string_append(text, " It shared a counter with other events, and is scaled up to the whole time.");
    if (column->threshold > 0)
        g_string_append_printf(text, " A ! marks a row that is surely above %s.",
                               format_value(column, column->threshold).text);
    g_string_append_printf(text,
                           "\n\n± is half the 95%% interval, and - is unknown, not 0. On the command line "
                           "this column is %s.",
                           column->name);
    const char *cpu = browser->snapshot->runs[SIDE_B].cpu_id;
    g_autofree char *details =
        *cpu && column->source == SOURCE_MEASURED && !column->metric && column->kind == COLUMN_COUNT
            ? event_explain(cpu, column->name, NULL)
            : NULL;
    if (details)
        g_string_append_printf(text, "\n\n%s", details);
    g_autofree char *title = format_title(column);
    page_pop_up(&browser->screen, title, text->str);
}

static void add_metric(Screen *screen, const char *text, PromptState state)
{
    Browser *browser = (Browser *)screen;
    if (state != PROMPT_ACCEPTED || !*text)
        return;
    g_ptr_array_add(browser->metrics, g_strdup(text));
    if (!browser_update(browser)) {
        g_ptr_array_set_size(browser->metrics, (gint)browser->metrics->len - 1);
        screen_prompt(screen, screen->prompt_label, text, add_metric);
        return;
    }
    g_autofree char *name = g_strstrip(g_strndup(text, strcspn(text, "=")));
    size_t column;
    if (comparison_find_column(browser->snapshot->comparison, name, &column, NULL))
        browser_sort(browser, SORT_B, column);
}

static void change_units(Browser *browser)
{
    static const char *const names[] = {"counts", "shares of the whole", "rates per second"};
    browser->units = (browser->units + 1) % UNITS_COUNT;
    screen_say(&browser->screen, ROLE_TEXT, "Showing %s", names[browser->units]);
}

static bool act_on_columns(Browser *browser, Action action)
{
    switch (action) {
    case ACTION_SORT_LEFT:
    case ACTION_SORT_RIGHT:
        sort_by_neighbour(browser, action == ACTION_SORT_LEFT ? -1 : 1);
        break;
    case ACTION_SORT:
        choose_sort(browser);
        break;
    case ACTION_SORT_PART:
        sort_by_next_part(browser);
        break;
    case ACTION_INVERT:
    case ACTION_TOTAL:
        browser->order.inverted ^= action == ACTION_INVERT;
        browser->order.total ^= action == ACTION_TOTAL;
        browser->resorts++;
        screen_invalidate(&browser->screen);
        break;
    case ACTION_EXPLAIN:
        explain_column(browser);
        break;
    case ACTION_COLUMNS:
        choose_shown_columns(browser);
        break;
    case ACTION_METRIC:
        screen_prompt(&browser->screen, "NAME=FORMULA", NULL, add_metric);
        break;
    case ACTION_UNITS:
        change_units(browser);
        break;
    default:
        return false;
    }
    return true;
}

static char *expand_home(const char *path)
{
    return g_str_has_prefix(path, "~/") ? g_build_filename(g_get_home_dir(), path + 2, NULL) : g_strdup(path);
}

static void save_as(Screen *screen, const char *text, PromptState state)
{
    const UiLive *live = ((Browser *)screen)->config->live;
    if (state != PROMPT_ACCEPTED || !*text)
        return;
    g_autofree char *path = expand_home(text);
    g_autoptr(GError) error = NULL;
    const UiConfig *config = ((Browser *)screen)->config;
    busy_insist(screen->busy);
    if (live && live->save ? live->save(live->recording, path, &error)
                           : config->save(config->profile, path, &error)) {
        screen_say(screen, ROLE_LIVE, "Saved as %s", path);
    } else {
        screen_say(screen, ROLE_ERROR, "%s", error->message);
        screen_prompt(screen, screen->prompt_label, text, save_as);
    }
}

static void set_source_path(Screen *screen, const char *text, PromptState state)
{
    Browser *browser = (Browser *)screen;
    if (state != PROMPT_ACCEPTED)
        return;
    g_free(browser->source_path);
    browser->source_path = *text ? expand_home(text) : NULL;
    screen_invalidate(screen);
}

static void send_line(Screen *screen, const char *text, PromptState state)
{
    const UiLive *live = ((Browser *)screen)->config->live;
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    if (state == PROMPT_ACCEPTED)
        live->send_input(live->recording, line, strlen(line));
}

void browser_replay(Browser *browser, const Pair *pair)
{
    const UiLive *live = browser->config->live;
    const Grouping grouping = pair->key->grouping;
    if (!browser_offers(browser, ACTION_REPLAY)) {
        screen_say(&browser->screen, ROLE_WARNING,
                   "Picking a process to replay is for live runs with -a or -C");
        return;
    }
    if ((grouping != BY_PROCESS && grouping != BY_THREAD) || !pair->rows[SIDE_B]) {
        show_tab(browser, 0);
        table_view_group(browser->tabs[0], &(Nesting){{BY_PROCESS}, 1});
        screen_say(&browser->screen, ROLE_TEXT,
                   "Move to a process and press p again. Replay pauses it briefly.");
        return;
    }
    snapshot_lock(browser->snapshot);
    const uint32_t pid = profile_thread(browser->config->profile, row_key(pair->rows[SIDE_B])->id)->pid;
    snapshot_unlock(browser->snapshot);
    g_autoptr(GError) error = NULL;
    if (live->replay_process(live->recording, (pid_t)pid, &error))
        screen_say(&browser->screen, ROLE_LIVE, "Replaying process %u", pid);
    else
        screen_say(&browser->screen, ROLE_ERROR, "%s", error->message);
}

bool browser_offers(const Browser *browser, Action action)
{
    const UiLive *live = browser->config->live;
    switch (action) {
    case ACTION_FREEZE:
    case ACTION_RESTART:
        return browser_is_recording(browser) || browser->frozen;
    case ACTION_SAVE:
        return (live && live->save) || browser->config->save;
    case ACTION_REPLAY:
        return browser_is_recording(browser) && live->replay_process &&
               browser->snapshot->runs[SIDE_B].target == TARGET_MACHINE;
    case ACTION_TYPE:
        return browser_is_recording(browser) && live->send_input;
    case ACTION_OUTPUT:
    case ACTION_OUTPUT_PANE:
        return browser->transcript;
    case ACTION_SORT_PART:
        return snapshot_is_diff(browser->snapshot);
    default:
        return true;
    }
}

static void count_afresh(Browser *browser)
{
    const uint32_t now_ms = MAX(snapshot_now_ms(browser->snapshot), 1);
    browser->frozen = false;
    browser_select_time(browser, (Narrowing){.scopes[SIDE_B].from_ms = now_ms,
                                             .label = g_strdup_printf("since %.1f s", now_ms / 1000.0)});
}

static bool act_on_run(Browser *browser, Action action)
{
    switch (action) {
    case ACTION_FREEZE:
        browser->frozen = !browser->frozen;
        browser->frozen_ms = browser->snapshot->end_ms[SIDE_B];
        if (!browser->frozen)
            browser_update(browser);
        break;
    case ACTION_RESTART:
        count_afresh(browser);
        break;
    case ACTION_RECENT:
        browser->recent = !browser->recent;
        browser_update(browser);
        break;
    case ACTION_SAVE:
        screen_prompt(&browser->screen, "Save the session as", NULL, save_as);
        break;
    case ACTION_TYPE:
        screen_prompt(&browser->screen, "Input for the command", NULL, send_line);
        break;
    case ACTION_OUTPUT:
        transcript_toggle_view(browser->transcript, &browser->screen);
        break;
    case ACTION_OUTPUT_PANE:
        browser->transcript_hidden = !browser->transcript_hidden;
        break;
    default:
        return false;
    }
    return true;
}

bool browser_act(Browser *browser, Action action)
{
    if (!browser_offers(browser, action)) {
        screen_say(&browser->screen, ROLE_WARNING, "Not in this kind of session: %s", actions[action].help);
    } else if (action >= ACTION_FUNCTIONS && action <= ACTION_SUMMARY) {
        show_tab(browser, (int)(action - ACTION_FUNCTIONS));
    } else if (action == ACTION_NEXT_PANE || action == ACTION_PREVIOUS_PANE) {
        show_tab(browser, (browser->tab + (action == ACTION_NEXT_PANE ? 1 : TAB_COUNT - 1)) % TAB_COUNT);
    } else if (action == ACTION_GROUP) {
        show_tab(browser, 0);
        table_view_group(browser->tabs[0], NULL);
    } else if (action == ACTION_BACK || action == ACTION_WIDEN) {
        browser_widen(browser, action == ACTION_WIDEN);
    } else if (action == ACTION_SOURCE_PATH) {
        screen_prompt(&browser->screen, "Source folder", browser->source_path, set_source_path);
    } else if (action == ACTION_EVENTS) {
        events_view_open(&browser->screen, browser->picked_events);
    } else {
        return act_on_run(browser, action) || (browser->columns->len && act_on_columns(browser, action));
    }
    return true;
}
