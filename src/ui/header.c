/* The lines above the view: what is profiled and how, the trend, the tabs, and what narrows the figures. */
#include "base/clock.h"
#include "ui/grid.h"
#include "ui/views.h"

enum {
    GAP = 2,
    LEAST_COMMAND_WIDTH = 14,
    ROOMY_HEIGHT = 14,
    MOST_PARTS = 16,
};

/* Parts of a line, of which the least needed give way on a narrow screen. */
typedef struct {
    struct {
        char *text;
        Role role;
        int need;
    } parts[MOST_PARTS];
    int count;
} Parts;

G_GNUC_PRINTF(4, 5) static void add(Parts *parts, int need, Role role, const char *format, ...)
{
    if (parts->count == MOST_PARTS)
        return;
    va_list arguments;
    va_start(arguments, format);
    parts->parts[parts->count].text = g_strdup_vprintf(format, arguments);
    parts->parts[parts->count].role = role;
    parts->parts[parts->count++].need = need;
    va_end(arguments);
}

/* Returns the width of what is left. */
static int fit(Parts *parts, int room)
{
    for (;;) {
        int width = 0, least = -1;
        for (int i = 0; i < parts->count; i++) {
            if (!parts->parts[i].text)
                continue;
            width += GAP + canvas_text_width(parts->parts[i].text);
            if (least < 0 || parts->parts[i].need <= parts->parts[least].need)
                least = i;
        }
        if (width <= room || least < 0)
            return width;
        g_clear_pointer(&parts->parts[least].text, g_free);
    }
}

static void draw_and_free(Parts *parts, Pen *pen)
{
    for (int i = 0; i < parts->count; i++) {
        if (!parts->parts[i].text)
            continue;
        pen->x += GAP;
        pen_text(pen, parts->parts[i].role, parts->parts[i].text);
        g_free(parts->parts[i].text);
    }
}

static bool has_source(const Query *query, EventSource source)
{
    for (size_t i = 0; i < query_column_count(query); i++)
        if (query_column(query, i)->source == source)
            return true;
    return false;
}

static void add_state(Parts *parts, const Browser *browser, Side side)
{
    const Summary *summary = browser->snapshot->summaries[side];
    const uint32_t seconds = browser->snapshot->end_ms[side] / 1000;
    const bool live = browser->config->live && side == SIDE_B;
    if (live && !summary->ending)
        add(parts, 9, ROLE_LIVE, "live %u:%02u", seconds / 60, seconds % 60);
    else if (summary->ending && *summary->ending)
        add(parts, live ? 9 : 5, live ? ROLE_WARNING : ROLE_TEXT, "%s", summary->ending);
    if ((!live || summary->ending) && summary->duration_ns)
        add(parts, 4, ROLE_TEXT, "%s", format_duration((double)summary->duration_ns).text);
}

static void add_quality(Parts *parts, const Summary *summary, bool with_zeros)
{
    const bool replayed = !isnan(summary->covered_share);
    const bool poorly = summary->covered_share < WELL_COVERED;
    if (replayed)
        add(parts, poorly ? 7 : 3, poorly ? ROLE_WARNING : ROLE_FAINT, "covered %.0f%%",
            floor(summary->covered_share * 100));
    if (summary->paused_share > 0)
        add(parts, 3, ROLE_FAINT, "paused %.*f%%", summary->paused_share < 0.01, summary->paused_share * 100);
    if (summary->lost_samples || with_zeros)
        add(parts, summary->lost_samples ? 8 : 2, summary->lost_samples ? ROLE_WARNING : ROLE_FAINT,
            "lost %s", format_count((double)summary->lost_samples).text);
}

