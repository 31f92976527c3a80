/* Source lines that suffer cache conflicts, and for the cursor's line why, and what to change. In a diff each
 * run's lines are listed. */
#include "query/conflicts.h"
#include "ui/grid.h"
#include "ui/page.h"
#include "ui/views.h"

enum {
    LEVEL_WIDTH = 5,
    FIGURE_WIDTH = 9,
    FIGURE_COUNT = 5,
    WIDEST_PLACE = 60,
    LABEL_WIDTH = 10,
    TEXT_WIDTH = 110,
    DETAILS_HEIGHT = 13,
};

typedef struct {
    const ConflictSite *site;
    Side side;
} Entry;

typedef struct {
    View view;
    List list;
    Conflicts *conflicts[SIDE_COUNT];
    GArray *entries; /* the flagged of both runs first */
} ConflictsView;

static bool is_diff(const ConflictsView *view)
{
    return snapshot_is_diff(browser_of(&view->view)->snapshot);
}

static void load(View *base)
{
    ConflictsView *view = (ConflictsView *)base;
    const Snapshot *snapshot = browser_of(base)->snapshot;
    for (Side side = snapshot_first_side(snapshot); side < SIDE_COUNT; side++) {
        g_clear_pointer(&view->conflicts[side], conflicts_free);
        snapshot_lock(snapshot);
        view->conflicts[side] = conflicts_find(snapshot->queries[side]);
        snapshot_unlock(snapshot);
    }
    g_array_set_size(view->entries, 0);
    for (int flagged = 1; flagged >= 0; flagged--)
        for (Side side = snapshot_first_side(snapshot); side < SIDE_COUNT; side++)
            for (size_t i = 0; i < view->conflicts[side]->count; i++)
                if (view->conflicts[side]->sites[i].flagged == flagged)
                    g_array_append_val(view->entries, ((Entry){&view->conflicts[side]->sites[i], side}));
    list_load(&view->list);
}

static void list_entries(List *list, G_GNUC_UNUSED const ListLine *parent, GPtrArray *items)
{
    const ConflictsView *view = list->owner;
    for (guint i = 0; i < view->entries->len; i++)
        g_ptr_array_add(items, &g_array_index(view->entries, Entry, i));
}

static uint64_t entry_identity(const void *item)
{
    const Entry *entry = item;
    return (uint64_t)entry->site->function << 32 |
           (entry->site->line * LEVEL_COUNT + entry->site->level) * SIDE_COUNT | entry->side;
}

static bool entry_matches(const void *item, const char *text)
{
    return conflict_site_matches(((const Entry *)item)->site, text);
}

static char *place_of(const ConflictSite *site)
{
    g_autofree char *line = format_place(site->file, site->line);
    return site->line ? g_strjoin(" ", line, site->function_name, NULL) : g_strdup(site->function_name);
}

static int figure_count(int width)
{
    return CLAMP((width - WIDEST_PLACE / 2) / FIGURE_WIDTH, 1, FIGURE_COUNT);
}

static void draw_columns(const ConflictsView *view, Pen *pen, Role role, const char *side, const char *place,
                         const char *level, const char *const figures[FIGURE_COUNT])
{
    const int count = figure_count(pen_room(pen));
    if (is_diff(view))
        pen_field(pen, role, side, 2, ALIGN_LEFT);
    pen_field(pen, screen_highlight(view->view.screen, place, role), place,
              MIN(pen_room(pen) - LEVEL_WIDTH - count * FIGURE_WIDTH - 1, WIDEST_PLACE), ALIGN_LEFT);
    pen_field(pen, role, level, LEVEL_WIDTH, ALIGN_RIGHT);
    for (int i = 0; i < count; i++)
        pen_field(pen, role, figures[i], FIGURE_WIDTH, ALIGN_RIGHT);
}

