/* The flame graph, hanging from its root as a terminal scrolls. In a diff a frame is as wide as the mean of
 * its two figures, so that what vanished shows as well as what is new, and its colour and mark give the
 * verdict. */
#include "ui/grid.h"
#include "ui/pair.h"
#include "ui/views.h"

enum {
    SHORTENED_FROM_WIDTH = 12 /* a narrower frame just shows how its name starts */
};

typedef struct {
    const Pair *pair;
    int parent; /* -1 for the root */
    int depth, x, width;
    double start, extent; /* in cells, before rounding */
} Box;

typedef struct {
    View view;
    GArray *boxes;    /* level by level, from left to right */
    GArray *selected; /* identities from below the root inwards */
    GArray *zoom;     /* likewise */
    size_t column;
    int laid_boxes, laid_depth; /* how many have their children, and how deep those are */
    int top;
    Area area;
} FlameView;

static Box *box_at(const FlameView *flame, int position)
{
    return &g_array_index(flame->boxes, Box, position);
}

static int box_count(const FlameView *flame)
{
    return (int)flame->boxes->len;
}

static Change change_of(const FlameView *flame, const Pair *pair, bool total)
{
    const Snapshot *snapshot = browser_of(&flame->view)->snapshot;
    if (snapshot_is_diff(snapshot))
        return comparison_change(snapshot->comparison, pair, flame->column, total);
    return (Change){.b = comparison_figure(snapshot->comparison, pair, SIDE_B, flame->column, total)};
}

static double weight_of(const FlameView *flame, const Pair *pair)
{
    const Snapshot *snapshot = browser_of(&flame->view)->snapshot;
    double weight = 0;
    for (Side side = snapshot_first_side(snapshot); side < SIDE_COUNT; side++)
        weight += fmax(comparison_value(snapshot->comparison, pair, side, flame->column, true), 0);
    return weight;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const Box *)left)->pair->key->name, ((const Box *)right)->pair->key->name);
}

static void add_children(FlameView *flame, int position)
{
    const Box parent = *box_at(flame, position);
    const Pairs callees = snapshot_children(browser_of(&flame->view)->snapshot, parent.pair, BY_CALLEE);
    const bool zoomed = parent.depth < (int)flame->zoom->len;
    const double scale = parent.extent / weight_of(flame, parent.pair);
    g_autoptr(GArray) children = g_array_new(false, false, sizeof(Box));
    for (size_t i = 0; i < callees.count; i++) {
        Box box = {.pair = callees.pairs[i], .parent = position, .depth = parent.depth + 1};
        if (!zoomed)
            box.extent = weight_of(flame, box.pair) * scale;
        else if (box.pair->identity == g_array_index(flame->zoom, uint64_t, parent.depth))
            box.extent = parent.extent;
        if (box.extent >= 0.5)
            g_array_append_val(children, box);
    }
    /* By name, so that live frames keep their places. */
    g_array_sort(children, compare_names);
    double start = parent.start;
    for (guint i = 0; i < children->len; i++) {
        Box box = g_array_index(children, Box, i);
        box.start = start;
        start += box.extent;
        box.x = (int)lround(box.start);
        box.width = MIN((int)lround(start), parent.x + parent.width) - box.x;
        if (box.width > 0)
            g_array_append_val(flame->boxes, box);
    }
}

/* Lays out as deep as is asked for, since each level costs a pass over the stacks. */
static void deepen(FlameView *flame, int depth)
{
    while (box_count(flame) && flame->laid_depth < depth) {
        const int end = box_count(flame);
        for (int i = flame->laid_boxes; i < end; i++)
            add_children(flame, i);
        flame->laid_boxes = end;
        flame->laid_depth = end == box_count(flame) ? INT_MAX : flame->laid_depth + 1;
    }
}

static void load(View *view)
{
    FlameView *flame = (FlameView *)view;
    const Browser *browser = browser_of(view);
    g_array_set_size(flame->boxes, 0);
    flame->laid_boxes = flame->laid_depth = 0;
    if (!browser->columns->len)
        return;
    flame->column = browser->order.column;
    if (browser_column(browser, flame->column)->kind == COLUMN_RATIO)
        flame->column = comparison_default_column(browser->snapshot->comparison);
    const int width = flame->area.width;
    if (weight_of(flame, browser->snapshot->root) > 0)
        g_array_append_val(flame->boxes, ((Box){browser->snapshot->root, -1, 0, 0, width, 0, width}));
}

/* The deepest box that is in sight of those on the selected path. */
static int selected_box(FlameView *flame)
{
    deepen(flame, (int)flame->selected->len + 1);
    int position = 0;
    for (int i = 1; i < box_count(flame) && box_at(flame, i)->depth <= (int)flame->selected->len; i++) {
        const Box *box = box_at(flame, i);
        if (box->parent == position &&
            box->pair->identity == g_array_index(flame->selected, uint64_t, box->depth - 1))
            position = i;
    }
    return position;
}