static void draw_run(const Browser *browser, Side side, Area line)
{
    const Snapshot *snapshot = browser->snapshot;
    const RunFacts run = snapshot->runs[side];
    const char *name = browser_run_name(browser, side);
    const char *command = *run.command ? run.command : name, *engine = run.engine;

    Parts parts = {0};
    if (snapshot_is_diff(snapshot) && command != name)
        add(&parts, 3, ROLE_MODULE, "%s", name);
    if (run.run_count > 1)
        add(&parts, 4, ROLE_FAINT, "%u runs", run.run_count);
    else if (run.pid)
        add(&parts, 2, ROLE_FAINT, "pid %u", run.pid);
    add_state(&parts, browser, side);
    if (*run.cpu_name)
        add(&parts, 1, ROLE_FAINT, "%s", run.cpu_name);
    if (has_source(snapshot->queries[side], SOURCE_MODELLED))
        add(&parts, 6, ROLE_ACCENT, "%s%s~ is modelled", engine, *engine ? ": " : "");
    else if (*engine || has_source(snapshot->queries[side], SOURCE_IMPORTED))
        add(&parts, 6, ROLE_ACCENT, "%s", *engine ? engine : "imported");
    if (snapshot_is_diff(snapshot))
        add_quality(&parts, snapshot->summaries[side], false);

    Pen pen = pen_at(line, 0, ROLE_TITLE);
    pen_format(&pen, ROLE_BRAND, " %s ", snapshot_is_diff(snapshot) ? side_name(side) : "hotmiss");
    pen.x++;
    const int wanted = canvas_text_width(command);
    const int width = fit(&parts, pen_room(&pen) - 1 - MIN(wanted, MAX(LEAST_COMMAND_WIDTH, line.width / 4)));
    pen_field(&pen, ROLE_STRONG, command, MIN(wanted, pen_room(&pen) - 1 - width), ALIGN_NAME);
    draw_and_free(&parts, &pen);
}

static void draw_trend(Browser *browser, Pen *pen)
{
    const Column *column = browser_column(browser, browser->order.column);
    const double *trend = snapshot_trend(browser->snapshot, browser->order.column);
    double most = 0;
    for (int i = 0; i < TREND_STEPS; i++)
        most = fmax(most, trend[i]);
    g_autofree char *title = format_title(column);
    pen->x++;
    pen_field(pen, ROLE_TEXT, title, MIN(canvas_text_width(title), pen_room(pen) / 3), ALIGN_NAME);
    pen_text(pen, ROLE_TEXT,
             column->kind == COLUMN_RATIO || most == 0 ? " "
             : g_str_has_suffix(title, "/")            ? "s "
                                                       : "/s ");
    for (int i = 0; most > 0 && i < TREND_STEPS; i++)
        pen_level(pen, ROLE_BAR, isnan(trend[i]) ? 0 : fmax(trend[i] / most, 0.125));
}

static void draw_totals(Browser *browser, Area line)
{
    const Summary *summary = browser->snapshot->summaries[SIDE_B];
    Pen pen = pen_at(line, 0, ROLE_TEXT);
    Parts parts = {0}, quality = {0};
    add_quality(&quality, summary, browser->snapshot->runs[SIDE_B].target != TARGET_UNKNOWN);
    const int quality_width = fit(&quality, line.width - 1);
    pen.end -= quality_width + 1;
    if (browser->columns->len && pen_room(&pen) > 2 * TREND_STEPS - 8) {
        draw_trend(browser, &pen);
        const SummaryTotal *sorted = &summary->totals[browser->order.column];
        add(&parts, 2, ROLE_STRONG, "%s%s", format_marked(sorted->column, sorted->figure.value).text,
            sorted->column->kind == COLUMN_RATIO ? "" : " in all");
    }
    for (const SummaryTotal *total = summary->totals; total < summary->totals + summary->total_count; total++)
        if (total->column->metric && total->column != browser->snapshot->trend_column &&
            !total->column->detail && figure_known(total->figure))
            add(&parts, total->flagged, total->flagged ? ROLE_WARNING : ROLE_TEXT, "%s %s%s",
                total->column->title, format_marked(total->column, total->figure.value).text,
                total->flagged ? "!" : "");
    fit(&parts, pen_room(&pen));
    draw_and_free(&parts, &pen);
    pen.x = pen.end;
    pen.end += quality_width;
    draw_and_free(&quality, &pen);
}

G_GNUC_PRINTF(2, 3) static void warn(Area *area, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Pen pen = pen_at(area_take_top(area, 1), 0, ROLE_TEXT);
    pen.x++;
    pen_field(&pen, ROLE_WARNING, text, pen_room(&pen), ALIGN_LEFT);
}