static void draw_entry(List *list, const ListLine *line, Pen *pen)
{
    const Entry *entry = line->item;
    const ConflictSite *site = entry->site;
    g_autofree char *place = place_of(site);
    g_autofree char *stride = site->stride ? g_strdup_printf("%u", site->stride) : g_strdup("varies");
    const Formatted conflicts = format_count(site->conflicts.value),
                    misses = format_count(site->misses.value), stay = format_count(site->stay),
                    even = format_count(site->even_stay);
    pen_text(pen, ROLE_HOTTEST, site->flagged ? " ! " : "   ");
    draw_columns(list->owner, pen, site->flagged ? ROLE_HOTTEST : ROLE_TEXT, side_name(entry->side), place,
                 conflict_level_name(site->level),
                 (const char *[]){conflicts.text, misses.text, stay.text, even.text, stride});
}

static void draw_paragraph(Area *area, const char *label, Role role, const char *text)
{
    g_auto(GStrv) lines = canvas_wrap(text, MIN(area->width - LABEL_WIDTH - 1, TEXT_WIDTH));
    for (char **line = lines; *line; line++) {
        Pen pen = pen_at(area_take_top(area, 1), 0, ROLE_TEXT);
        pen.x++;
        pen_field(&pen, ROLE_FAINT, line == lines ? label : "", LABEL_WIDTH - 1, ALIGN_LEFT);
        pen_text(&pen, role, *line);
    }
}

static void draw_pressure(const ConflictSite *site, Area area)
{
    const int room = area.width - LABEL_WIDTH, merged = (PRESSURE_BUCKETS + room - 1) / room;
    for (int line = 0; line < area.height; line++) {
        const bool bottom = line == area.height - 1;
        Pen pen = pen_at(area, line, ROLE_TEXT);
        pen_field(&pen, ROLE_FAINT, bottom ? " Per set" : "", LABEL_WIDTH, ALIGN_LEFT);
        for (int first = 0; first < PRESSURE_BUCKETS; first += merged) {
            double share = 0;
            for (int i = first; i < MIN(first + merged, PRESSURE_BUCKETS); i++)
                share = fmax(share, site->pressure[i]);
            const double filled = share * area.height - (area.height - 1 - line);
            if (bottom && share == 0)
                pen_text(&pen, ROLE_FAINT, "·");
            else
                pen_level(&pen, site->flagged ? ROLE_HOTTEST : ROLE_BAR,
                          bottom ? fmax(filled, 0.125) : filled);
        }
        if (bottom && site->set_count > PRESSURE_BUCKETS && pen_room(&pen) > LABEL_WIDTH)
            pen_format(&pen, ROLE_FAINT, " modulo %d", PRESSURE_BUCKETS);
    }
}

static void draw_details(const ConflictSite *site, Area area)
{
    g_autofree char *place = place_of(site);
    area_rule(area_take_top(&area, 1), ROLE_STRONG, place);
    draw_paragraph(&area, site->flagged ? "Remedy" : "Verdict", ROLE_STRONG, site->remedy);
    g_autofree char *stride = site->stride
                                  ? g_strdup_printf("%u bytes, which reaches %u of the %u sets", site->stride,
                                                    site->sets_reached, site->set_count)
                                  : g_strdup("irregular");
    draw_paragraph(&area, "Stride", ROLE_TEXT, stride);
    if (*site->object_name || *site->victim_name) {
        g_autofree char *eviction =
            g_strdup_printf("%s evicts %s", *site->object_name ? site->object_name : "unknown memory",
                            site->object == site->victim ? "itself"
                            : *site->victim_name         ? site->victim_name
                                                         : "unknown memory");
        draw_paragraph(&area, "Objects", ROLE_TEXT, eviction);
    }
    if (!isnan(site->stay)) {
        g_autofree char *stay =
            g_strdup_printf("~%s accesses until eviction, against ~%s with the sets used evenly",
                            format_count(site->stay).text, format_count(site->even_stay).text);
        draw_paragraph(&area, "Stay", ROLE_TEXT, stay);
    }
    draw_pressure(site, area_take_top(&area, 4));
}

