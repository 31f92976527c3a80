/* The three views that are a tree of rows with figures: functions or any other grouping, calls, and objects.
 */
#include "ui/grid.h"
#include "ui/menu.h"
#include "ui/views.h"

enum {
    LEAST_NAME_WIDTH = 16,
    WIDEST_NAME = 90,
    MODULE_FROM_WIDTH = 70,
    STATUS_FROM_HEIGHT = 8,
    LONGEST_HOT_PATH = 500,
    HOT_PATH_THINNING = 20, /* it ends where the largest child is this many times smaller */
};

typedef struct {
    View view;
    List list;
    Grid grid;
    Nesting nesting;
    Grouping direction; /* BY_CALLER or BY_CALLEE */
    uint64_t resorts;
    bool opens_hot_path; /* as soon as it has rows */
    Area name_heading, module_heading;
    Hint hints[16];
} TableView;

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

static const Nesting groupings[] = {
    {{BY_FUNCTION}, 1},
    {{BY_LINE}, 1},
    {{BY_LOOP}, 1},
    {{BY_MODULE}, 1},
    {{BY_PROCESS}, 1},
    {{BY_THREAD}, 1},
    {{BY_TASK}, 1},
    {{BY_OBJECT}, 1},
    {{BY_HOST}, 1},
    {{BY_TASK, BY_FUNCTION}, 2},
    {{BY_PROCESS, BY_THREAD}, 2},
    {{BY_FUNCTION, BY_THREAD}, 2},
    {{BY_FUNCTION, BY_LINE}, 2},
    {{BY_FUNCTION, BY_LOOP}, 2},
    {{BY_FUNCTION, BY_OBJECT}, 2},
};

static bool is_function(Grouping grouping)
{
    return grouping == BY_FUNCTION || grouping == BY_CALLER || grouping == BY_CALLEE;
}

static bool is_code(Grouping grouping)
{
    return is_function(grouping) || grouping == BY_LINE || grouping == BY_LOOP || grouping == BY_INSTRUCTION;
}

static bool is_call_tree(const TableView *table)
{
    return table->nesting.levels[0] == BY_CALLEE;
}

/* What a function spends in its callees only shows in totals. */
static bool shows_totals(const TableView *table)
{
    return browser_of(&table->view)->order.total || table->direction == BY_CALLEE;
}

uint64_t pair_identity(const void *pair)
{
    return ((const Pair *)pair)->identity;
}

bool pair_matches(const void *pair, const char *text)
{
    return row_matches(((const Pair *)pair)->key, text);
}

static Grouping grouping_below(const TableView *table, const ListLine *parent)
{
    const size_t depth = parent ? parent->depth + 1 : 0;
    if (!parent && is_call_tree(table) && table->list.filter)
        return BY_FUNCTION;
    if (!parent || depth < table->nesting.depth)
        return table->nesting.levels[depth];
    return is_code(((const Pair *)parent->item)->key->grouping) ? table->direction : BY_FUNCTION;
}

/* Whether the row, or one nested in it, matches the filter. */
static bool passes(const TableView *table, const Pair *pair, size_t depth)
{
    if (pair_matches(pair, table->list.filter))
        return true;
    if (depth + 1 >= table->nesting.depth)
        return false;
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    snapshot_children(browser_of(&table->view)->snapshot, pair, table->nesting.levels[depth + 1], children);
    for (guint i = 0; i < children->len; i++)
        if (passes(table, children->pdata[i], depth + 1))
            return true;
    return false;
}

/* As with the callers of the code that missed on an object. */
static bool only_passed_through(const Browser *browser, const Pair *pair)
{
    for (guint i = 0; i < browser->columns->len; i++)
        for (Side side = snapshot_first_side(browser->snapshot); side < SIDE_COUNT; side++)
            if (comparison_figure(browser->snapshot->comparison, pair, side, browser_shown_column(browser, i),
                                  false)
                    .value > 0)
                return false;
    return true;
}