static void trace_path(const FlameView *flame, int position, GArray *path)
{
    g_array_set_size(path, (guint)box_at(flame, position)->depth);
    for (const Box *box = box_at(flame, position); box->depth > 0; box = box_at(flame, box->parent))
        g_array_index(path, uint64_t, box->depth - 1) = box->pair->identity;
}

static const char *name_of(const Box *box)
{
    return box->depth ? box->pair->key->name : "all";
}

static void draw_box(const FlameView *flame, const Box *box, bool selected)
{
    const Browser *browser = browser_of(&flame->view);
    const Verdict verdict = change_of(flame, box->pair, true).verdict;
    Role role = ROLE_FLAME_1 + g_str_hash(name_of(box)) % 4;
    if (snapshot_is_diff(browser->snapshot))
        role = verdict == VERDICT_HIGHER  ? ROLE_FLAME_HIGHER
               : verdict == VERDICT_LOWER ? ROLE_FLAME_LOWER
                                          : ROLE_FLAME_SAME;
    if (browser->screen.search)
        role = screen_highlight(&browser->screen, name_of(box), ROLE_FLAME_SAME);
    else if (box->depth < (int)flame->zoom->len)
        role = ROLE_HEADING;
    const Area place = {flame->area.x + box->x, flame->area.y, box->width, flame->area.height};
    Pen pen = pen_at(place, box->depth - flame->top, selected ? ROLE_CURSOR : role);
    pen_text(&pen, ROLE_TEXT, "▏");
    pen_text(&pen, ROLE_TEXT, verdict == VERDICT_HIGHER ? "▲" : verdict == VERDICT_LOWER ? "▼" : "");
    if (pen_room(&pen) < 2)
        return;
    g_autofree char *name = box->depth && pen_room(&pen) >= SHORTENED_FROM_WIDTH
                                ? pair_short_name(box->pair, pen_room(&pen))
                                : g_strdup(name_of(box));
    pen_field(&pen, ROLE_TEXT, name, pen_room(&pen), ALIGN_LEFT);
}

static void draw_details(const FlameView *flame, const Box *box, Area line)
{
    const Browser *browser = browser_of(&flame->view);
    const Column *column = browser_column(browser, flame->column);
    const Change change = change_of(flame, box->pair, true);
    g_autofree char *figures =
        snapshot_is_diff(browser->snapshot)
            ? g_strdup_printf("  A %s  B %s  %s  %s %s", format_value(column, change.a.value).text,
                              format_value(column, change.b.value).text, format_ratio(change.ratio).text,
                              grid_verdict(&change).text,
                              comparison_of_rates(browser->snapshot->comparison) ? "(per second)" : "")
            : g_strdup_printf(
                  "  %s  %s of all  self %s ", format_marked(column, change.b.value).text,
                  format_share(change.b.value / weight_of(flame, browser->snapshot->root)).text,
                  format_marked(column, box->depth ? change_of(flame, box->pair, false).b.value : 0).text);
    Pen pen = pen_at(line, 0, ROLE_HEADING);
    g_autofree char *title = format_title(column);
    pen_format(&pen, ROLE_SORT_HEADING, " %s ", title);
    pen.x++;
    pen_field(&pen, ROLE_TEXT, name_of(box),
              MIN(canvas_text_width(name_of(box)), pen_room(&pen) - canvas_text_width(figures)), ALIGN_NAME);
    pen_text(&pen, ROLE_TEXT, figures);
    if (box->depth)
        pen_field(&pen, ROLE_TEXT, box->pair->key->module, pen_room(&pen) - 1, ALIGN_RIGHT);
}

static void draw(View *view, Area area)
{
    FlameView *flame = (FlameView *)view;
    const Area details = area_take_top(&area, 1);
    const bool resized = area.width != flame->area.width;
    flame->area = area;
    if (resized)
        load(view);
    if (!box_count(flame)) {
        area_notice(area, "Nothing was counted in the sort column. < and > choose another.");
        return;
    }
    const int selected = selected_box(flame);
    const int depth = box_at(flame, selected)->depth;
    flame->top = MAX(MIN(MAX(flame->top, depth + area.height / 3 + 1 - area.height), depth - 1), 0);
    deepen(flame, flame->top + area.height);
    draw_details(flame, box_at(flame, selected), details);
    for (int i = 0; i < box_count(flame); i++)
        draw_box(flame, box_at(flame, i), i == selected);
}

static int widest_child(FlameView *flame, int position)
{
    deepen(flame, box_at(flame, position)->depth + 1);
    int widest = position;
    for (int i = position + 1; i < box_count(flame); i++)
        if (box_at(flame, i)->parent == position &&
            (widest == position || box_at(flame, i)->extent > box_at(flame, widest)->extent))
            widest = i;
    return widest;
}