static void draw_findings(const ConflictsView *view, Area line)
{
    Pen pen = pen_at(line, 0, ROLE_TEXT);
    for (Side side = is_diff(view) ? SIDE_A : SIDE_B; side < SIDE_COUNT; side++) {
        const Conflicts *conflicts = view->conflicts[side];
        size_t flagged = 0;
        while (flagged < conflicts->count && conflicts->sites[flagged].flagged)
            flagged++;
        if (is_diff(view))
            pen_format(&pen, ROLE_STRONG, " %s:", side_name(side));
        if (flagged)
            pen_format(&pen, ROLE_WARNING, " %zu harmful conflict%s, marked ! ", flagged,
                       flagged > 1 ? "s" : "");
        else
            pen_text(&pen, ROLE_TEXT, conflicts->replayed ? " No harmful conflict. " : " Not replayed. ");
    }
}

static void draw(View *base, Area area)
{
    ConflictsView *view = (ConflictsView *)base;
    if (!view->conflicts[SIDE_B]->replayed && !view->entries->len) {
        area_notice(area, "Conflicts come from replay, and nothing has been replayed here. On a machine with "
                          "counters, record with --engine pmu,replay.");
        return;
    }
    draw_findings(view, area_take_top(&area, 1));
    Pen pen = pen_at(area_take_top(&area, 1), 0, ROLE_HEADING);
    pen.x += 3;
    draw_columns(view, &pen, ROLE_TEXT, "", "Line", "Cache",
                 (const char *[]){"~Confl.", "~Misses", "~Stay", "~If even", "Stride"});
    const int rows = MIN(list_length(&view->list), MAX(area.height - DETAILS_HEIGHT, area.height / 4 + 1));
    list_draw(&view->list, area_take_top(&area, rows), ROLE_CURSOR);
    const Entry *entry = list_current(&view->list);
    if (entry)
        draw_details(entry->site, area);
    else
        area_notice(area, view->list.filter ? "No line matches the filter." : "No line has conflict misses.");
}

static bool act(View *base, Action action)
{
    const Entry *entry = list_current(base->list);
    if (action == ACTION_ENTER && entry)
        code_view_open_at(browser_of(base), entry->side, entry->site->function, entry->site->line);
    else if (action == ACTION_EXPLAIN)
        page_pop_up(
            base->screen, "Conflicts",
            "A conflict is a miss that a fully associative cache of the same size would not have had: its "
            "line was evicted because too many others map to the same set.\n\nStay is how many accesses "
            "the evicted lines had been in the cache. Far below what it would be if the sets were used "
            "evenly, it shows that a few sets take all the pressure.\n\nAll of this is modelled. --cache "
            "asks what another geometry would do.");
    else
        return false;
    return true;
}

static void deinit(View *base)
{
    ConflictsView *view = (ConflictsView *)base;
    list_deinit(&view->list);
    g_array_unref(view->entries);
    for (Side side = 0; side < SIDE_COUNT; side++)
        g_clear_pointer(&view->conflicts[side], conflicts_free);
}

View *conflicts_view_new(Browser *browser)
{
    static const ViewOps ops = {.load = load, .draw = draw, .act = act, .deinit = deinit};
    static const ListOps list_ops = {
        .items = list_entries, .draw = draw_entry, .matches = entry_matches, .identity = entry_identity};
    static const Hint hints[] = {{ACTION_ENTER, "source"}, {ACTION_EXPLAIN, NULL}, {ACTION_SEARCH, NULL},
                                 {ACTION_FREEZE, NULL},    {ACTION_SAVE, NULL},    {0}};
    ConflictsView *view = view_new(sizeof *view, &ops, &browser->screen, hints);
    list_init(&view->list, &list_ops, view);
    view->view.list = &view->list;
    view->entries = g_array_new(false, false, sizeof(Entry));
    return &view->view;
}
