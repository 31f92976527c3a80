#include "ui/list.h"

#include "base/hash.h"

enum {
    INDENT = 2,
    SCROLL_MARGIN = 2,
    LOOK_AHEAD = 16,
};

void list_init(List *list, const ListOps *ops, void *owner)
{
    *list = (List){.ops = ops,
                   .owner = owner,
                   .lines = g_array_new(false, false, sizeof(ListLine)),
                   .open = g_hash_table_new(NULL, NULL),
                   .shown = g_array_new(false, false, sizeof(uint64_t))};
}

void list_deinit(List *list)
{
    g_array_unref(list->lines);
    g_hash_table_unref(list->open);
    g_array_unref(list->shown);
    g_free(list->filter);
}

static uint64_t extend_path(uint64_t path, uint64_t identity)
{
    const uint64_t mixed = hash_mix(0, path ^ identity) + 1;
    return mixed ^ mixed >> 29;
}

static void drop_filtered(const List *list, GPtrArray *items)
{
    guint kept = 0;
    for (guint i = 0; i < items->len; i++)
        if (list->ops->matches(items->pdata[i], list->filter))
            items->pdata[kept++] = items->pdata[i];
    g_ptr_array_set_size(items, (gint)kept);
}

/* Appends what is in sight below the parent, and returns whether there is anything. */
static bool flatten(List *list, const ListLine *parent, GArray *lines)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    list->ops->items(list, parent, items);
    if (list->filter && !parent && !list->ops->filters_itself)
        drop_filtered(list, items);
    const bool any_open = g_hash_table_size(list->open) > 0;
    guint at = lines->len;
    g_array_set_size(lines, at + items->len);
    for (guint i = 0; i < items->len; i++) {
        if (i + LOOK_AHEAD < items->len)
            __builtin_prefetch(items->pdata[i + LOOK_AHEAD]);
        const uint64_t identity = list->ops->identity ? list->ops->identity(items->pdata[i]) : i;
        ListLine line = {.item = items->pdata[i],
                         .path = extend_path(parent ? parent->path : 0, identity),
                         .chained = parent && parent->depth > 0 && items->len == 1};
        if (parent) {
            line.depth = parent->depth + 1;
            line.indent = parent->indent + !line.chained;
            line.guides = line.chained ? parent->guides : parent->guides << 1 | (i + 1 < items->len);
        }
        line.open = any_open && g_hash_table_contains(list->open, (void *)line.path);
        g_array_index(lines, ListLine, at++) = line;
        if (!line.open)
            continue;
        const bool leaf = !flatten(list, &line, g_array_set_size(lines, at));
        g_array_index(lines, ListLine, at - 1).leaf = leaf;
        at = lines->len;
        g_array_set_size(lines, at + items->len - i - 1);
    }
    return items->len > 0;
}

static void place_cursor(List *list, int position)
{
    list->cursor = MAX(MIN(position, list_length(list) - 1), 0);
    if (list_length(list))
        list->cursor_path = list_line(list, list->cursor)->path;
}

static int find_path(const List *list, uint64_t path, int otherwise)
{
    for (int i = 0; i < list_length(list); i++)
        if (list_line(list, i)->path == path)
            return i;
    return otherwise;
}

void list_load(List *list)
{
    g_array_set_size(list->lines, 0);
    flatten(list, NULL, list->lines);
    place_cursor(list, list->moved ? find_path(list, list->cursor_path, list->cursor) : 0);
}

void list_reset(List *list)
{
    g_hash_table_remove_all(list->open);
    list->moved = false;
    list->cursor = list->top = 0;
}

void list_move(List *list, int position)
{
    list->moved = true;
    place_cursor(list, position);
}

void list_jump(List *list, int position)
{
    list_move(list, position);
    list->wants_centre = list->cursor < list->top || list->cursor >= list->top + list->area.height;
    if (list->ops->no_cursor)
        list->top = list->cursor;
}

int list_place(List *list, Area area)
{
    list->area = area;
    const int height = area.height;
    const int margin = MIN(SCROLL_MARGIN, (height - 1) / 2);
    if (!list->ops->no_cursor)
        list->top = list->wants_centre
                        ? list->cursor - height / 2
                        : CLAMP(list->top, list->cursor + margin + 1 - height, list->cursor - margin);
    list->wants_centre = false;
    list->top = MAX(MIN(list->top, list_length(list) - height), 0);
    return MIN(list->top + height, list_length(list));
}

void list_draw(List *list, Area area, Role cursor)
{
    const int end = list_place(list, area);
    for (int i = list->top; i < end; i++) {
        const bool current = i == list->cursor && !list->ops->no_cursor;
        Pen pen = pen_at(area, i - list->top, current ? cursor : ROLE_TEXT);
        list->ops->draw(list, list_line(list, i), &pen);
    }
}

static int lines_in_sight(const List *list)
{
    return CLAMP(list_length(list) - list->top, 0, list->area.height);
}

void list_note_shown(List *list, int count)
{
    if (count >= list->area.height)
        g_array_set_size(list->shown, (guint)lines_in_sight(list));
    for (int i = 0; i < MIN(count, (int)list->shown->len); i++)
        g_array_index(list->shown, uint64_t, i) = list_line(list, list->top + i)->path;
}

int list_lines_in_place(const List *list, int most)
{
    int count = 0;
    uint64_t difference = 0;
    for (int i = 0; i < MIN(MIN(most, lines_in_sight(list)), (int)list->shown->len); i++) {
        difference ^= g_array_index(list->shown, uint64_t, i) ^ list_line(list, list->top + i)->path;
        count = difference ? count : i + 1;
    }
    return count;
}

