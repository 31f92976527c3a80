/* A scrolling list or tree of items that someone else supplies and draws. The cursor, folding, searching and
 * filtering of every view are here. Rows are remembered by identity, so they outlive the items. */
#pragma once

#include "ui/action.h"
#include "ui/canvas.h"

typedef struct List List;

typedef struct {
    const void *item;
    uint64_t path;   /* its identity and those of its ancestors */
    uint64_t guides; /* bit n: the branch n indents to its left goes on below */
    uint32_t depth, indent;
    bool chained; /* an only child, which stands right under its parent to save room */
    bool open, leaf;
} ListLine;

typedef struct {
    /* Adds the items below `parent`, which is NULL for the top, in order. */
    void (*items)(List *list, const ListLine *parent, GPtrArray *items);
    void (*draw)(List *list, const ListLine *line, Pen *pen);
    bool (*matches)(const void *item, const char *text);
    uint64_t (*identity)(const void *item); /* NULL: the position */
    bool tree;
    bool filters_itself;
    bool no_cursor;
} ListOps;

struct List {
    const ListOps *ops;
    void *owner;
    GArray *lines;    /* of ListLine */
    GHashTable *open; /* paths */
    int cursor, top;
    uint64_t cursor_path;
    bool moved; /* until then the cursor stays on the first line, whatever comes to be there */
    char *filter;
    Area area;         /* where it was last drawn */
    GArray *shown;     /* the paths that the terminal has, which may be of an earlier load */
    bool wants_centre; /* on the cursor, once the size is known */
};

void list_init(List *list, const ListOps *ops, void *owner);
void list_deinit(List *list);

/* Asks for the items again. */
void list_load(List *list);
/* Forgets the cursor and the folding. */
void list_reset(List *list);
/* Scrolls the cursor into the area, as drawing does, and returns the position after the last line in sight.
 */
int list_place(List *list, Area area);
void list_draw(List *list, Area area, Role cursor);
/* The terminal now has this many lines from the top of the area. A click goes to the row that was seen. */
void list_note_shown(List *list, int count);
/* The most lines at the top that hold the rows which the terminal has there, in any order. Sending those
 * alone shows no row twice. */
int list_lines_in_place(const List *list, int most);
/* Draws the line's indentation and its fold mark in about a third of `width` at most. */
void list_draw_branch(const List *list, const ListLine *line, Pen *pen, int width);

int list_branch_width(const List *list, const ListLine *line, int width);

bool list_act(List *list, Action action);
/* The wheel, or a click. Returns whether the click was on the line that already had the cursor. */
bool list_point(List *list, Input input);
/* Step 1 or -1 looks from beside the cursor, and 0 from the cursor itself. */
bool list_find(List *list, const char *text, int step);
bool list_find_where(List *list, int step, bool (*is_found)(const ListLine *line, const void *data),
                     const void *data);

void list_move(List *list, int position);
/* Also brings the line to the middle if it is out of sight. */
void list_jump(List *list, int position);
/* Opens the cursor's line, and returns whether it has children. */
bool list_expand(List *list);

static inline int list_length(const List *list)
{
    return (int)list->lines->len;
}

static inline ListLine *list_line(const List *list, int position)
{
    return &g_array_index(list->lines, ListLine, position);
}

/* The cursor's item, or NULL. */
static inline const void *list_current(const List *list)
{
    return list_length(list) ? list_line(list, list->cursor)->item : NULL;
}