static void draw_warnings(const Browser *browser, Side side, Area *area)
{
    const Summary *summary = browser->snapshot->summaries[side];
    if (summary->damage)
        warn(area, "Incomplete: %s", summary->damage);
    if (!(summary->covered_share < WELL_COVERED) || !summary->uncovered_reason)
        return;
    if (snapshot_is_diff(browser->snapshot))
        warn(area, "Not covered in %s: %s", side_name(side), summary->uncovered_reason);
    else
        warn(area, "Not covered by replay: %s", summary->uncovered_reason);
}

static void draw_differences(const Snapshot *snapshot, Area *area)
{
    g_autoptr(GArray) pairs = summary_compare(snapshot->summaries[SIDE_A], snapshot->summaries[SIDE_B]);
    g_autoptr(GString) labels = g_string_new(NULL);
    for (guint i = 0; i < pairs->len; i++)
        if (g_array_index(pairs, SummaryPair, i).notable)
            g_string_append_printf(labels, "%s%s", labels->len ? ", " : "",
                                   g_array_index(pairs, SummaryPair, i).label);
    if (!comparison_shares_events(snapshot->comparison))
        warn(area, "The runs have no event in common");
    else if (labels->len)
        warn(area, "The runs differ in: %s (%s shows how)", labels->str, actions[ACTION_SUMMARY].keys);
}

static void draw_tabs(Browser *browser, Area line)
{
    Pen pen = pen_at(line, 0, ROLE_TEXT);
    const char *titles[TAB_COUNT];
    int width = 0;
    for (int tab = 0; tab < TAB_COUNT; tab++) {
        titles[tab] = tab ? actions[ACTION_FUNCTIONS + tab].word : table_view_title(browser->tabs[0]);
        width += canvas_text_width(titles[tab]) + 4;
    }
    for (int tab = 0; tab < TAB_COUNT; tab++) {
        const bool current = tab == browser->tab;
        const int x = pen.x;
        pen_format(&pen, current ? ROLE_CURRENT_TAB : ROLE_KEY, " %s ", actions[ACTION_FUNCTIONS + tab].keys);
        if (current || width <= line.width)
            pen_format(&pen, current ? ROLE_CURRENT_TAB : ROLE_TAB, "%s ", titles[tab]);
        browser->tab_areas[tab] = (Area){x, line.y, pen.x - x, 1};
    }
}

static void draw_narrowings(Browser *browser, Area *area)
{
    const List *list = screen_top(&browser->screen)->list;
    Parts parts = {0};
    if (browser->frozen)
        add(&parts, 3, ROLE_WARNING, "[frozen: f resumes]");
    if (browser->recent)
        add(&parts, 2, ROLE_WARNING, "[last %d s]", RECENT_SECONDS);
    for (guint i = 0; i < browser->narrowings->len; i++)
        add(&parts, 2, ROLE_WARNING, "[%.60s]", g_array_index(browser->narrowings, Narrowing, i).label);
    if (list && list->filter)
        add(&parts, 2, ROLE_WARNING, "[filter %.60s]", list->filter);
    if (!parts.count)
        return;
    if (parts.count > browser->frozen)
        add(&parts, 1, ROLE_FAINT, "Esc undoes");
    Pen pen = pen_at(area_take_top(area, 1), 0, ROLE_TEXT);
    pen.x -= GAP - 1;
    fit(&parts, pen_room(&pen));
    draw_and_free(&parts, &pen);
}

void header_draw(Browser *browser, Area *area)
{
    const bool roomy = area->height >= ROOMY_HEIGHT;
    for (Side side = snapshot_first_side(browser->snapshot); side < SIDE_COUNT; side++)
        draw_run(browser, side, area_take_top(area, 1));
    if (roomy && !snapshot_is_diff(browser->snapshot))
        draw_totals(browser, area_take_top(area, 1));
    for (Side side = snapshot_first_side(browser->snapshot); roomy && side < SIDE_COUNT; side++)
        draw_warnings(browser, side, area);
    if (roomy && snapshot_is_diff(browser->snapshot))
        draw_differences(browser->snapshot, area);
    draw_tabs(browser, area_take_top(area, 1));
    draw_narrowings(browser, area);
}