static void list_rows(List *list, const ListLine *parent, GPtrArray *pairs)
{
    const TableView *table = list->owner;
    const Browser *browser = browser_of(&table->view);
    const size_t depth = parent ? parent->depth + 1 : 0;
    const Grouping grouping = grouping_below(table, parent);
    browser_children(browser, parent ? parent->item : browser->snapshot->root, grouping, shows_totals(table),
                     pairs);
    const bool filtered =
        list->filter && depth < table->nesting.depth && !(parent && pair_matches(parent->item, list->filter));
    const bool pruned = parent && grouping == BY_FUNCTION && !shows_totals(table);
    guint kept = 0;
    for (guint i = 0; i < pairs->len; i++)
        if ((!filtered || passes(table, pairs->pdata[i], depth)) &&
            !(pruned && only_passed_through(browser, pairs->pdata[i])))
            pairs->pdata[kept++] = pairs->pdata[i];
    g_ptr_array_set_size(pairs, (gint)kept);
}

static char *describe(const Browser *browser, const Pair *pair)
{
    const RowKey *key = pair->key;
    if (key->grouping == BY_LINE && key->line) {
        g_autofree char *file = g_path_get_basename(key->file);
        return g_strdup_printf("%s:%u", file, key->line);
    }
    if (is_function(key->grouping))
        return g_strdup(key->inlined ? "inlined" : "");
    const Side side = pair->rows[SIDE_B] ? SIDE_B : SIDE_A;
    snapshot_lock(browser->snapshot);
    char *description = row_describe(browser->snapshot->queries[side], pair->rows[side]);
    snapshot_unlock(browser->snapshot);
    return description;
}

void pair_draw_name(const Browser *browser, const Pair *pair, Pen *pen, int width)
{
    const RowKey *key = pair->key;
    g_autofree char *note = describe(browser, pair);
    const int end = pen->x + width;
    const int reserved =
        is_function(key->grouping) || !*note ? 0 : MIN(canvas_text_width(note) + 1, width * 2 / 3);
    pen_field(pen, screen_highlight(&browser->screen, key->name, ROLE_TEXT), key->name,
              MIN(canvas_text_width(key->name), width - reserved), ALIGN_NAME);
    pen->x++;
    if (reserved || canvas_text_width(note) <= end - pen->x)
        pen_field(pen, ROLE_FAINT, note, end - pen->x, ALIGN_NAME);
    pen->x = end;
}

static void draw_row(List *list, const ListLine *line, Pen *pen)
{
    const TableView *table = list->owner;
    const Browser *browser = browser_of(&table->view);
    const Pair *pair = line->item;
    const int name_end = table->name_heading.x + table->name_heading.width;
    pen->x++;
    list_draw_branch(list, line, pen, table->name_heading.width);
    /* A long name matters more than its module, whose place it takes. */
    const bool spills = pen->x + canvas_text_width(pair->key->name) >= name_end;
    pair_draw_name(browser, pair, pen, name_end + (spills ? table->module_heading.width : 0) - pen->x - 1);
    pen->x = name_end;
    if (!spills)
        pen_field(pen, screen_highlight(&browser->screen, pair->key->module, ROLE_MODULE), pair->key->module,
                  table->module_heading.width - 1, ALIGN_LEFT);
    pen->x = name_end + table->module_heading.width;
    grid_draw_cells(&table->grid, pen, pair, shows_totals(table));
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
    if (shows_totals(table))
        g_string_append(title, table->direction == BY_CALLEE ? " → callees" : ", total");
    return g_string_free(title, false);
}

static void lay_out(TableView *table, Area line)
{
    Browser *browser = browser_of(&table->view);
    const bool diff = snapshot_is_diff(browser->snapshot);
    const Grouping top = table->nesting.levels[0];
    const bool described = top == BY_OBJECT || top == BY_LOOP || top == BY_LINE;
    const bool with_module =
        top != BY_MODULE && line.width >= (diff || described ? 2 : 1) * MODULE_FROM_WIDTH;
    const int module_width = with_module ? CLAMP(line.width / 8, 10, 22) : 0;
    const int least_name = MAX(LEAST_NAME_WIDTH, diff        ? line.width / 5
                                                 : described ? line.width * 2 / 5
                                                             : line.width / 4);
    grid_lay_out(&table->grid, browser, browser->snapshot->root, GRID_FULL,
                 line.width - least_name - module_width);
    table->name_heading =
        area_take_left(&line, MIN(line.width - module_width - table->grid.width, WIDEST_NAME));
    table->module_heading = area_take_left(&line, module_width);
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
    g_autofree char *note = describe(browser_of(&table->view), pair);
    g_autofree char *text = g_strdup_printf(" %s%s%s%s%s", pair->key->name, *pair->key->module ? " in " : "",
                                            pair->key->module, *note ? ", " : "", note);
    g_autofree char *position = g_strdup_printf(" %d/%d ", table->list.cursor + 1, list_length(&table->list));
    Pen pen = pen_at(line, 0, ROLE_TEXT);
    pen_field(&pen, ROLE_FAINT, text, line.width - (int)strlen(position), ALIGN_NAME);
    pen_text(&pen, ROLE_FAINT, position);
}

