#include "ui/transcript.h"

enum {
    KEPT_LINES = 10000,
    KEPT_LINE_BYTES = 1024,
    TAB_STOP = 8,
    ESCAPE = '\033',
};

typedef enum {
    IN_TEXT,
    IN_ESCAPE,
    IN_CONTROL_SEQUENCE,
    IN_STRING, /* such as a window title */
} ParserState;

struct Transcript {
    GString *lines[KEPT_LINES]; /* a ring */
    uint64_t last;              /* the number of the line being written */
    ParserState state;
    bool returned;
};

static GString *start_line(Transcript *transcript, uint64_t number)
{
    GString **line = &transcript->lines[number % KEPT_LINES];
    transcript->last = number;
    transcript->returned = false;
    return *line = *line ? g_string_truncate(*line, 0) : g_string_new(NULL);
}

Transcript *transcript_new(void)
{
    Transcript *transcript = g_new0(Transcript, 1);
    start_line(transcript, 0);
    return transcript;
}

void transcript_free(Transcript *transcript)
{
    for (size_t i = 0; i < KEPT_LINES && transcript->lines[i]; i++)
        g_string_free(transcript->lines[i], true);
    g_free(transcript);
}

static ParserState next_state(ParserState state, char byte)
{
    if (byte == ESCAPE)
        return IN_ESCAPE;
    if (byte == '\n') /* so that stray bytes cannot swallow what follows */
        return IN_TEXT;
    switch (state) {
    case IN_ESCAPE:
        if (byte == '[')
            return IN_CONTROL_SEQUENCE;
        return byte && strchr("]PX^_", byte) ? IN_STRING : byte >= ' ' && byte <= '/' ? IN_ESCAPE : IN_TEXT;
    case IN_CONTROL_SEQUENCE:
        return byte >= '@' ? IN_TEXT : state;
    case IN_STRING:
        return byte == '\a' ? IN_TEXT : state;
    default:
        return IN_TEXT;
    }
}

static void add_text(Transcript *transcript, char byte)
{
    GString *line = transcript->lines[transcript->last % KEPT_LINES];
    if (byte == '\n') {
        start_line(transcript, transcript->last + 1);
    } else if (byte == '\r') {
        transcript->returned = true;
    } else if (byte == '\b') {
        const char *previous = g_utf8_find_prev_char(line->str, line->str + line->len);
        g_string_truncate(line, previous ? (size_t)(previous - line->str) : 0);
    } else if (byte == '\t' || (unsigned char)byte >= ' ') {
        if (transcript->returned)
            start_line(transcript, transcript->last);
        for (size_t left = byte == '\t' ? TAB_STOP - line->len % TAB_STOP : 1;
             left > 0 && line->len < KEPT_LINE_BYTES; left--)
            g_string_append_c(line, byte == '\t' ? ' ' : byte);
    }
}

void transcript_add(Transcript *transcript, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (transcript->state == IN_TEXT || bytes[i] == '\n')
            add_text(transcript, bytes[i]);
        transcript->state = next_state(transcript->state, bytes[i]);
    }
}

static uint64_t first_number(const Transcript *transcript)
{
    return transcript->last < KEPT_LINES ? 0 : transcript->last + 1 - KEPT_LINES;
}

int transcript_length(const Transcript *transcript)
{
    return (int)(transcript->last - first_number(transcript)) +
           (transcript->lines[transcript->last % KEPT_LINES]->len > 0);
}

const char *transcript_line(const Transcript *transcript, int position)
{
    return transcript->lines[(first_number(transcript) + (uint64_t)position) % KEPT_LINES]->str;
}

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
    uint64_t loaded_line;
    size_t loaded_bytes;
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
    const size_t bytes = transcript->lines[transcript->last % KEPT_LINES]->len;
    const bool following = list->top + list->area.height >= list_length(list);
    const bool grew = view->loaded_line != transcript->last || view->loaded_bytes != bytes;
    area_rule(area_take_top(&area, 1), ROLE_STRONG,
              first_number(transcript) ? "Output, without its oldest lines" : "Output");
    if (view->width != area.width - 1 || (following && grew)) {
        view->width = area.width - 1;
        view->loaded_line = transcript->last;
        view->loaded_bytes = bytes;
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
