#include "ui/transcript_view.h"

Area transcript_draw_pane(const Transcript *transcript, Area *area)
{
    const int length = transcript_length(transcript);
    const int shown = MIN(length, area->height / 5);
    const Area pane = area_take_bottom(area, shown ? shown + 1 : 0);
    area_rule(pane, ROLE_FAINT, length > shown ? "Output: o shows all, O hides" : "Output");
    for (int i = 0; i < shown; i++) {
        Pen pen = pen_at(pane, i + 1, ROLE_TEXT);
        pen.x++;
        pen_field(&pen, ROLE_TEXT, transcript_line(transcript, length - shown + i), pen_room(&pen),
                  ALIGN_LEFT);
    }
    return pane;
}

typedef struct {
    View view;
    List list;
    const Transcript *transcript;
    GPtrArray *wrapped;
    int width;
    uint64_t loaded_version;
} TranscriptView;

static void list_lines(List *list, G_GNUC_UNUSED const ListLine *parent, GPtrArray *items)
{
    TranscriptView *view = list->owner;
    g_ptr_array_set_size(view->wrapped, 0);
    for (int i = 0; view->width && i < transcript_length(view->transcript); i++) {
        const char *line = transcript_line(view->transcript, i);
        g_auto(GStrv) parts = canvas_wrap(*line ? line : " ", view->width);
        for (char **part = parts; *part; part++)
            g_ptr_array_add(view->wrapped, g_strdup(*part));
    }
    g_ptr_array_extend(items, view->wrapped, NULL, NULL);
}

static void draw_line(List *list, const ListLine *line, Pen *pen)
{
    const TranscriptView *view = list->owner;
    pen->x++;
    pen_text(pen, screen_highlight(view->view.screen, line->item, ROLE_TEXT), line->item);
}

static bool line_matches(const void *line, const char *text)
{
    return strcasestr(line, text);
}

/* It follows the output while the end is in sight, and holds still otherwise. */
static void draw(View *base, Area area)
{
    TranscriptView *view = (TranscriptView *)base;
    const Transcript *transcript = view->transcript;
    List *list = &view->list;
    const bool following = list->top + list->area.height >= list_length(list);
    const bool grew = view->loaded_version != transcript_version(transcript);
    area_rule(area_take_top(&area, 1), ROLE_STRONG,
              transcript_lost_lines(transcript) ? "Output, without its oldest lines" : "Output");
    if (view->width != area.width - 1 || (following && grew)) {
        view->width = area.width - 1;
        view->loaded_version = transcript_version(transcript);
        list_load(list);
        if (following)
            list->top = list_length(list);
    }
    list_draw(list, area, ROLE_CURSOR);
    if (!transcript_length(transcript))
        area_notice(area, "The command has written nothing to its terminal.");
}

/* New figures change nothing here. */
static void load(G_GNUC_UNUSED View *view)
{
}

static void deinit(View *view)
{
    list_deinit(view->list);
    g_ptr_array_unref(((TranscriptView *)view)->wrapped);
}

static const ViewOps ops = {.load = load, .draw = draw, .deinit = deinit};

bool transcript_is_view(const View *view)
{
    return view->ops == &ops;
}

void transcript_toggle_view(Transcript *transcript, Screen *screen)
{
    static const ListOps list_ops = {
        .items = list_lines, .draw = draw_line, .matches = line_matches, .no_cursor = true};
    static const Hint hints[] = {
        {ACTION_BACK, NULL}, {ACTION_SEARCH, NULL}, {ACTION_FILTER, NULL}, {ACTION_TYPE, NULL}, {0}};
    if (transcript_is_view(screen_top(screen))) {
        screen_pop(screen);
        return;
    }
    TranscriptView *view = view_new(sizeof *view, &ops, screen, hints);
    list_init(&view->list, &list_ops, view);
    view->view.list = &view->list;
    view->transcript = transcript;
    view->wrapped = g_ptr_array_new_with_free_func(g_free);
    screen_push(screen, &view->view);
}