static int moved(FlameView *flame, int position, Action action)
{
    const int parent = MAX(box_at(flame, position)->parent, 0);
    const int beside = CLAMP(position + (action == ACTION_LEFT ? -1 : 1), 0, box_count(flame) - 1);
    switch (action) {
    case ACTION_UP:
        return parent;
    case ACTION_DOWN:
        return widest_child(flame, position);
    case ACTION_LEFT:
    case ACTION_RIGHT:
        return box_at(flame, beside)->depth == box_at(flame, position)->depth ? beside : position;
    case ACTION_FIRST:
        return 0;
    case ACTION_PAGE_UP:
    case ACTION_PAGE_DOWN:
        for (int i = 1; i < flame->area.height; i++)
            position = moved(flame, position, action == ACTION_PAGE_UP ? ACTION_UP : ACTION_DOWN);
        return position;
    case ACTION_LAST:
    case ACTION_HOT_PATH:
        for (int child; (child = widest_child(flame, position)) != position;)
            position = child;
        return position;
    default:
        return -1;
    }
}

static bool act(View *view, Action action)
{
    FlameView *flame = (FlameView *)view;
    if (!box_count(flame))
        return false;
    const int position = selected_box(flame);
    const int target = moved(flame, position, action);
    const Box *box = box_at(flame, position);
    if (target >= 0) {
        trace_path(flame, target, flame->selected);
    } else if (action == ACTION_ENTER && (box->depth == 0 || box->depth != (int)flame->zoom->len)) {
        trace_path(flame, position, flame->zoom);
        load(view);
    } else if ((action == ACTION_ENTER || action == ACTION_ASSEMBLY) && box->depth) {
        code_view_open(browser_of(view), box->pair);
    } else if (action == ACTION_BACK && flame->zoom->len && !view->screen->search) {
        g_array_set_size(flame->zoom, 0);
        load(view);
    } else if (action == ACTION_FOCUS && box->depth) {
        browser_focus(browser_of(view), box->pair);
    } else {
        return false;
    }
    return true;
}

static bool point(View *view, Input input)
{
    FlameView *flame = (FlameView *)view;
    if (input.kind == INPUT_WHEEL)
        return act(view, input.code < 0 ? ACTION_UP : ACTION_DOWN);
    for (int i = 0; area_contains(flame->area, input.x, input.y) && i < box_count(flame); i++) {
        const Box *box = box_at(flame, i);
        if (!area_contains(
                (Area){flame->area.x + box->x, flame->area.y + box->depth - flame->top, box->width, 1},
                input.x, input.y))
            continue;
        if (i == selected_box(flame))
            return act(view, ACTION_ENTER);
        trace_path(flame, i, flame->selected);
        break;
    }
    return true;
}

static bool box_matches(const FlameView *flame, int position, const char *text)
{
    return position > 0 && strcasestr(name_of(box_at(flame, position)), text);
}

static bool find(View *view, const char *text, int step)
{
    FlameView *flame = (FlameView *)view;
    if (!box_count(flame))
        return false;
    deepen(flame, INT_MAX);
    const int count = box_count(flame), start = selected_box(flame) + step;
    int found = -1;
    double matched = 0;
    for (int i = 0; i < count; i++) {
        const int position = (start + (step < 0 ? count - i : i)) % count;
        if (!box_matches(flame, position, text))
            continue;
        found = found < 0 ? position : found;
        int outer = box_at(flame, position)->parent;
        while (outer > 0 && !box_matches(flame, outer, text))
            outer = box_at(flame, outer)->parent;
        matched += outer > 0 ? 0 : weight_of(flame, box_at(flame, position)->pair);
    }
    if (found < 0)
        return false;
    trace_path(flame, found, flame->selected);
    screen_say(view->screen, ROLE_TEXT, "The frames in sight that match hold %s of all",
               format_share(matched / weight_of(flame, box_at(flame, 0)->pair)).text);
    return true;
}

static void deinit(View *view)
{
    FlameView *flame = (FlameView *)view;
    g_array_unref(flame->boxes);
    g_array_unref(flame->selected);
    g_array_unref(flame->zoom);
}

View *flame_view_new(Browser *browser)
{
    static const ViewOps ops = {
        .load = load, .draw = draw, .act = act, .point = point, .find = find, .deinit = deinit};
    static const Hint hints[] = {{ACTION_ENTER, "zoom"},       {ACTION_BACK, "out"},
                                 {ACTION_ASSEMBLY, "source"},  {ACTION_SORT_LEFT, ""},
                                 {ACTION_SORT_RIGHT, "event"}, {ACTION_SEARCH, NULL},
                                 {ACTION_HOT_PATH, NULL},      {ACTION_FOCUS, NULL},
                                 {ACTION_FREEZE, NULL},        {0}};
    FlameView *flame = view_new(sizeof *flame, &ops, &browser->screen, hints);
    flame->boxes = g_array_new(false, false, sizeof(Box));
    flame->selected = g_array_new(false, false, sizeof(uint64_t));
    flame->zoom = g_array_new(false, false, sizeof(uint64_t));
    return &flame->view;
}
