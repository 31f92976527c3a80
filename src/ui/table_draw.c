/* Drawing a table: its headings, the width of its names, and its rows. */
#include "ui/pair.h"
#include "ui/table.h"
#include "ui/views.h"

enum {
    LEAST_NAME_WIDTH = 16,
    AMPLE_NAME_WIDTH = 40,
    LEAST_MODULE_WIDTH = 10,
    LEAST_GRID_WIDTH = 30,
    LEAST_DIFF_WIDTH = 54,
    MODULE_FROM_WIDTH = 70,
    STATUS_FROM_HEIGHT = 8,
    OBJECTS_CONSULTED = 100,
};

static const struct {
    const char *one, *many;
} titles[] = {
    [BY_FUNCTION] = {"Function", "Functions"},
    [BY_MODULE] = {"Module", "Modules"},
    [BY_PROCESS] = {"Process", "Processes"},
    [BY_THREAD] = {"Thread", "Threads"},
    [BY_TASK] = {"Task", "Tasks"},
    [BY_LOOP] = {"Loop", "Loops"},
    [BY_LINE] = {"Line", "Lines"},
    [BY_OBJECT] = {"Object", "Objects"},
    [BY_HOST] = {"Host", "Hosts"},
    [BY_INSTRUCTION] = {"Instruction", "Code"},
    [BY_CALLER] = {"Function", "Callers"},
    [BY_CALLEE] = {"Function", "Calls"},
};

static const TraitField object_traits[] = {{"Kind", TRAIT_DETAIL, 10, ALIGN_LEFT},
                                           {"Size", TRAIT_SIZE, 11, ALIGN_RIGHT},
                                           {"Pattern", TRAIT_PATTERN, 11, ALIGN_LEFT},
                                           {"Fits L2", TRAIT_FITS_L2, 8, ALIGN_LEFT},
                                           {0}};
static const TraitField loop_traits[] = {
    {"Depth", TRAIT_DEPTH, 6, ALIGN_RIGHT}, {"Set", TRAIT_DETAIL, 8, ALIGN_LEFT}, {0}};

const char *table_view_title(const View *view)
{
    return titles[((const TableView *)view)->nesting.levels[0]].many;
}

static bool has_traits(const TableView *table, const ListLine *line)
{
    return table->traits && line->depth == 0;
}

/* A long name matters more than its module, whose place it takes. */
static int room_for_name(const TableView *table, const ListLine *line)
{
    const int width = table->name_heading.width;
    const int room = width - list_branch_width(&table->list, line, width) - 2;
    return room + (!has_traits(table, line) && canvas_text_width(((const Pair *)line->item)->key->name) > room
                       ? table->module_heading.width
                       : 0);
}

void table_draw_row(List *list, const ListLine *line, Pen *pen)
{
    const TableView *table = list->owner;
    const Browser *browser = browser_of(&table->view);
    const Pair *pair = line->item;
    const Area module = table->module_heading;
    pen->x++;
    list_draw_branch(list, line, pen, table->name_heading.width);
    const char *name = g_hash_table_lookup(table->short_names, pair);
    if (has_traits(table, line)) {
        pen_field(pen, screen_highlight(&browser->screen, pair->key->name, ROLE_TEXT),
                  name ? name : pair->key->name, room_for_name(table, line), ALIGN_NAME);
        pen->x = module.x;
        pair_draw_traits(browser, pair, table->traits, pen);
    } else {
        pair_draw_name(browser, pair, name, pen, room_for_name(table, line));
    }
    if (!table->traits && ++pen->x <= module.x)
        pen_field(pen, screen_highlight(&browser->screen, pair->key->module, ROLE_MODULE), pair->key->module,
                  module.width - 1, ALIGN_LEFT);
    pen->x = module.x + module.width;
    grid_draw_cells(&table->grid, pen, pair, table_shows_totals(table));
}

/* Together, so that names which differ still do. */
static void shorten_names(TableView *table, int end, int room)
{
    g_autoptr(GPtrArray) pairs = g_ptr_array_new();
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (int i = table->list.top; i < end; i++) {
        const ListLine *line = list_line(&table->list, i);
        const Pair *pair = line->item;
        if (room_for_name(table, line) == room && canvas_text_width(pair->key->name) > room) {
            g_ptr_array_add(pairs, (void *)pair);
            g_ptr_array_add(names, (void *)pair->key->name);
        }
    }
    g_autofree char **shortened =
        shorten_row_names((const char *const *)names->pdata, names->len, (size_t)room);
    for (guint i = 0; i < pairs->len; i++)
        g_hash_table_insert(table->short_names, pairs->pdata[i], shortened[i]);
}

