/* The three views that are a tree of rows with figures: functions or any other grouping, calls, and objects.
 */
#include "ui/menu.h"
#include "ui/pair.h"
#include "ui/table.h"
#include "ui/views.h"

enum {
    LONGEST_HOT_PATH = 500,
    HOT_PATH_THINNING = 20, /* it ends where the largest child is this many times smaller */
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

static bool is_call_tree(const TableView *table)
{
    return table->nesting.levels[0] == BY_CALLEE;
}

static Grouping grouping_below(const TableView *table, const ListLine *parent)
{
    const size_t depth = parent ? parent->depth + 1 : 0;
    if (!parent && is_call_tree(table) && table->list.filter)
        return BY_FUNCTION;
    if (!parent || depth < table->nesting.depth)
        return table->nesting.levels[depth];
    return grouping_is_code(((const Pair *)parent->item)->key->grouping) ? table->direction : BY_FUNCTION;
}

/* For each of the stored children, whether it or a row nested in it matches the filter. */
static bool *find_passing(const TableView *table, const Pair *above, Grouping grouping, size_t depth)
{
    Snapshot *snapshot = browser_of(&table->view)->snapshot;
    const Pairs children = snapshot_children(snapshot, above, grouping);
    bool *passing = snapshot_match_children(snapshot, above, grouping, table->list.filter);
    for (size_t i = 0; depth + 1 < table->nesting.depth && i < children.count; i++) {
        if (passing[i])
            continue;
        const Grouping inner = table->nesting.levels[depth + 1];
        g_autofree bool *nested = find_passing(table, &children.stored[i], inner, depth + 1);
        passing[i] =
            nested && memchr(nested, true, snapshot_children(snapshot, &children.stored[i], inner).count);
    }
    return passing;
}

static void list_rows(List *list, const ListLine *parent, GPtrArray *pairs)
{
    TableView *table = list->owner;
    const Browser *browser = browser_of(&table->view);
    const size_t depth = parent ? parent->depth + 1 : 0;
    const Pair *above = parent ? parent->item : browser->snapshot->root;
    const Grouping grouping = grouping_below(table, parent);
    browser_children(browser, above, grouping, table_shows_totals(table), pairs);
    const bool filtered =
        list->filter && depth < table->nesting.depth && !(parent && pair_matches(above, list->filter));
    /* Mere callers would be rows of zeros, so they show only when asked for. */
    const bool pruned = !filtered && !table_shows_totals(table) && !above->only_calls;
    const Pairs children = snapshot_children(browser->snapshot, above, grouping);
    g_autofree bool *passing = filtered ? find_passing(table, above, grouping, depth) : NULL;
    guint kept = 0;
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = pairs->pdata[i];
        pairs->pdata[kept] = pairs->pdata[i];
        kept += passing ? passing[pair - children.stored] : !(pruned && pair->only_calls);
    }
    if (!parent) {
        table->hidden = pruned ? pairs->len - kept : 0;
        table->view.hidden_note = table->hidden ? "; t also shows the rows that only call others" : NULL;
    }
    g_ptr_array_set_size(pairs, (gint)kept);
}

static double heat_at(const TableView *table, int position)
{
    const Browser *browser = browser_of(&table->view);
    return browser_heat(browser, list_line(&table->list, position)->item, table_shows_totals(table));
}

/* Follows the largest child by the sort column, whatever the order on screen. */
static void open_hot_path(TableView *table)
{
    List *list = &table->list;
    for (int level = 0; level < (table->direction == BY_OBJECT ? 1 : LONGEST_HOT_PATH) && list_expand(list);
         level++) {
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
    const char *below = table->direction == BY_CALLER   ? "callers"
                        : table->direction == BY_CALLEE ? "callees"
                                                        : "objects";
    const Hint hints[G_N_ELEMENTS(table->hints)] = {
        {ACTION_ENTER, grouping_is_code(top) ? "source" : "its code"},
        {ACTION_REPLAY, NULL},
        {ACTION_RIGHT, grouping_is_code(top) && table->nesting.depth == 1 ? below : NULL},
        {ACTION_SORT_LEFT, ""},
        {ACTION_SORT_RIGHT, NULL},
        {ACTION_SORT_PART, NULL},
        {ACTION_SEARCH, NULL},
        {is_call_tree(table) ? ACTION_HOT_PATH
         : top == BY_OBJECT  ? ACTION_BUFFERS
                             : ACTION_GROUP,
         NULL},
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
    if (grouping_is_code(pair->key->grouping))
        code_view_open(browser_of(&table->view), pair);
    else
        list_act(&table->list,
                 list_line(&table->list, table->list.cursor)->open ? ACTION_LEFT : ACTION_RIGHT);
}

/* Goes back out to the code that the cursor is under, and opens that the new way. */
static void turn(TableView *table, Grouping direction)
{
    List *list = &table->list;
    for (const Pair *pair; (pair = list_current(list)) &&
                           list_line(list, list->cursor)->depth >= table->nesting.depth &&
                           pair->key->grouping != BY_FUNCTION;)
        list_act(list, ACTION_LEFT);
    table->direction = direction;
    list->moved = true;
    load(&table->view);
    list_expand(list);
}

static bool act(View *view, Action action)
{
    TableView *table = (TableView *)view;
    const Pair *pair = list_current(&table->list);
    if ((action == ACTION_DIRECTION || action == ACTION_BUFFERS) && !is_call_tree(table)) {
        const Grouping wanted = action == ACTION_BUFFERS ? BY_OBJECT : BY_CALLEE;
        turn(table, table->direction == wanted ? BY_CALLER : wanted);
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

typedef struct {
    const char *text;
    const Pair *top; /* the stored pairs of the top level, which may be very many */
    const bool *top_matches;
} Search;

static bool is_found(const ListLine *line, const void *data)
{
    const Search *search = data;
    return line->depth == 0 ? search->top_matches[(const Pair *)line->item - search->top]
                            : pair_matches(line->item, search->text);
}

static bool find(View *view, const char *text, int step)
{
    Snapshot *snapshot = browser_of(view)->snapshot;
    const Grouping grouping = grouping_below((TableView *)view, NULL);
    const Pairs top = snapshot_children(snapshot, snapshot->root, grouping);
    g_autofree bool *matches = snapshot_match_children(snapshot, snapshot->root, grouping, text);
    return list_find_where(view->list, step, is_found, &(Search){text, top.stored, matches});
}

static void deinit(View *view)
{
    list_deinit(view->list);
}

View *table_view_new(Browser *browser, Nesting nesting, const char *filter)
{
    static const ViewOps ops = {
        .load = load, .draw = table_draw, .act = act, .point = table_point, .find = find, .deinit = deinit};
    static const ListOps list_ops = {.items = list_rows,
                                     .draw = table_draw_row,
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
        table->widest_name = 0;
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
