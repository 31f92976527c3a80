/* One function up close: which panes show, and moving within and between them. */
#include "ui/code.h"
#include "ui/pair.h"
#include "ui/views.h"

enum {
    BOTH_FROM_WIDTH = 150,
    NEIGHBOURS_FROM_HEIGHT = 12,
    SOURCE_PERCENT = 56, /* of the width, beside the assembly */
    SHIFT_STEP = 8,
    TITLE_MARGIN = 8,
};

static bool is_diff(const CodeView *code)
{
    return snapshot_is_diff(browser_of(&code->view)->snapshot);
}

static const Pair *find_function(const Snapshot *snapshot, uint64_t identity)
{
    const Pairs functions = snapshot_children(snapshot, snapshot->root, BY_FUNCTION);
    for (size_t i = 0; i < functions.count; i++)
        if (functions.pairs[i]->identity == identity)
            return functions.pairs[i];
    return NULL;
}

static const Pair *function_of(const Snapshot *snapshot, Side side, FunctionId function)
{
    snapshot_lock(snapshot);
    const Row *row = query_function_row(snapshot->queries[side], function);
    snapshot_unlock(snapshot);
    const Pairs functions = snapshot_children(snapshot, snapshot->root, BY_FUNCTION);
    for (size_t i = 0; row && i < functions.count; i++)
        if (functions.pairs[i]->rows[side] == row)
            return functions.pairs[i];
    return NULL;
}

static void add_line(CodeView *code, const SourceLine *a, const SourceLine *b, bool changed)
{
    const SourceLine *either = b ? b : a;
    g_assert(either);
    const CodeLine line = {{a, b}, either->file ? either->file : "", either->number, changed};
    const CodeLine *last =
        code->lines->len ? &g_array_index(code->lines, CodeLine, code->lines->len - 1) : NULL;
    if (last && *line.file && !g_str_equal(last->file, line.file) && !changed && !last->changed)
        g_array_append_val(code->lines, ((CodeLine){.file = line.file}));
    g_array_append_val(code->lines, line);
}

static void annotate(CodeView *code)
{
    const Browser *browser = browser_of(&code->view);
    const Snapshot *snapshot = browser->snapshot;
    snapshot_lock(snapshot);
    for (Side side = snapshot_first_side(snapshot); side < SIDE_COUNT; side++) {
        g_clear_pointer(&code->annotations[side], annotation_free);
        code->annotations[side] =
            annotation_new(snapshot->queries[side], code->function ? code->function->rows[side] : NULL,
                           browser->source_path);
    }
    snapshot_unlock(snapshot);

    g_array_set_size(code->lines, 0);
    const Annotation *b = code->annotations[SIDE_B];
    g_autoptr(GArray) aligned = is_diff(code) ? annotation_align(code->annotations[SIDE_A], b) : NULL;
    for (size_t i = 0; !aligned && i < b->line_count; i++)
        add_line(code, NULL, &b->lines[i], false);
    for (guint i = 0; aligned && i < aligned->len; i++) {
        const AlignedLine *line = &g_array_index(aligned, AlignedLine, i);
        add_line(code, line->a, line->b, line->changed || !line->a || !line->b);
    }
}

static double heat(const Pane *pane, int position)
{
    const Pair pair = pane_pair(pane, position);
    return browser_heat(browser_of(&pane->code->view), &pair, true);
}

/* Of equally hot lines the earlier counts as hotter. */
static bool is_hotter(double heat_1, int position_1, double heat_2, int position_2)
{
    return heat_1 > heat_2 || (heat_1 == heat_2 && position_1 < position_2);
}

/* The next line down (step 1) or up (-1) the ranking from the cursor; with step 0, the hottest. */
static int find_hot(const Pane *pane, int step, const CodeLine *only_from)
{
    const int cursor = pane->list.cursor;
    const double own = step && list_length(&pane->list) ? heat(pane, cursor) : 0;
    int best = -1;
    double best_heat = 0;
    for (int i = 0; i < list_length(&pane->list); i++) {
        const double value = heat(pane, i);
        if (only_from ? !instruction_is_from(list_line(&pane->list, i)->item, only_from) : value == 0)
            continue;
        if (own > 0 && (i == cursor || is_hotter(value, i, own, cursor) != (step < 0)))
            continue;
        if (best < 0 || is_hotter(value, i, best_heat, best) != (own > 0 && step < 0)) {
            best = i;
            best_heat = value;
        }
    }
    return best;
}

