/* The columns over time: the sort column as a chart, and each of the others as a line. A range that is
 * selected here narrows every other view. */
#include "ui/grid.h"
#include "ui/views.h"

enum {
    LABEL_WIDTH = 13,
    VALUE_WIDTH = 10,
    LEAST_STEP_MS = 10,
    LEAST_TICK_SPACING = 8,
    PAGE_CELLS = 12,
    TALLEST_CHART = 16,
};

typedef struct {
    View view;
    const Snapshot *snapshot; /* of the whole run */
    GHashTable *series;       /* by column and side: one value for each cell */
    uint32_t length_ms;
    double cursor_ms, mark_ms; /* the mark is NAN unless a range has been started */
    Area plot;
} TimelineView;

static void load(View *view)
{
    TimelineView *timeline = (TimelineView *)view;
    g_hash_table_remove_all(timeline->series);
    timeline->snapshot = browser_all_time(browser_of(view));
    timeline->length_ms = 0;
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (timeline->snapshot->queries[side])
            timeline->length_ms =
                MAX(timeline->length_ms, (uint32_t)(query_seconds(timeline->snapshot->queries[side]) * 1000));
}

static double cell_ms(const TimelineView *timeline)
{
    return (double)timeline->length_ms / timeline->plot.width;
}

static int cell_at(const TimelineView *timeline, double ms)
{
    return CLAMP((int)(ms / cell_ms(timeline)), 0, timeline->plot.width - 1);
}

static const double *series_of(TimelineView *timeline, const Column *column, Side side)
{
    void *key = (void *)((uintptr_t)column + side);
    double *cells = g_hash_table_lookup(timeline->series, key);
    if (cells)
        return cells;
    const double length_ms = query_seconds(timeline->snapshot->queries[side]) * 1000;
    const int used = MIN((int)lround(length_ms / cell_ms(timeline)), timeline->plot.width);
    const int steps = MAX(MIN(used, (int)(length_ms / LEAST_STEP_MS)), 1);
    cells = g_new(double, (size_t)timeline->plot.width);
    size_t number;
    const bool found = comparison_find_column(timeline->snapshot->comparison, column->name, &number, NULL);
    if (found)
        snapshot_series(timeline->snapshot, side, number, cells, (size_t)steps);
    /* In a short run a step is stretched over several cells. */
    for (int i = timeline->plot.width; i-- > 0;)
        cells[i] = found && i < used ? cells[i * steps / used] : NAN;
    g_hash_table_insert(timeline->series, key, cells);
    return cells;
}

static double peak_of(TimelineView *timeline, const Column *column)
{
    double peak = 0;
    for (Side side = snapshot_first_side(timeline->snapshot); side < SIDE_COUNT; side++) {
        const double *cells = series_of(timeline, column, side);
        for (int i = 0; i < timeline->plot.width; i++)
            peak = fmax(peak, cells[i]);
    }
    return peak;
}

/* The cells of the range being selected, or else of the one in force. */
static bool in_range(const TimelineView *timeline, const Scope *scope, int cell)
{
    if (!isnan(timeline->mark_ms))
        return cell >= cell_at(timeline, fmin(timeline->mark_ms, timeline->cursor_ms)) &&
               cell <= cell_at(timeline, fmax(timeline->mark_ms, timeline->cursor_ms));
    const double middle = (cell + 0.5) * cell_ms(timeline);
    return (scope->from_ms || scope->to_ms) && middle >= scope->from_ms &&
           (!scope->to_ms || middle < scope->to_ms);
}