/* Deep in a tree, the outer levels slide off to the left. -1 is for a line that has. */
static int visible_indent(const List *list, const ListLine *line, int width)
{
    const int most = CLAMP(width / 3 / INDENT, 1, 63);
    const int hidden = MAX((int)list_line(list, list->cursor)->indent - most, 0);
    return hidden && (int)line->indent <= hidden ? -1 : MIN((int)line->indent - hidden, most + 1);
}

int list_branch_width(const List *list, const ListLine *line, int width)
{
    const int indent = visible_indent(list, line, width);
    return INDENT + (indent < 0 ? 1 : indent * INDENT);
}

void list_draw_branch(const List *list, const ListLine *line, Pen *pen, int width)
{
    const int indent = visible_indent(list, line, width);
    pen_text(pen, ROLE_FAINT, indent < 0 ? "←" : "");
    for (int up = indent - 1; up >= 0; up--) {
        const bool continues = line->guides >> up & 1;
        pen_text(pen, ROLE_BORDER,
                 up || line->chained ? (continues ? "│ " : "  ") : (continues ? "├─" : "└─"));
    }
    pen_text(pen, ROLE_FAINT, line->leaf ? "· " : line->open ? "▾ " : "▸ ");
}

bool list_expand(List *list)
{
    if (!list->ops->tree || !list_length(list))
        return false;
    list->moved = true;
    ListLine *line = list_line(list, list->cursor);
    if (line->open)
        return !line->leaf;
    g_hash_table_add(list->open, (void *)line->path);
    g_autoptr(GArray) below = g_array_new(false, false, sizeof(ListLine));
    line->open = true;
    line->leaf = !flatten(list, line, below);
    g_array_insert_vals(list->lines, (guint)list->cursor + 1, below->data, below->len);
    return below->len > 0;
}

static void collapse(List *list)
{
    ListLine *line = list_line(list, list->cursor);
    int end = list->cursor + 1;
    while (end < list_length(list) && list_line(list, end)->depth > line->depth)
        end++;
    g_hash_table_remove(list->open, (void *)line->path);
    line->open = false;
    g_array_remove_range(list->lines, (guint)list->cursor + 1, (guint)(end - list->cursor - 1));
}

static void move_to_ancestor(List *list, uint32_t depth)
{
    int position = list->cursor;
    while (position > 0 && list_line(list, position)->depth > depth)
        position--;
    list_move(list, position);
}

static bool fold(List *list, Action action)
{
    const ListLine line = *list_line(list, list->cursor);
    const bool showing = line.open && !line.leaf;
    if (action == ACTION_RIGHT && showing) {
        list_move(list, list->cursor + 1);
    } else if (action == ACTION_RIGHT) {
        list_expand(list);
    } else if (action == ACTION_LEFT && showing) {
        collapse(list);
    } else if (action == ACTION_LEFT) {
        move_to_ancestor(list, line.depth ? line.depth - 1 : 0);
    } else if (action == ACTION_COLLAPSE) {
        move_to_ancestor(list, 0);
        g_hash_table_remove_all(list->open);
        list_load(list);
    } else {
        return false;
    }
    return true;
}

static void move_by(List *list, int lines, bool with_page)
{
    if (with_page || list->ops->no_cursor)
        list->top = MAX(MIN(list->top + lines, list_length(list) - list->area.height), 0);
    list_move(list, list->ops->no_cursor ? list->top : list->cursor + lines);
}

bool list_act(List *list, Action action)
{
    const int page = MAX(list->area.height - 1, 1);
    switch (action) {
    case ACTION_UP:
    case ACTION_DOWN:
        move_by(list, action == ACTION_UP ? -1 : 1, false);
        return true;
    case ACTION_PAGE_UP:
    case ACTION_PAGE_DOWN:
        move_by(list, action == ACTION_PAGE_UP ? -page : page, true);
        return true;
    case ACTION_FIRST:
    case ACTION_LAST:
        move_by(list, action == ACTION_FIRST ? -list_length(list) : list_length(list), true);
        return true;
    default:
        return list->ops->tree && list_length(list) && fold(list, action);
    }
}

bool list_point(List *list, Input input)
{
    const guint offset = (guint)(input.y - list->area.y);
    const int position = offset < list->shown->len
                             ? find_path(list, g_array_index(list->shown, uint64_t, offset), INT_MAX)
                             : list->top + input.y - list->area.y;
    if (input.kind == INPUT_WHEEL)
        move_by(list, input.code, true);
    if (input.kind == INPUT_WHEEL || !area_contains(list->area, input.x, input.y) ||
        position >= list_length(list) || list->ops->no_cursor)
        return false;
    const bool again = position == list->cursor;
    const ListLine *line = list_line(list, position);
    const bool on_mark = list->ops->tree && input.x - list->area.x <= ((int)line->indent + 1) * INDENT;
    list_move(list, position);
    if (on_mark)
        fold(list, line->open ? ACTION_LEFT : ACTION_RIGHT);
    return again && !on_mark;
}

bool list_find_where(List *list, int step, bool (*is_found)(const ListLine *line, const void *data),
                     const void *data)
{
    const int length = list_length(list);
    for (int i = 0; i < length; i++) {
        const int position = (list->cursor + step + (step < 0 ? length - i : i)) % length;
        if (is_found(list_line(list, position), data)) {
            list_jump(list, position);
            return true;
        }
    }
    return false;
}

typedef struct {
    const ListOps *ops;
    const char *text;
} TextSearch;

static bool holds_text(const ListLine *line, const void *data)
{
    const TextSearch *search = data;
    return search->ops->matches(line->item, search->text);
}

bool list_find(List *list, const char *text, int step)
{
    return list_find_where(list, step, holds_text, &(TextSearch){list->ops, text});
}