/* Brings the other of source and assembly to where the cursor is. */
static void link_panes(CodeView *code)
{
    List *source = &code->panes[PANE_SOURCE].list;
    Pane *assembly = &code->panes[PANE_ASSEMBLY_B];
    if (!list_length(source) || !list_length(&assembly->list))
        return;
    const int position = code->focus == PANE_SOURCE ? find_hot(assembly, 0, list_current(source)) : -1;
    if (position >= 0)
        list_jump(&assembly->list, position);
    for (int i = 0; code->focus == PANE_ASSEMBLY_B && i < list_length(source); i++)
        if (instruction_is_from(list_current(&assembly->list), list_line(source, i)->item))
            list_jump(source, i);
}

static void go_to_start(CodeView *code, Pane *pane)
{
    int position = find_hot(pane, 0, NULL);
    for (int i = list_length(&pane->list); code->wanted_line && pane->kind == PANE_SOURCE && i-- > 0;)
        if (((const CodeLine *)list_line(&pane->list, i)->item)->number == code->wanted_line)
            position = i;
    if (position >= 0)
        list_jump(&pane->list, position);
}

static void load(View *view)
{
    CodeView *code = (CodeView *)view;
    code->function = find_function(browser_of(view)->snapshot, code->identity);
    annotate(code);
    for (Pane *pane = code->panes; pane < code->panes + PANE_COUNT; pane++) {
        list_load(&pane->list);
        if (!pane->list.moved && pane->kind < PANE_CALLERS)
            go_to_start(code, pane);
    }
}

static void focus_on(CodeView *code, PaneKind kind)
{
    code->focus = kind;
    code->view.list = &code->panes[kind].list;
}

static void use_layout(CodeView *code, CodeLayout layout)
{
    code->layout = layout;
    const bool stays = layout == SHOW_BOTH && code->focus == PANE_ASSEMBLY_B;
    focus_on(code, layout == SHOW_ASSEMBLY || stays ? PANE_ASSEMBLY_B : PANE_SOURCE);
}

static void decide_layout(CodeView *code, int width)
{
    const Annotation *annotation = code->annotations[code->function->rows[SIDE_B] ? SIDE_B : SIDE_A];
    if (annotation->has_code && !annotation->has_source)
        use_layout(code, SHOW_ASSEMBLY);
    else
        use_layout(code, annotation->has_code && width >= BOTH_FROM_WIDTH && !is_diff(code) ? SHOW_BOTH
                                                                                            : SHOW_SOURCE);
}

static void draw_side_by_side(CodeView *code, Area area, PaneKind left, PaneKind right)
{
    const bool halves = left != PANE_SOURCE;
    const int width = halves ? (area.width - 1) / 2 : area.width * SOURCE_PERCENT / 100;
    pane_draw(&code->panes[left], area_take_left(&area, width));
    area_divider(area_take_left(&area, 1));
    pane_draw(&code->panes[right], halves ? area_take_left(&area, width) : area);
}

static void draw_notes(const CodeView *code, Area *area)
{
    for (Side side = is_diff(code) ? SIDE_A : SIDE_B; side < SIDE_COUNT; side++) {
        const Annotation *annotation = code->annotations[side];
        if (!annotation->note ||
            (side == SIDE_A && g_strcmp0(annotation->note, code->annotations[SIDE_B]->note) == 0))
            continue;
        g_autofree char *text = g_strconcat(side == SIDE_A ? "A: " : "", annotation->note, NULL);
        g_auto(GStrv) lines = canvas_wrap(text, area->width - 2);
        for (char **line = lines; *line && area->height > NEIGHBOURS_FROM_HEIGHT / 2; line++) {
            Pen pen = pen_at(area_take_top(area, 1), 0, ROLE_TEXT);
            pen_format(&pen, ROLE_WARNING, " %s", *line);
        }
    }
}

