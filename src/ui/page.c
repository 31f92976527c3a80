#include "ui/page.h"

enum {
    POP_UP_WIDTH = 76
};

typedef struct {
    const char *text;
    Role role;
    int width;
    Align align;
} Span;

struct Page {
    View view;
    List list;
    PageWriter *write;
    GPtrArray *lines; /* of GArray of Span */
    GStringChunk *strings;
    int width, used;    /* of the last line */
    char *title, *text; /* of a pop-up */
};

void page_line(Page *page)
{
    g_ptr_array_add(page->lines, g_array_new(false, false, sizeof(Span)));
    page->used = 0;
}

void page_heading(Page *page, const char *text)
{
    if (page->lines->len)
        page_line(page);
    page_line(page);
    page_text(page, ROLE_ACCENT, text);
}

void page_field(Page *page, Role role, const char *text, int width, Align align)
{
    const Span span = {g_string_chunk_insert(page->strings, text), role, width, align};
    g_array_append_val(page->lines->pdata[page->lines->len - 1], span);
    page->used += width;
}

void page_text(Page *page, Role role, const char *text)
{
    page_field(page, role, text, canvas_text_width(text), ALIGN_LEFT);
}

void page_paragraph(Page *page, Role role, const char *text)
{
    const int indent = page->used;
    g_auto(GStrv) lines = canvas_wrap(text, page->width - indent);
    for (char **line = lines; *line; line++) {
        if (line != lines) {
            page_line(page);
            page_field(page, ROLE_TEXT, "", indent, ALIGN_LEFT);
        }
        page_text(page, role, *line);
    }
}

static void list_lines(List *list, G_GNUC_UNUSED const ListLine *parent, GPtrArray *items)
{
    Page *page = list->owner;
    g_ptr_array_set_size(page->lines, 0);
    g_string_chunk_clear(page->strings);
    if (page->width > 0)
        page->write(page, page->view.screen, page->width);
    g_ptr_array_extend(items, page->lines, NULL, NULL);
}

static void draw_line(List *list, const ListLine *line, Pen *pen)
{
    const Page *page = list->owner;
    const GArray *spans = line->item;
    pen->x++;
    for (guint i = 0; i < spans->len; i++) {
        const Span *span = &g_array_index(spans, Span, i);
        pen_field(pen, screen_highlight(page->view.screen, span->text, span->role), span->text, span->width,
                  span->align);
    }
}

static bool line_matches(const void *item, const char *text)
{
    const GArray *spans = item;
    for (guint i = 0; i < spans->len; i++)
        if (strcasestr(g_array_index(spans, Span, i).text, text))
            return true;
    return false;
}

static void draw(View *view, Area area)
{
    Page *page = (Page *)view;
    const int width = page->title ? MIN(area.width, POP_UP_WIDTH) - 4 : area.width - 2;
    if (width != page->width) {
        page->width = width;
        list_load(&page->list);
    }
    if (page->title)
        area = area_frame(area_centre(area, POP_UP_WIDTH, list_length(&page->list) + 2), page->title);
    list_draw(&page->list, area, ROLE_CURSOR);
    if (page->list.top + area.height < list_length(&page->list)) {
        Pen pen = pen_at((Area){area.x + area.width - 1, area.y, 1, area.height}, area.height - 1, ROLE_TEXT);
        pen_text(&pen, ROLE_ACCENT, "↓");
    }
}

static void deinit(View *view)
{
    Page *page = (Page *)view;
    list_deinit(&page->list);
    g_ptr_array_unref(page->lines);
    g_string_chunk_free(page->strings);
    g_free(page->title);
    g_free(page->text);
}

static void free_spans(void *spans)
{
    g_array_unref(spans);
}

View *page_new(Screen *screen, const Hint *hints, PageWriter *writer)
{
    static const ViewOps ops = {.draw = draw, .deinit = deinit};
    static const ListOps list_ops = {
        .items = list_lines, .draw = draw_line, .matches = line_matches, .no_cursor = true};
    Page *page = view_new(sizeof *page, &ops, screen, hints);
    list_init(&page->list, &list_ops, page);
    page->view.list = &page->list;
    page->write = writer;
    page->lines = g_ptr_array_new_with_free_func(free_spans);
    page->strings = g_string_chunk_new(4096);
    return &page->view;
}

static void write_pop_up(Page *page, G_GNUC_UNUSED Screen *screen, G_GNUC_UNUSED int width)
{
    page_line(page);
    page_paragraph(page, ROLE_TEXT, page->text);
}

static bool close_on_enter(View *view, Action action)
{
    if (action != ACTION_ENTER && action != ACTION_EXPLAIN)
        return false;
    screen_pop(view->screen);
    return true;
}

void page_pop_up(Screen *screen, const char *title, const char *text)
{
    static const ViewOps ops = {.draw = draw, .act = close_on_enter, .deinit = deinit, .floats = true};
    static const Hint hints[] = {{ACTION_BACK, "close"}, {0}};
    Page *page = (Page *)page_new(screen, hints, write_pop_up);
    page->view.ops = &ops;
    page->title = g_strdup(title);
    page->text = g_strdup(text);
    screen_push(screen, &page->view);
}