static void draw_rows(TableView *table, int end)
{
    table->short_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (int i = table->list.top; i < end; i++) {
        const ListLine *line = list_line(&table->list, i);
        const Pair *pair = line->item;
        const int room = room_for_name(table, line);
        if (room > 0 && canvas_text_width(pair->key->name) > room &&
            !g_hash_table_contains(table->short_names, pair))
            shorten_names(table, end, room);
    }
    list_draw(&table->list, table->list.area, ROLE_CURSOR);
    g_clear_pointer(&table->short_names, g_hash_table_unref);
}

static void measure_names(TableView *table, int end, int width)
{
    for (int i = table->list.top; i < end; i++) {
        const ListLine *line = list_line(&table->list, i);
        const Pair *pair = line->item;
        if (i > 0 && width < 2 * MODULE_FROM_WIDTH && snapshot_is_diff(browser_of(&table->view)->snapshot) &&
            browser_heat(browser_of(&table->view), pair, table_shows_totals(table)) == 0)
            continue; /* room is short in a diff, and such rows do not deserve it */
        g_autofree char *note =
            has_traits(table, line) ? g_strdup("") : pair_describe(browser_of(&table->view), pair);
        table->widest_name =
            MAX(table->widest_name, list_branch_width(&table->list, line, width) +
                                        canvas_text_width(pair->key->name) + canvas_text_width(note) + 4);
        table->widest_module = MAX(table->widest_module, canvas_text_width(pair->key->module) + 1);
    }
}

/* Time and instructions belong to no object, and would only take the room of what does. */
static uint64_t columns_without_addresses(const TableView *table)
{
    const Browser *browser = browser_of(&table->view);
    uint64_t empty = UINT64_MAX;
    for (int i = 0; i < MIN(list_length(&table->list), OBJECTS_CONSULTED); i++) {
        const ListLine *line = list_line(&table->list, i);
        const Pair *pair = line->item;
        for (guint at = 0;
             at < MIN(browser->columns->len, GRID_MOST_FIELDS) && line->depth == 0 && pair->key->id; at++)
            if (comparison_value(browser->snapshot->comparison, pair, pair_side(pair),
                                 browser_shown_column(browser, at), false) > 0)
                empty &= ~(UINT64_C(1) << at);
    }
    return empty == UINT64_MAX ? 0 : empty;
}

static int traits_width(const TraitField *fields)
{
    return fields && fields->title ? fields->width + traits_width(fields + 1) : 0;
}

/* Where they do not fit they follow the name, as far as there is room. An object's kind goes first. */
static const TraitField *choose_traits(const TableView *table, int width)
{
    const Grouping top = table->nesting.levels[0];
    const TraitField *fields = top == BY_OBJECT ? object_traits : top == BY_LOOP ? loop_traits : NULL;
    const int room =
        width - LEAST_NAME_WIDTH -
        (snapshot_is_diff(browser_of(&table->view)->snapshot) ? LEAST_DIFF_WIDTH : LEAST_GRID_WIDTH);
    if (top == BY_OBJECT && traits_width(fields) > room - AMPLE_NAME_WIDTH)
        fields++;
    return traits_width(fields) <= room ? fields : NULL;
}

static void lay_out(TableView *table, Area line)
{
    Browser *browser = browser_of(&table->view);
    const bool diff = snapshot_is_diff(browser->snapshot);
    const Grouping top = table->nesting.levels[0];
    const bool wordy = diff || top == BY_OBJECT || top == BY_LOOP || top == BY_LINE || top == BY_CALLEE;
    const bool with_module = top != BY_MODULE && line.width >= (wordy ? 2 : 1) * MODULE_FROM_WIDTH;
    const int module_width = table->traits ? traits_width(table->traits)
                             : with_module
                                 ? MAX(MIN(table->widest_module, line.width / 8), LEAST_MODULE_WIDTH)
                                 : 0;
    const int name_percent = diff ? 39 : wordy ? 52 : 25;
    const int least_name =
        MAX(LEAST_NAME_WIDTH,
            MIN(table->widest_name, line.width * name_percent / 100 - traits_width(table->traits) / 2));
    table->grid.skipped = top == BY_OBJECT ? columns_without_addresses(table) : 0;
    grid_lay_out(&table->grid, browser, browser->snapshot->root, GRID_FULL,
                 line.width - least_name - module_width);
    /* On a wide screen the figures stay near their names. */
    const int wanted = MAX(table->widest_name, AMPLE_NAME_WIDTH);
    table->name_heading = area_take_left(&line, MIN(line.width - module_width - table->grid.width, wanted));
    table->module_heading = area_take_left(&line, module_width);
}

