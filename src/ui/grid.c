#include "ui/grid.h"

enum {
    FIGURE_WIDTH = 8,
    RATE_WIDTH = 9,
    LEAST_TITLE = 16, /* a longer one gets up to a fifth of the screen */
    NARROW_BAR = 6,
    WIDE_BAR = 13,
    WIDE_ROOM = 70,
    SHARE_WIDTH = 7,
    ERROR_WIDTH = 5,
    RATIO_WIDTH = 7,
    VERDICT_WIDTH = 10,
};

static Side side_of(SortKey key)
{
    return key == SORT_A ? SIDE_A : SIDE_B;
}

static const Comparison *comparison_of(const Grid *grid)
{
    return grid->browser->snapshot->comparison;
}

/* The sides may differ in whether it is modelled. */
static const Column *column_of(const Grid *grid, SortKey key, size_t column)
{
    const Column *own = comparison_side_column(comparison_of(grid), side_of(key), column);
    return own ? own : comparison_column(comparison_of(grid), column);
}

static bool shows_rates(const Grid *grid)
{
    return grid->browser->units == UNITS_RATES ||
           (grid->browser->units == UNITS_COUNTS && comparison_of_rates(comparison_of(grid)));
}

static int figure_width(const Grid *grid, SortKey key, size_t column)
{
    g_autofree char *title = format_title(column_of(grid, key, column));
    return MAX(MIN(canvas_text_width(title), MAX(canvas_size().width / 5, LEAST_TITLE)) + 2,
               !shows_rates(grid)                                  ? FIGURE_WIDTH
               : column_of(grid, key, column)->kind == COLUMN_TIME ? RATE_WIDTH + 1
                                                                   : RATE_WIDTH);
}

static void add(Grid *grid, FieldKind kind, SortKey key, size_t column, int width)
{
    grid->fields[grid->count++] = (Field){kind, key, column, width};
    grid->width += width;
}

/* Shows the sort column, and the others among the first `leading`. */
static void add_run(Grid *grid, SortKey key, guint leading, bool decorated, bool wide)
{
    const guint sorted = browser_sort_position(grid->browser);
    for (guint position = 0; position < MAX(leading, sorted + 1); position++) {
        if (position != sorted && (position >= leading || grid->skipped >> position & 1))
            continue;
        const size_t column = browser_shown_column(grid->browser, position);
        add(grid, FIELD_FIGURE, key, column, figure_width(grid, key, column));
        if (!decorated || column != grid->browser->order.column)
            continue;
        const bool adds_up = column_of(grid, key, column)->kind != COLUMN_RATIO;
        if (adds_up && wide && grid->browser->units != UNITS_SHARES)
            add(grid, FIELD_SHARE, key, column, SHARE_WIDTH);
        if (adds_up)
            add(grid, FIELD_BAR, key, column, wide ? WIDE_BAR : NARROW_BAR);
        add(grid, FIELD_ERROR, key, column, ERROR_WIDTH);
    }
}

static void add_fields(Grid *grid, guint leading, int room)
{
    grid->count = grid->width = 0;
    const size_t column = grid->browser->order.column;
    if (grid->style != GRID_FULL || !comparison_is_diff(comparison_of(grid))) {
        add_run(grid, grid->style == GRID_SIDE_A ? SORT_A : SORT_B, leading,
                grid->style == GRID_FULL && room >= 3 * FIGURE_WIDTH, room >= WIDE_ROOM);
        return;
    }
    add(grid, FIELD_DIVIDER, SORT_A, column, 1);
    add_run(grid, SORT_A, leading, false, false);
    add(grid, FIELD_DIVIDER, SORT_B, column, 1);
    add_run(grid, SORT_B, leading, false, false);
    add(grid, FIELD_DIVIDER, SORT_DELTA, column, 1);
    add(grid, FIELD_FIGURE, SORT_DELTA, column, shows_rates(grid) ? RATE_WIDTH + 1 : FIGURE_WIDTH);
    if (grid->width + RATIO_WIDTH <= room)
        add(grid, FIELD_FIGURE, SORT_RATIO, column, RATIO_WIDTH);
    if (grid->width + VERDICT_WIDTH <= room)
        add(grid, FIELD_FIGURE, SORT_VERDICT, column, VERDICT_WIDTH);
}

