#include "output/text_table.h"

#include "base/text.h"
#include "query/choices.h"

enum {
    GAP = 2,
    LEAST_NAME_WIDTH = 24, /* below which columns go instead */
    TINY_NAME_WIDTH = 8,
    PIPED_NAME_WIDTH = 80,
    LEFT_WIDTH_LIMIT = 48,
    NARROW_LEFT_WIDTH = 16,
};

typedef struct {
    const char *title, *label;
    TextAlignment alignment;
    unsigned dispensable;
    size_t width;
    bool shown;
} TextColumn;

typedef struct {
    size_t rows_before;
    const char *text;
} Remark;

struct TextTable {
    ReportStyle style;
    GArray *columns, *remarks;
    GPtrArray *cells;
    GStringChunk *texts;
};

TextTable *text_table_new(const ReportStyle *style)
{
    TextTable *table = g_new(TextTable, 1);
    *table = (TextTable){*style, g_array_new(FALSE, FALSE, sizeof(TextColumn)),
                         g_array_new(FALSE, FALSE, sizeof(Remark)), g_ptr_array_new(),
                         g_string_chunk_new(1 << 16)};
    return table;
}

void text_table_free(TextTable *table)
{
    g_array_unref(table->columns);
    g_array_unref(table->remarks);
    g_ptr_array_unref(table->cells);
    g_string_chunk_free(table->texts);
    g_free(table);
}

/* How many bytes of printable text fit into `*width` cells, which becomes the number that they take. */
static size_t fit(const char *text, size_t *width)
{
    size_t used = 0;
    const char *at = text;
    for (; *at; at = g_utf8_next_char(at)) {
        const gunichar character = *at & 0x80 ? g_utf8_get_char(at) : 0;
        const size_t cells = !character                         ? 1
                             : g_unichar_iszerowidth(character) ? 0
                             : g_unichar_iswide(character)      ? 2
                                                                : 1;
        if (used + cells > *width)
            break;
        used += cells;
    }
    *width = used;
    return (size_t)(at - text);
}

static size_t width_of(const char *text)
{
    size_t width = SIZE_MAX;
    fit(text, &width);
    return width;
}

static const char *keep(TextTable *table, const char *text)
{
    const char *at = text;
    while (*at >= ' ' && *at <= '~')
        at++;
    g_autofree char *printable = *at ? text_printable(text) : NULL;
    return g_string_chunk_insert(table->texts, printable ? printable : text);
}

static TextColumn *column_at(const TextTable *table, size_t position)
{
    return &g_array_index(table->columns, TextColumn, position);
}

void text_table_column(TextTable *table, const char *title, TextAlignment alignment, unsigned dispensable,
                       const char *label)
{
    const TextColumn column = {
        keep(table, title), label ? keep(table, label) : NULL, alignment, dispensable, 0, false};
    g_array_append_val(table->columns, column);
}

void text_table_cell(TextTable *table, const char *text)
{
    TextColumn *column = column_at(table, table->cells->len % table->columns->len);
    const char *kept = keep(table, text);
    const size_t width = width_of(kept);
    column->width = MAX(column->width, width);
    g_ptr_array_add(table->cells, (gpointer)kept);
}

void text_table_remark(TextTable *table, const char *text)
{
    g_array_append_vals(table->remarks, &(Remark){table->cells->len / table->columns->len, keep(table, text)},
                        1);
}

/* The width of the table with its names at most this wide. */
static size_t table_width(const TextTable *table, size_t name_width)
{
    size_t width = 0;
    for (size_t i = 0; i < table->columns->len; i++) {
        const TextColumn *column = column_at(table, i);
        if (column->shown)
            width += (width ? GAP : 0) +
                     (column->alignment == TEXT_NAME ? MIN(column->width, name_width) : column->width);
    }
    return width;
}

static bool drop_columns(TextTable *table, GString *dropped)
{
    unsigned most = 0;
    for (size_t i = 0; i < table->columns->len; i++)
        most = MAX(most, column_at(table, i)->shown ? column_at(table, i)->dispensable : 0);
    for (size_t i = 0; most > 0 && i < table->columns->len; i++) {
        TextColumn *column = column_at(table, i);
        if (column->shown && column->dispensable == most) {
            column->shown = false;
            if (column->label)
                g_string_prepend(g_string_prepend(dropped, dropped->len ? ", " : ""), column->label);
        }
    }
    return most > 0;
}

static bool narrow_widest_text(TextTable *table)
{
    TextColumn *widest = NULL;
    for (size_t i = 0; i < table->columns->len; i++) {
        TextColumn *column = column_at(table, i);
        if (column->shown && column->alignment == TEXT_LEFT &&
            column->width > (widest ? widest->width : TINY_NAME_WIDTH))
            widest = column;
    }
    return widest && widest->width--;
}

static void choose_widths(TextTable *table, GString *dropped)
{
    const size_t room = table->style.width;
    for (size_t i = 0; i < table->columns->len; i++) {
        TextColumn *column = column_at(table, i);
        const size_t title_width = width_of(column->title);
        column->shown = column->width > 0 || column->alignment == TEXT_NAME;
        column->width = MAX(column->width, title_width);
        if (room && column->alignment == TEXT_LEFT)
            column->width = MIN(column->width, CLAMP(room / 4, NARROW_LEFT_WIDTH, LEFT_WIDTH_LIMIT) +
                                                   (column->dispensable ? 0 : room / 5));
    }
    while (room && table_width(table, LEAST_NAME_WIDTH) > room && drop_columns(table, dropped))
        continue;
    while (room && table_width(table, NARROW_LEFT_WIDTH) > room && narrow_widest_text(table))
        continue;
    const size_t others = table_width(table, 1) - 1;
    const size_t name_width = !room                             ? PIPED_NAME_WIDTH
                              : room > others + TINY_NAME_WIDTH ? room - others
                                                                : TINY_NAME_WIDTH;
    for (size_t i = 0; i < table->columns->len; i++)
        if (column_at(table, i)->alignment == TEXT_NAME)
            column_at(table, i)->width = MIN(column_at(table, i)->width, name_width);
}