static void choose_hints(CodeView *code)
{
    static const char *const next_layout[] = {"assembly", "both", "source"};
    const bool source_next = is_diff(code) && code->layout == SHOW_ASSEMBLY;
    const char *enter = code->focus >= PANE_CALLERS  ? "open"
                        : code->focus == PANE_SOURCE ? "its code"
                                                     : "follow jump";
    const Hint hints[G_N_ELEMENTS(code->hints)] = {
        {ACTION_BACK, NULL},
        {ACTION_NEXT_HOT, NULL},
        {ACTION_ASSEMBLY, source_next ? "source" : next_layout[code->layout]},
        {ACTION_NEXT_PANE, NULL},
        {ACTION_ENTER, enter},
        {ACTION_SORT_LEFT, ""},
        {ACTION_SORT_RIGHT, "column"},
        {ACTION_SEARCH, NULL},
        {ACTION_SOURCE_PATH, NULL},
    };
    memcpy(code->hints, hints, sizeof hints);
}

static void draw(View *view, Area area)
{
    CodeView *code = (CodeView *)view;
    area_rule(area_take_top(&area, 1), ROLE_STRONG, code->title);
    for (PaneKind kind = 0; kind < PANE_COUNT; kind++)
        code->panes[kind].area = (Area){0};
    if (!code->function) {
        area_notice(area, "Nothing of this function was seen here.");
        return;
    }
    draw_notes(code, &area);
    const int neighbours =
        MAX(list_length(&code->panes[PANE_CALLERS].list), list_length(&code->panes[PANE_CALLEES].list));
    if (area.height >= NEIGHBOURS_FROM_HEIGHT || code->focus >= PANE_CALLERS)
        draw_side_by_side(code, area_take_bottom(&area, 1 + MAX(MIN(neighbours, area.height / 5), 1)),
                          PANE_CALLERS, PANE_CALLEES);
    if (code->layout == SHOW_BOTH && area.width < BOTH_FROM_WIDTH * 3 / 4) {
        pane_draw(&code->panes[PANE_SOURCE], area_take_top(&area, area.height / 2));
        pane_draw(&code->panes[PANE_ASSEMBLY_B], area);
    } else if (code->layout == SHOW_BOTH) {
        draw_side_by_side(code, area, PANE_SOURCE, PANE_ASSEMBLY_B);
    } else if (code->layout == SHOW_ASSEMBLY && is_diff(code)) {
        draw_side_by_side(code, area, PANE_ASSEMBLY_A, PANE_ASSEMBLY_B);
    } else {
        pane_draw(&code->panes[code->layout == SHOW_SOURCE ? PANE_SOURCE : PANE_ASSEMBLY_B], area);
    }
}

static void next_pane(CodeView *code, int step)
{
    PaneKind kind = code->focus;
    do
        kind = (PaneKind)(((int)kind + PANE_COUNT + step) % PANE_COUNT);
    while (kind != code->focus &&
           (kind < PANE_CALLERS ? !code->panes[kind].area.height : !list_length(&code->panes[kind].list)));
    focus_on(code, kind);
}

static void enter(CodeView *code)
{
    List *list = code->view.list;
    if (!list_length(list))
        return;
    if (code->focus >= PANE_CALLERS) {
        code_view_open(browser_of(&code->view), list_current(list));
    } else if (code->focus == PANE_SOURCE) {
        link_panes(code);
        use_layout(code, code->layout == SHOW_BOTH ? SHOW_BOTH : SHOW_ASSEMBLY);
        focus_on(code, PANE_ASSEMBLY_B);
    } else {
        const uint64_t target = ((const AssemblyLine *)list_current(list))->jump_target;
        for (int i = 0; target && i < list_length(list); i++)
            if (((const AssemblyLine *)list_line(list, i)->item)->address == target)
                list_jump(list, i);
    }
}