static bool fits(Grid *grid, guint leading, int room)
{
    if (2 * (leading + 1) + 6 > GRID_MOST_FIELDS)
        return false;
    add_fields(grid, leading, room);
    const Field *last = &grid->fields[grid->count - 1];
    return grid->width <= room && last->key != SORT_DELTA && last->key != SORT_RATIO;
}

void grid_lay_out(Grid *grid, Browser *browser, const Pair *whole, GridStyle style, int room)
{
    *grid = (Grid){.browser = browser, .whole = whole, .style = style, .skipped = grid->skipped};
    if (!browser->columns->len)
        return;
    guint leading = 0;
    while (leading < browser->columns->len && fits(grid, leading + 1, room))
        leading++;
    add_fields(grid, leading, room);
}

const char *grid_arrow(const Browser *browser)
{
    const bool by_text = browser->order.key == SORT_NAME || browser->order.key == SORT_MODULE;
    return browser->order.inverted != by_text ? "▲" : "▼";
}

const char *grid_key_name(SortKey key)
{
    static const char *const names[] = {[SORT_A] = "A",
                                        [SORT_B] = "B",
                                        [SORT_DELTA] = "change",
                                        [SORT_RATIO] = "ratio",
                                        [SORT_VERDICT] = "verdict",
                                        [SORT_NAME] = "name",
                                        [SORT_MODULE] = "module"};
    return names[key];
}

void grid_draw_runs(const Grid *grid, Pen *pen)
{
    for (const Field *field = grid->fields, *end = field + grid->count; field < end;) {
        const Field *divider = field;
        int width = 0;
        while (++field < end && field->kind != FIELD_DIVIDER)
            width += field->width;
        const bool change = divider->key == SORT_DELTA;
        g_autofree char *title = format_title(column_of(grid, SORT_B, divider->column));
        g_autofree char *text =
            g_strdup_printf(" %s %s", change ? "B - A" : grid_key_name(divider->key),
                            change ? title : browser_run_name(grid->browser, side_of(divider->key)));
        pen_text(pen, ROLE_BORDER, "│");
        pen_field(pen, ROLE_STRONG, text, width, ALIGN_LEFT);
    }
}

static void draw_figure_heading(const Grid *grid, const Field *field, Pen *pen)
{
    const SortOrder order = grid->browser->order;
    const bool selected =
        field->column == order.column && (grid->style != GRID_FULL || field->key == order.key);
    g_autofree char *title = field->key == SORT_A || field->key == SORT_B
                                 ? format_title(column_of(grid, field->key, field->column))
                                 : g_strdup(grid_key_name(field->key));
    const Role role = selected ? ROLE_SORT_HEADING : ROLE_TEXT;
    const bool cut = canvas_text_width(title) > field->width - 2;
    pen_text(pen, role, cut ? " " : "");
    pen_field(pen, role, title, field->width - 1 - cut, cut ? ALIGN_NAME : ALIGN_RIGHT);
    pen_text(pen, role, selected && grid->style == GRID_FULL ? grid_arrow(grid->browser) : " ");
}

void grid_draw_headings(Grid *grid, Pen *pen)
{
    grid->heading = (Area){pen->x, pen->y, grid->width, 1};
    for (const Field *field = grid->fields; field < grid->fields + grid->count; field++) {
        static const char *const titles[] = {
            [FIELD_BAR] = "", [FIELD_SHARE] = "% ", [FIELD_ERROR] = "± ", [FIELD_DIVIDER] = "│"};
        if (field->kind == FIELD_FIGURE)
            draw_figure_heading(grid, field, pen);
        else
            pen_field(pen, ROLE_TEXT, titles[field->kind], field->width, ALIGN_RIGHT);
    }
}

Formatted grid_verdict(const Change *change)
{
    const char *name = format_verdict(change);
    const Verdict verdict = change->only_in == SIDE_COUNT ? change->verdict : VERDICT_NONE;
    Formatted result;
    g_snprintf(result.text, sizeof result.text, "%s%s",
               verdict == VERDICT_HIGHER  ? "▲ "
               : verdict == VERDICT_LOWER ? "▼ "
                                          : "",
               name);
    return result;
}

Role grid_verdict_role(Verdict verdict)
{
    return verdict == VERDICT_HIGHER ? ROLE_HIGHER : verdict == VERDICT_LOWER ? ROLE_LOWER : ROLE_FAINT;
}

static Formatted per_second(Formatted formatted, const Column *column, double value)
{
    if (column->kind != COLUMN_RATIO && !isnan(value))
        g_strlcat(formatted.text, "/s", sizeof formatted.text);
    return formatted;
}