static void draw(View *view, Area area)
{
    TableView *table = (TableView *)view;
    const Browser *browser = browser_of(view);
    const Area runs = area_take_top(&area, snapshot_is_diff(browser->snapshot));
    const Area heading = area_take_top(&area, 1);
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
    draw_text_heading(browser, &pen, "Module", SORT_MODULE, table->module_heading);
    pen.x = grid_x;
    grid_draw_headings(&table->grid, &pen);
    draw_status(table, area_take_bottom(&area, area.height >= STATUS_FROM_HEIGHT));
    list_draw(&table->list, area, ROLE_CURSOR);
    if (!list_length(&table->list))
        area_notice(area, why_empty(table));
}

static double heat_at(const TableView *table, int position)
{
    const Browser *browser = browser_of(&table->view);
    return browser_heat(browser, list_line(&table->list, position)->item, shows_totals(table));
}

/* Follows the largest child by the sort column, whatever the order on screen. */
static void open_hot_path(TableView *table)
{
    List *list = &table->list;
    for (int level = 0; level < LONGEST_HOT_PATH && list_expand(list); level++) {
        const uint32_t depth = list_line(list, list->cursor)->depth + 1;
        int hottest = list->cursor + 1;
        for (int i = hottest; i < list_length(list) && list_line(list, i)->depth >= depth; i++)
            if (list_line(list, i)->depth == depth && heat_at(table, i) > heat_at(table, hottest))
                hottest = i;
        if (heat_at(table, hottest) * HOT_PATH_THINNING < heat_at(table, list->cursor)) {
            list_act(list, ACTION_LEFT);
            break;
        }
        list_move(list, hottest);
    }
}

static void choose_hints(TableView *table)
{
    const Grouping top = table->nesting.levels[0];
    const bool calls = is_call_tree(table);
    const Hint hints[G_N_ELEMENTS(table->hints)] = {
        {ACTION_ENTER, is_code(top) ? "source" : "its code"},
        {ACTION_REPLAY, NULL},
        {ACTION_RIGHT, is_code(top) && table->nesting.depth == 1
                           ? table->direction == BY_CALLER ? "callers" : "callees"
                           : NULL},
        {ACTION_SORT_LEFT, ""},
        {ACTION_SORT_RIGHT, NULL},
        {ACTION_SORT_PART, NULL},
        {ACTION_SEARCH, NULL},
        {calls ? ACTION_HOT_PATH : ACTION_GROUP, NULL},
        {ACTION_FREEZE, NULL},
        {ACTION_SAVE, NULL},
        {ACTION_FILTER, NULL},
        {ACTION_EXPLAIN, NULL},
        {ACTION_FOCUS, NULL},
        {ACTION_UNITS, "units"},
        {ACTION_COLUMNS, NULL},
    };
    memcpy(table->hints, hints, sizeof hints);
}

static void load(View *view)
{
    TableView *table = (TableView *)view;
    List *list = &table->list;
    list_load(list);
    /* Whoever sorts wants to see the top, more than to follow a row far down. */
    if (table->resorts != browser_of(view)->resorts) {
        table->resorts = browser_of(view)->resorts;
        list->top = 0;
        if (list->cursor >= list->area.height)
            list_move(list, 0);
    }
    if (table->opens_hot_path && list_length(list)) {
        table->opens_hot_path = false;
        open_hot_path(table);
    }
    choose_hints(table);
}

