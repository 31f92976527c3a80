/* Puts the browser on the screen, and keeps it up with a live run. */
#include "ui/ui.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "ui/transcript_view.h"
#include "ui/views.h"

#define EAGER_NS (2 * NS_PER_SECOND) /* at the start, when the user waits for the first figures */
#define EAGER_STEP_NS (100 * NS_PER_MS)
#define STEP_NS NS_PER_SECOND
#define POLL_NS (5 * NS_PER_MS) /* for a refresh to finish */

enum {
    IDLE_PER_BUSY = 10 /* keeps refreshing from taking the target's CPU and the profile's lock */
};

bool ui_available(void)
{
    return terminal_exists();
}

static Area draw(Screen *screen, Area area)
{
    Browser *browser = (Browser *)screen;
    for (Side side = snapshot_first_side(browser->snapshot); side < SIDE_COUNT; side++)
        query_expect_few(browser->snapshot->queries[side]);
    header_draw(browser, &area);
    browser->transcript_area = (Area){0};
    if (browser->transcript && !browser->transcript_hidden && !transcript_is_view(screen_top(screen)))
        browser->transcript_area = transcript_draw_pane(browser->transcript, &area);
    return area;
}

static bool act(Screen *screen, Action action)
{
    return browser_act((Browser *)screen, action);
}

static bool offers(Screen *screen, Action action)
{
    return browser_offers((Browser *)screen, action);
}

static bool point(Screen *screen, Input input)
{
    Browser *browser = (Browser *)screen;
    if (input.kind != INPUT_CLICK)
        return false;
    for (Action tab = 0; tab < (Action)TAB_COUNT; tab++)
        if (area_contains(browser->tab_areas[tab], input.x, input.y))
            return browser_act(browser, ACTION_FUNCTIONS + tab);
    return area_contains(browser->transcript_area, input.x, input.y) && browser_act(browser, ACTION_OUTPUT);
}

static bool check_choices(const Browser *browser, GError **error)
{
    const Comparison *comparison = browser->snapshot->comparison;
    g_autoptr(GArray) columns = choose_columns(comparison, browser->config->columns, false, error);
    SortOrder order;
    return columns &&
           (!browser->config->sort || choose_order(comparison, browser->config->sort, &order, error));
}

static bool show_problem(Browser *browser)
{
    const UiLive *live = browser->config->live;
    g_autofree char *problem = live->take_problem ? live->take_problem(live->recording) : NULL;
    if (problem)
        screen_say(&browser->screen, ROLE_ERROR, "%s", problem);
    return problem;
}

/* By now a live run has all the columns that it will have. */
static bool show_wrong_choices(Browser *browser)
{
    g_autoptr(GError) error = NULL;
    if (!browser->choices_checked && !check_choices(browser, &error))
        screen_say(&browser->screen, ROLE_ERROR, "%s", error->message);
    browser->choices_checked = true;
    return error;
}

/* Returns whether the figures have changed. */
static bool keep_up(Browser *browser, uint64_t now, bool eager)
{
    if (browser->refresh) {
        if (!browser_end_refresh(browser))
            return false;
        screen_top(&browser->screen);
        const uint64_t busy_ns = browser->snapshot->cost_ns + clock_now_ns() - now;
        browser->next_refresh_ns =
            MAX(browser->next_refresh_ns, browser->refreshed_ns + busy_ns * (eager ? 2 : IDLE_PER_BUSY));
        return true;
    }
    if (now >= browser->next_refresh_ns) {
        browser->refreshed_ns = now;
        browser->next_refresh_ns = now + (eager ? EAGER_STEP_NS : STEP_NS);
        if (!browser->frozen && !snapshot_is_current(browser->snapshot))
            browser_begin_refresh(browser);
    }
    return false;
}

/* Changes when the first rows arrive and when the first misses do, which the user should not wait for. */
static size_t stage_of(Browser *browser)
{
    return list_length(view_ready(browser->tabs[0])->list) ? browser->order.column + 1 : 0;
}

static bool tick(Screen *screen)
{
    Browser *browser = (Browser *)screen;
    const uint64_t now = clock_now_ns();
    const bool eager = now < browser->started_ns + EAGER_NS;
    const size_t stage = eager ? stage_of(browser) : 0;
    const bool changed = keep_up(browser, now, eager) || browser->has_output;
    const bool urgent =
        show_problem(browser) || (eager ? stage != stage_of(browser) : show_wrong_choices(browser));
    if (urgent)
        screen->pacing.whole_from_ns = 0;
    browser->has_output = false;
    screen->next_tick_ns = browser->refresh ? now + POLL_NS : browser->next_refresh_ns;
    return changed || urgent;
}

static void read_output(Screen *screen)
{
    Browser *browser = (Browser *)screen;
    char bytes[64 << 10];
    const ssize_t length = read(screen->watched_fd, bytes, sizeof bytes);
    if (length > 0) {
        transcript_add(browser->transcript, bytes, (size_t)length);
        browser->has_output = true;
        screen->next_tick_ns = MIN(screen->next_tick_ns, clock_now_ns() + EAGER_STEP_NS);
    } else if (length == 0 || (errno != EAGAIN && errno != EINTR)) {
        screen->watched_fd = -1;
    }
}

bool ui_check(const UiConfig *config, GError **error)
{
    Theme theme;
    Nesting nesting;
    return theme_load(&theme, NULL, 0, error) && choose_nesting(config->by, &nesting, error);
}

static bool start(Browser *browser, GError **error)
{
    const UiConfig *config = browser->config;
    Nesting nesting;
    if (!ui_check(config, error) || !choose_nesting(config->by, &nesting, error) ||
        !browser_refresh(browser, error) || (!config->live && !check_choices(browser, error)))
        return false;
    browser->tabs[0] = table_view_new(browser, nesting, config->filter);
    screen_show(&browser->screen, view_ready(browser->tabs[0]));
    if (config->live) {
        browser->screen.next_tick_ns = 0;
        browser->screen.watched_fd = config->live->output_fd;
        browser->transcript = config->live->output_fd >= 0 ? transcript_new() : NULL;
    }
    return true;
}

bool ui_run(const UiConfig *config, GError **error)
{
    static const ScreenOps ops = {
        .draw = draw, .act = act, .point = point, .offers = offers, .tick = tick, .read = read_output};
    Browser browser;
    browser_init(&browser, &ops, config);
    const bool started = start(&browser, error);
    if (config->ready)
        config->ready(config->ready_data);
    const bool shown = started && screen_run(&browser.screen, error);
    browser_deinit(&browser);
    g_clear_pointer(&browser.transcript, transcript_free);
    return shown;
}