static void draw_chart(TimelineView *timeline, Area area, const Column *column, Side side, Role role)
{
    const double *cells = series_of(timeline, column, side);
    const double peak = peak_of(timeline, column);
    const int cursor = cell_at(timeline, timeline->cursor_ms);
    const Scope scope = browser_scope(browser_of(&timeline->view), SIDE_B);
    g_autofree char *title = format_title(column);
    for (int line = 0; line < area.height; line++) {
        const bool bottom = line == area.height - 1;
        Pen pen = pen_at(area, line, ROLE_TEXT);
        if (bottom) {
            pen_format(&pen, ROLE_FAINT, " %s", snapshot_is_diff(timeline->snapshot) ? side_name(side) : "");
            pen.x += snapshot_is_diff(timeline->snapshot);
            pen_field(&pen, role == ROLE_BAR ? ROLE_TEXT : ROLE_STRONG, title, LABEL_WIDTH - pen.x,
                      ALIGN_LEFT);
        } else if (line == 0) {
            pen_field(&pen, ROLE_FAINT, grid_format_rate(column, peak).text, LABEL_WIDTH - 1, ALIGN_RIGHT);
        }
        pen.x = timeline->plot.x;
        for (int i = 0; i < timeline->plot.width; i++) {
            const double filled = cells[i] / peak * area.height - (area.height - 1 - line);
            pen.backdrop = i == cursor                     ? ROLE_CURSOR
                           : in_range(timeline, &scope, i) ? ROLE_IDLE_CURSOR
                                                           : ROLE_TEXT;
            if (bottom && isnan(cells[i]))
                pen_text(&pen, ROLE_FAINT, "·");
            else
                pen_level(&pen, role, bottom ? fmax(filled, 0.125) : filled);
        }
        pen.backdrop = ROLE_TEXT;
        if (bottom)
            pen_field(&pen, ROLE_TEXT, grid_format_rate(column, cells[cursor]).text, VALUE_WIDTH - 1,
                      ALIGN_RIGHT);
    }
}

/* 1, 2 or 5 times a power of ten. */
static uint64_t tick_step_ms(const TimelineView *timeline)
{
    uint64_t step = 1;
    for (int i = 0; (double)step < LEAST_TICK_SPACING * cell_ms(timeline); i++)
        step = i % 3 == 1 ? step * 5 / 2 : step * 2;
    return step;
}

static void draw_axis(const TimelineView *timeline, Area area)
{
    const Scope scope = browser_scope(browser_of(&timeline->view), SIDE_B);
    Pen pen = pen_at(area, 0, ROLE_TEXT), labels = pen_at(area, 1, ROLE_TEXT);
    pen.x = timeline->plot.x;
    uint64_t tick_ms = 0;
    for (int i = 0; i < timeline->plot.width; i++) {
        const bool selected = in_range(timeline, &scope, i),
                   tick = (double)tick_ms < (i + 1) * cell_ms(timeline);
        const bool current = i == cell_at(timeline, timeline->cursor_ms);
        labels.x = pen.x;
        pen_text(&pen, current || selected ? ROLE_ACCENT : ROLE_BORDER,
                 current    ? "▲"
                 : selected ? "█"
                 : tick     ? "┬"
                            : "─");
        if (tick) {
            pen_format(&labels, ROLE_FAINT, tick_ms ? "%gs" : "%g", (double)tick_ms / 1000);
            tick_ms += tick_step_ms(timeline);
        }
    }
}

static void draw_heading(const TimelineView *timeline, Area line)
{
    Pen pen = pen_at(line, 0, ROLE_HEADING);
    pen_format(&pen, ROLE_TEXT, " At %.2f s", timeline->cursor_ms / 1000);
    if (!isnan(timeline->mark_ms))
        pen_format(&pen, ROLE_TEXT, ", selecting from %.2f s: Enter narrows every view",
                   timeline->mark_ms / 1000);
    if (pen_room(&pen) > 2 * LABEL_WIDTH)
        pen_field(&pen, ROLE_TEXT, "· is unknown", pen_room(&pen) - 1, ALIGN_RIGHT);
}

static void draw(View *view, Area area)
{
    TimelineView *timeline = (TimelineView *)view;
    const Browser *browser = browser_of(view);
    if (!timeline->length_ms || !browser->columns->len) {
        area_notice(area,
                    browser_is_recording(browser) ? "Waiting for samples." : "This recording has no times.");
        return;
    }
    const Area plot = {area.x + LABEL_WIDTH, area.y, area.width - LABEL_WIDTH - VALUE_WIDTH, area.height};
    if (plot.width != timeline->plot.width)
        g_hash_table_remove_all(timeline->series);
    timeline->plot = plot;
    draw_heading(timeline, area_take_top(&area, 1));

    const Side first = snapshot_first_side(timeline->snapshot);
    const int sides = SIDE_COUNT - (int)first, others = ((int)browser->columns->len - 1) * sides;
    const int tall =
        MAX(CLAMP(area.height - 2 - 2 * others, area.height / 2, TALLEST_CHART * sides) / sides, 1);
    for (Side side = first; side < SIDE_COUNT; side++)
        draw_chart(timeline, area_take_top(&area, tall), browser_column(browser, browser->order.column), side,
                   ROLE_HOT);
    draw_axis(timeline, area_take_top(&area, 2));
    const int pitch = CLAMP(area.height / MAX(others, 1), 1, TALLEST_CHART / 3), gap = pitch > 2;
    for (guint i = 0; i < browser->columns->len; i++)
        for (Side side = first;
             side < SIDE_COUNT && area.height >= pitch && i != browser_sort_position(browser); side++) {
            area_take_top(&area, gap);
            draw_chart(timeline, area_take_top(&area, pitch - gap),
                       browser_column(browser, browser_shown_column(browser, i)), side, ROLE_BAR);
        }
}