static void drill_down(TableView *table, const Pair *pair)
{
    Browser *browser = browser_of(&table->view);
    const Grouping grouping = pair->key->grouping;
    if (is_function(grouping)) {
        code_view_open(browser, pair, 0);
    } else if (is_code(grouping)) {
        g_autoptr(GPtrArray) functions = g_ptr_array_new();
        browser_children(browser, pair, BY_FUNCTION, false, functions);
        if (functions->len)
            code_view_open(browser, functions->pdata[0], pair->key->line);
    } else {
        list_act(&table->list,
                 list_line(&table->list, table->list.cursor)->open ? ACTION_LEFT : ACTION_RIGHT);
    }
}

static bool act(View *view, Action action)
{
    TableView *table = (TableView *)view;
    const Pair *pair = list_current(&table->list);
    if (action == ACTION_DIRECTION && !is_call_tree(table)) {
        table->direction = table->direction == BY_CALLER ? BY_CALLEE : BY_CALLER;
        list_act(&table->list, ACTION_COLLAPSE);
        load(view);
        list_expand(&table->list);
    } else if (action == ACTION_ENTER && pair) {
        table->list.moved = true;
        drill_down(table, pair);
    } else if (action == ACTION_HOT_PATH) {
        open_hot_path(table);
    } else if (action == ACTION_FOCUS && pair) {
        browser_focus(browser_of(view), pair);
    } else if (action == ACTION_REPLAY && pair) {
        browser_replay(browser_of(view), pair);
    } else {
        return false;
    }
    return true;
}

static bool point(View *view, Input input)
{
    const TableView *table = (TableView *)view;
    Browser *browser = browser_of(view);
    const bool on_name = area_contains(table->name_heading, input.x, input.y);
    if (input.kind != INPUT_CLICK || (!on_name && !area_contains(table->module_heading, input.x, input.y)))
        return grid_point(&table->grid, input);
    grid_sort_or_invert(browser, on_name ? SORT_NAME : SORT_MODULE, browser->order.column);
    return true;
}

static void deinit(View *view)
{
    list_deinit(view->list);
}

View *table_view_new(Browser *browser, Nesting nesting, const char *filter)
{
    static const ViewOps ops = {.load = load, .draw = draw, .act = act, .point = point, .deinit = deinit};
    static const ListOps list_ops = {.items = list_rows,
                                     .draw = draw_row,
                                     .matches = pair_matches,
                                     .identity = pair_identity,
                                     .tree = true,
                                     .filters_itself = true};
    TableView *table = view_new(sizeof *table, &ops, &browser->screen, NULL);
    list_init(&table->list, &list_ops, table);
    table->list.filter = g_strdup(filter);
    table->view.list = &table->list;
    table->view.hints = table->hints;
    table->nesting = nesting;
    table->opens_hot_path = is_call_tree(table);
    table->direction = is_call_tree(table) ? BY_CALLEE : BY_CALLER;
    return &table->view;
}

View *calls_view_new(Browser *browser)
{
    return table_view_new(browser, (Nesting){{BY_CALLEE}, 1}, NULL);
}

View *objects_view_new(Browser *browser)
{
    return table_view_new(browser, (Nesting){{BY_OBJECT}, 1}, NULL);
}

static void group_as_chosen(Screen *screen, const MenuItem *item)
{
    table_view_group(screen->base, &groupings[item->value]);
}

void table_view_group(View *view, const Nesting *nesting)
{
    TableView *table = (TableView *)view;
    if (nesting) {
        table->nesting = *nesting;
        list_reset(&table->list);
        load(view);
        return;
    }
    Menu *menu = menu_open(view->screen, "Group by", group_as_chosen);
    for (size_t i = 0; i < G_N_ELEMENTS(groupings); i++) {
        const Nesting *choice = &groupings[i];
        g_autofree char *label = g_strjoin(", then ", grouping_name(choice->levels[0]),
                                           choice->depth > 1 ? grouping_name(choice->levels[1]) : NULL, NULL);
        const bool current =
            choice->depth == table->nesting.depth &&
            memcmp(choice->levels, table->nesting.levels, choice->depth * sizeof(Grouping)) == 0;
        menu_add(menu, (MenuItem){.value = (int)i, .label = label, .ticked = current});
    }
}

const char *table_view_title(const View *view)
{
    return titles[((const TableView *)view)->nesting.levels[0]].many;
}