/* Names are shortened together, so that those that differ still do. */
static void shorten_names(TextTable *table, size_t position)
{
    const size_t width = column_at(table, position)->width;
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    size_t deepest = 0;
    for (size_t at = position; at < table->cells->len; at += table->columns->len) {
        const char *text = table->cells->pdata[at];
        if (width_of(text) > width) {
            deepest = MAX(deepest, strspn(text, " "));
            g_ptr_array_add(cells, &table->cells->pdata[at]);
            g_ptr_array_add(names, (gpointer)(text + strspn(text, " ")));
        }
    }
    if (names->len == 0)
        return;
    g_auto(GStrv) shortened =
        shorten_row_names((const char *const *)names->pdata, names->len, width - MIN(deepest, width / 2));
    for (guint i = 0; i < cells->len; i++) {
        const char **cell = cells->pdata[i];
        g_autofree char *indented = g_strdup_printf("%*s%s", (int)strspn(*cell, " "), "", shortened[i]);
        *cell = keep(table, indented);
    }
}

static void pad(GString *line, size_t count)
{
    const size_t at = line->len;
    memset(g_string_set_size(line, at + count)->str + at, ' ', count);
}

/* Returns the cells that the text took. */
static size_t append_cut(GString *line, const char *text, size_t room)
{
    size_t width = room;
    size_t length = fit(text, &width);
    const char *ending = text[length] && room > 2 ? ".." : "";
    if (*ending) {
        width = room - strlen(ending);
        length = fit(text, &width);
    }
    g_string_append(g_string_append_len(line, text, (gssize)length), ending);
    return width + strlen(ending);
}

static void print_line(const ReportStyle *style, GString *line)
{
    size_t length = line->len, width = style->width;
    if (width)
        length = fit(line->str, &width);
    while (length > 0 && line->str[length - 1] == ' ')
        length--;
    line->str[length] = '\n';
    fwrite(line->str, 1, length + 1, style->stream);
    g_string_truncate(line, 0);
}

/* The titles if `cells` is NULL. */
static void print_row(const TextTable *table, const char *const *cells, GString *line)
{
    for (size_t i = 0; i < table->columns->len; i++) {
        const TextColumn *column = column_at(table, i);
        const char *text = cells ? cells[i] : column->title;
        if (!column->shown)
            continue;
        if (column->alignment == TEXT_RIGHT) {
            pad(line, column->width - width_of(text));
            g_string_append(line, text);
        } else {
            pad(line, column->width - append_cut(line, text, column->width));
        }
        pad(line, GAP);
    }
    print_line(&table->style, line);
}

bool text_table_showed_mark(const TextTable *table, char mark)
{
    for (guint i = 0; i < table->cells->len; i++) {
        const TextColumn *column = column_at(table, i % table->columns->len);
        if (column->shown && column->alignment == TEXT_RIGHT && *(const char *)table->cells->pdata[i] == mark)
            return true;
    }
    return false;
}

void text_table_print(TextTable *table)
{
    g_autoptr(GString) dropped = g_string_new(NULL);
    choose_widths(table, dropped);
    for (size_t i = 0; i < table->columns->len; i++)
        if (column_at(table, i)->alignment == TEXT_NAME)
            shorten_names(table, i);

    g_autoptr(GString) line = g_string_new(NULL);
    print_row(table, NULL, line);
    const Remark *remarks = (const Remark *)table->remarks->data;
    for (size_t row = 0, remark = 0; row < table->cells->len / table->columns->len; row++) {
        print_row(table, (const char *const *)table->cells->pdata + row * table->columns->len, line);
        for (; remark < table->remarks->len && remarks[remark].rows_before <= row + 1; remark++) {
            append_cut(line, remarks[remark].text, table->style.width ? table->style.width : SIZE_MAX);
            print_line(&table->style, line);
        }
    }
    if (dropped->len > 0)
        text_print_wrapped(
            &table->style, "", 0,
            g_string_append(g_string_prepend(dropped, "No room for "), "; choose with --columns.")->str);
}

void text_print_wrapped(const ReportStyle *style, const char *label, size_t margin, const char *text)
{
    g_autofree char *printable_label = text_printable(label);
    g_autofree char *printable = text_printable(text);
    g_autoptr(GString) line = g_string_new(NULL);
    margin = style->width ? MIN(margin, style->width / 2) : margin;
    pad(line, margin - append_cut(line, printable_label, margin));
    for (const char *rest = printable;; pad(line, margin)) {
        size_t width = style->width ? MAX(style->width - margin, 2) : SIZE_MAX;
        const size_t fitting = fit(rest, &width);
        const char *space = rest[fitting] ? memrchr(rest, ' ', fitting + 1) : NULL;
        const size_t length = space && space > rest ? (size_t)(space - rest) : fitting;
        print_line(style, g_string_append_len(line, rest, (gssize)length));
        rest += length + strspn(rest + length, " ");
        if (!*rest)
            break;
    }
}

void text_print_formatted(const ReportStyle *style, const char *label, size_t margin, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    text_print_wrapped(style, label, margin, text);
}