static void move_to(TimelineView *timeline, int cell)
{
    timeline->cursor_ms = (CLAMP(cell, 0, timeline->plot.width - 1) + 0.5) * cell_ms(timeline);
}

static void select_range(TimelineView *timeline)
{
    const int first = cell_at(timeline, fmin(timeline->mark_ms, timeline->cursor_ms));
    const int last = cell_at(timeline, fmax(timeline->mark_ms, timeline->cursor_ms));
    const Scope scope = {.from_ms = (uint32_t)(first * cell_ms(timeline)),
                         .to_ms = (uint32_t)ceil((last + 1) * cell_ms(timeline))};
    timeline->mark_ms = NAN;
    browser_select_time(
        browser_of(&timeline->view),
        (Narrowing){{scope, scope},
                    g_strdup_printf("%.2f s to %.2f s", scope.from_ms / 1000.0, scope.to_ms / 1000.0)});
}

static bool act(View *view, Action action)
{
    TimelineView *timeline = (TimelineView *)view;
    if (!timeline->length_ms || !timeline->plot.width)
        return false;
    const int width = timeline->plot.width;
    const int steps[] = {[ACTION_LEFT] = -1,
                         [ACTION_RIGHT] = 1,
                         [ACTION_PAGE_UP] = -PAGE_CELLS,
                         [ACTION_PAGE_DOWN] = PAGE_CELLS,
                         [ACTION_FIRST] = -width,
                         [ACTION_LAST] = width};
    const bool marked = !isnan(timeline->mark_ms);
    if (action < G_N_ELEMENTS(steps) && steps[action])
        move_to(timeline, cell_at(timeline, timeline->cursor_ms) + steps[action]);
    else if (action == ACTION_UP || action == ACTION_DOWN)
        browser_act(browser_of(view), action == ACTION_UP ? ACTION_SORT_LEFT : ACTION_SORT_RIGHT);
    else if ((action == ACTION_MARK || action == ACTION_ENTER) && marked)
        select_range(timeline);
    else if (action == ACTION_MARK || action == ACTION_ENTER)
        timeline->mark_ms = timeline->cursor_ms;
    else if (action == ACTION_BACK && marked)
        timeline->mark_ms = NAN;
    else
        return false;
    return true;
}

static bool point(View *view, Input input)
{
    TimelineView *timeline = (TimelineView *)view;
    if (input.kind == INPUT_WHEEL)
        return act(view, input.code < 0 ? ACTION_LEFT : ACTION_RIGHT);
    if (!timeline->length_ms || !area_contains(timeline->plot, input.x, input.y))
        return false;
    move_to(timeline, input.x - timeline->plot.x);
    return act(view, ACTION_MARK);
}

static void deinit(View *view)
{
    g_hash_table_unref(((TimelineView *)view)->series);
}

View *timeline_view_new(Browser *browser)
{
    static const ViewOps ops = {.load = load, .draw = draw, .act = act, .point = point, .deinit = deinit};
    static const Hint hints[] = {{ACTION_LEFT, ""},
                                 {ACTION_RIGHT, "move"},
                                 {ACTION_MARK, "select a range"},
                                 {ACTION_SORT_LEFT, ""},
                                 {ACTION_SORT_RIGHT, "column"},
                                 {ACTION_BACK, "undo"},
                                 {ACTION_FREEZE, NULL},
                                 {ACTION_METRIC, NULL},
                                 {ACTION_COLUMNS, NULL},
                                 {0}};
    TimelineView *timeline = view_new(sizeof *timeline, &ops, &browser->screen, hints);
    timeline->series = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    timeline->mark_ms = NAN;
    return &timeline->view;
}