static void go_to_hot(CodeView *code, int step)
{
    const int position = find_hot(&code->panes[code->focus], step, NULL);
    if (position >= 0)
        list_jump(code->view.list, position);
    else
        screen_say(code->view.screen, ROLE_TEXT,
                   step > 0 ? "No cooler line has a count" : "No line is hotter");
}

static bool act(View *view, Action action)
{
    CodeView *code = (CodeView *)view;
    if (action == ACTION_NEXT_PANE || action == ACTION_PREVIOUS_PANE)
        next_pane(code, action == ACTION_NEXT_PANE ? 1 : -1);
    else if (action == ACTION_ASSEMBLY)
        use_layout(code, (code->layout + 1) % (is_diff(code) ? SHOW_BOTH : SHOW_BOTH + 1));
    else if (action == ACTION_ENTER)
        enter(code);
    else if (action == ACTION_NEXT_HOT || action == ACTION_PREVIOUS_HOT)
        go_to_hot(code, action == ACTION_NEXT_HOT ? 1 : -1);
    else if (action == ACTION_LEFT || action == ACTION_RIGHT)
        code->shift = MAX(code->shift + (action == ACTION_LEFT ? -SHIFT_STEP : SHIFT_STEP), 0);
    else if (action == ACTION_FOCUS && code->function)
        browser_focus(browser_of(view), code->function);
    else if (!list_act(view->list, action))
        return false;
    if (action != ACTION_FOCUS && action != ACTION_ASSEMBLY)
        link_panes(code);
    choose_hints(code);
    return true;
}

static bool point(View *view, Input input)
{
    CodeView *code = (CodeView *)view;
    for (Pane *pane = code->panes; pane < code->panes + PANE_COUNT; pane++) {
        if (!area_contains(pane->area, input.x, input.y))
            continue;
        if (grid_point(&pane->grids[SIDE_A], input) || grid_point(&pane->grids[SIDE_B], input))
            return true;
        focus_on(code, pane->kind);
        if (list_point(&pane->list, input))
            enter(code);
        link_panes(code);
        choose_hints(code);
        break;
    }
    return true;
}

static void deinit(View *view)
{
    CodeView *code = (CodeView *)view;
    for (PaneKind kind = 0; kind < PANE_COUNT; kind++)
        list_deinit(&code->panes[kind].list);
    for (Side side = 0; side < SIDE_COUNT; side++)
        g_clear_pointer(&code->annotations[side], annotation_free);
    g_array_unref(code->lines);
    g_free(code->title);
}

void code_view_open_at(Browser *browser, Side side, FunctionId function, uint32_t line)
{
    static const ViewOps ops = {.load = load, .draw = draw, .act = act, .point = point, .deinit = deinit};
    const Pair *own = function_of(browser->snapshot, side, function);
    if (!own) {
        screen_say(&browser->screen, ROLE_WARNING, "There is no code to show for this row");
        return;
    }
    CodeView *code = view_new(sizeof *code, &ops, &browser->screen, NULL);
    code->view.hints = code->hints;
    code->identity = own->identity;
    g_autofree char *name =
        pair_short_name(own, canvas_size().width - canvas_text_width(own->key->module) - TITLE_MARGIN);
    code->title = g_strjoin(" in ", name, *own->key->module ? own->key->module : NULL, NULL);
    code->wanted_line = line;
    code->lines = g_array_new(false, false, sizeof(CodeLine));
    for (PaneKind kind = 0; kind < PANE_COUNT; kind++)
        pane_init(&code->panes[kind], code, kind);
    view_ready(&code->view);
    decide_layout(code, canvas_size().width);
    link_panes(code);
    choose_hints(code);
    screen_push(&browser->screen, &code->view);
}

void code_view_open(Browser *browser, const Pair *pair)
{
    const RowKey *key = pair->key;
    FunctionId function = key->id;
    if (key->grouping == BY_LOOP) {
        snapshot_lock(browser->snapshot);
        function = profile_loop(browser->snapshot->profiles[pair_side(pair)], key->id)->function;
        snapshot_unlock(browser->snapshot);
    }
    code_view_open_at(browser, pair_side(pair), function,
                      grouping_is_function(key->grouping) ? 0 : key->line);
}