static void draw_text_heading(const Browser *browser, Pen *pen, const char *title, SortKey key, Area place)
{
    const bool sorted = browser->order.key == key;
    g_autofree char *text = g_strconcat(title, sorted ? grid_arrow(browser) : "", NULL);
    pen->x = place.x;
    pen_field(pen, sorted ? ROLE_SORT_HEADING : ROLE_TEXT, text, place.width, ALIGN_LEFT);
}

static char *name_title(const TableView *table)
{
    GString *title = g_string_new("   ");
    for (size_t i = 0; i < table->nesting.depth; i++)
        g_string_append_printf(title, "%s%s", i ? " → " : "", titles[table->nesting.levels[i]].one);
    if (table_shows_totals(table))
        g_string_append(title, table->direction == BY_CALLEE ? " → callees" : ", total");
    return g_string_free(title, false);
}

static const char *why_empty(const TableView *table)
{
    const Browser *browser = browser_of(&table->view);
    if (table->list.filter)
        return "No row matches the filter. Esc clears it.";
    if (browser->narrowings->len || browser->recent)
        return "Nothing was seen here. Esc widens the view again.";
    return browser_is_recording(browser) ? "Waiting for samples. A program that sleeps or waits gives none."
                                         : "Nothing was sampled: the target used almost no CPU time.";
}

/* The cursor's row in full. */
static void draw_status(const TableView *table, Area line)
{
    const Pair *pair = list_current(&table->list);
    if (!pair)
        return;
    g_autofree char *note = pair_describe(browser_of(&table->view), pair);
    g_autofree char *rest =
        g_strconcat(*pair->key->module ? " in " : "", pair->key->module, *note ? ", " : "", note, NULL);
    g_autofree char *hidden =
        table->hidden ? g_strdup_printf(" t adds %u %s%s ", table->hidden,
                                        table->nesting.levels[0] == BY_FUNCTION ? "caller" : "row",
                                        table->hidden > 1 ? "s" : "")
                      : g_strdup("");
    g_autofree char *position =
        g_strdup_printf("%s %d/%d ", hidden, table->list.cursor + 1, list_length(&table->list));
    const int width = line.width - (int)strlen(position);
    g_autofree char *name = pair_short_name(pair, MAX(width - 1 - canvas_text_width(rest), width / 2));
    g_autofree char *text = g_strconcat(" ", name, rest, NULL);
    Pen pen = pen_at(line, 0, ROLE_TEXT);
    pen_field(&pen, ROLE_FAINT, text, width, ALIGN_LEFT);
    pen_text(&pen, ROLE_FAINT, position);
}

void table_draw(View *view, Area area)
{
    TableView *table = (TableView *)view;
    const Browser *browser = browser_of(view);
    const Area runs = area_take_top(&area, snapshot_is_diff(browser->snapshot));
    const Area heading = area_take_top(&area, 1);
    draw_status(table, area_take_bottom(&area, area.height >= STATUS_FROM_HEIGHT));
    const int end = list_place(&table->list, area);
    table->traits = choose_traits(table, area.width);
    measure_names(table, end, area.width);
    lay_out(table, heading);
    const int grid_x = table->module_heading.x + table->module_heading.width;
    if (runs.height) {
        Pen pen = pen_at(runs, 0, ROLE_HEADING);
        pen.x = grid_x;
        grid_draw_runs(&table->grid, &pen);
    }
    Pen pen = pen_at(heading, 0, ROLE_HEADING);
    g_autofree char *title = name_title(table);
    draw_text_heading(browser, &pen, title, SORT_NAME, table->name_heading);
    if (table->traits)
        pair_draw_traits(browser, NULL, table->traits, &pen);
    else
        draw_text_heading(browser, &pen, "Module", SORT_MODULE, table->module_heading);
    pen.x = grid_x;
    grid_draw_headings(&table->grid, &pen);
    draw_rows(table, end);
    if (!list_length(&table->list))
        area_notice(area, why_empty(table));
}

bool table_point(View *view, Input input)
{
    const TableView *table = (TableView *)view;
    Browser *browser = browser_of(view);
    const bool on_name = area_contains(table->name_heading, input.x, input.y);
    const bool on_module = !table->traits && area_contains(table->module_heading, input.x, input.y);
    if (input.kind != INPUT_CLICK || (!on_name && !on_module))
        return grid_point(&table->grid, input);
    grid_sort_or_invert(browser, on_name ? SORT_NAME : SORT_MODULE, browser->order.column);
    return true;
}