Formatted grid_format_rate(const Column *column, double value)
{
    return per_second(format_value(column, value), column, value);
}

static void draw_change(const Grid *grid, const Field *field, Pen *pen, const Pair *pair, bool total)
{
    const Column *column = column_of(grid, SORT_B, field->column);
    const Change change = comparison_change(comparison_of(grid), pair, field->column, total);
    Formatted text = field->key == SORT_DELTA   ? format_delta(column, change.delta.value)
                     : field->key == SORT_RATIO ? format_ratio(change.ratio)
                                                : grid_verdict(&change);
    if (field->key == SORT_DELTA && comparison_of_rates(comparison_of(grid)))
        text = per_second(text, column, change.delta.value);
    pen_field(pen, grid_verdict_role(change.verdict), text.text, field->width - 1, ALIGN_RIGHT);
    pen->x++;
}

static Figure figure_of(const Grid *grid, const Field *field, const Pair *pair, bool total)
{
    if (!comparison_is_diff(comparison_of(grid)))
        return comparison_figure(comparison_of(grid), pair, SIDE_B, field->column, total);
    const Change change = comparison_change(comparison_of(grid), pair, field->column, total);
    return field->key == SORT_A ? change.a : change.b;
}

static Formatted format_figure(const Grid *grid, const Field *field, double value, double share)
{
    const Column *column = column_of(grid, field->key, field->column);
    if (column->kind == COLUMN_RATIO)
        return format_value(column, value);
    if (grid->browser->units == UNITS_SHARES)
        return format_share(share);
    if (comparison_of_rates(comparison_of(grid)))
        return grid_format_rate(column, value);
    const double seconds = query_seconds(grid->browser->snapshot->queries[side_of(field->key)]);
    return shows_rates(grid) ? grid_format_rate(column, seconds > 0 ? value / seconds : NAN)
                             : format_value(column, value);
}

static void draw_figure(const Grid *grid, const Field *field, Pen *pen, const Pair *pair, bool total)
{
    const Column *column = column_of(grid, field->key, field->column);
    const Figure figure = figure_of(grid, field, pair, total);
    const double whole = figure_of(grid, field, grid->whole, true).value;
    const double share = figure.value == 0 ? 0 : figure.value / whole;
    const bool flagged = column_flags(column, figure);
    const Role role = flagged                                ? ROLE_WARNING
                      : column->kind != COLUMN_RATIO         ? theme_heat(share)
                      : figure.value > 0 || figure.value < 0 ? ROLE_TEXT
                                                             : ROLE_FAINT;
    if (field->kind == FIELD_BAR) {
        pen_bar(pen, role == ROLE_TEXT || role == ROLE_FAINT ? ROLE_BAR : role, share, field->width);
        return;
    }
    const Formatted text = field->kind == FIELD_ERROR   ? format_error(figure)
                           : field->kind == FIELD_SHARE ? format_share(share)
                                                        : format_figure(grid, field, figure.value, share);
    pen_field(pen, field->kind == FIELD_ERROR ? ROLE_FAINT : role, text.text, field->width - 1, ALIGN_RIGHT);
    pen_text(pen, role, flagged && field->kind == FIELD_FIGURE ? "!" : " ");
}

void grid_draw_cells(const Grid *grid, Pen *pen, const Pair *pair, bool total)
{
    for (const Field *field = grid->fields; field < grid->fields + grid->count; field++) {
        if (field->kind == FIELD_DIVIDER)
            pen_text(pen, ROLE_BORDER, "│");
        else if (!pair)
            pen->x += field->width;
        else if (field->key == SORT_A || field->key == SORT_B)
            draw_figure(grid, field, pen, pair, total);
        else
            draw_change(grid, field, pen, pair, total);
    }
}

void grid_sort_or_invert(Browser *browser, SortKey key, size_t column)
{
    if (browser->order.key == key && browser->order.column == column)
        browser_act(browser, ACTION_INVERT);
    else
        browser_sort(browser, key, column);
}

bool grid_point(const Grid *grid, Input input)
{
    if (input.kind != INPUT_CLICK || !area_contains(grid->heading, input.x, input.y))
        return false;
    const Field *field = grid->fields;
    for (int end = grid->heading.x + field->width; end <= input.x; end += field->width)
        field++;
    if (field->kind != FIELD_DIVIDER)
        grid_sort_or_invert(grid->browser, grid->style == GRID_FULL ? field->key : SORT_B, field->column);
    return true;
}
