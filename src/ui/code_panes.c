/* The panes of the code view: source, assembly, callers and callees. */
#include <inttypes.h>

#include "ui/code.h"
#include "ui/pair.h"

enum {
    NUMBER_WIDTH = 5,
    CRAMPED_WIDTH = 50,    /* below it, indentation shrinks to a quarter */
    LEAST_CODE_WIDTH = 42, /* for which other columns than the sort column give way */
    AMPLE_CODE_WIDTH = 56,
    ORIGIN_WIDTH = 22,
    LEAST_INSTRUCTION_WIDTH = 34,
};

static const Browser *browser_for(const Pane *pane)
{
    return browser_of(&pane->code->view);
}

static bool is_diff(const Pane *pane)
{
    return snapshot_is_diff(browser_for(pane)->snapshot);
}

Pair pane_pair(const Pane *pane, int position)
{
    const void *item = list_line(&pane->list, position)->item;
    Pair pair = {0};
    if (pane_is_assembly(pane->kind))
        pair.rows[pane_side(pane->kind)] = ((const AssemblyLine *)item)->row;
    else if (pane->kind != PANE_SOURCE)
        pair = *(const Pair *)item;
    for (Side side = 0; pane->kind == PANE_SOURCE && side < SIDE_COUNT; side++) {
        const SourceLine *line = ((const CodeLine *)item)->lines[side];
        pair.rows[side] = line ? line->row : NULL;
    }
    const Row *row = pair.rows[SIDE_B] ? pair.rows[SIDE_B] : pair.rows[SIDE_A];
    pair.key = row ? row_key(row) : NULL;
    return pair;
}

/* Returns the role for the text beside them. */
static Role draw_figures(const Pane *pane, const ListLine *line, Side side, Pen *pen)
{
    const Pair pair = pane_pair(pane, (int)(line - list_line(&pane->list, 0)));
    grid_draw_cells(&pane->grids[side], pen, pair.rows[side] ? &pair : NULL, true);
    return pair.rows[side] && browser_heat(browser_for(pane), &pair, true) > 0 ? ROLE_STRONG : ROLE_TEXT;
}

static void draw_code(const Pane *pane, Pen *pen, Role role, const char *text, int width)
{
    role = screen_highlight(pane->code->view.screen, text, role);
    if (width < CRAMPED_WIDTH)
        text += strspn(text, " ") * 3 / 4;
    for (int i = 0; i < pane->code->shift && *text; i++)
        text = g_utf8_find_next_char(text, NULL);
    pen_field(pen, role, text, role == ROLE_MATCH ? MIN(width, canvas_text_width(text)) : width, ALIGN_LEFT);
}

static void list_source(List *list, G_GNUC_UNUSED const ListLine *parent, GPtrArray *items)
{
    const GArray *lines = ((const Pane *)list->owner)->code->lines;
    for (guint i = 0; i < lines->len; i++)
        g_ptr_array_add(items, &g_array_index(lines, CodeLine, i));
}

static void draw_source_side(const Pane *pane, const ListLine *line, Side side, Pen *pen)
{
    const CodeLine *item = line->item;
    const SourceLine *source = item->lines[side];
    if (!source)
        return;
    const Role change = side == SIDE_A ? ROLE_HIGHER : ROLE_LOWER;
    char number[16] = "";
    if (source->number)
        g_snprintf(number, sizeof number, "%u", source->number);
    const Role role = draw_figures(pane, line, side, pen);
    pen_field(pen, ROLE_FAINT, number, MAX(NUMBER_WIDTH - 1, (int)strlen(number)), ALIGN_RIGHT);
    pen_text(pen, change, !item->changed ? " " : side == SIDE_A ? "-" : "+");
    const char *text = source->text ? source->text : source->number ? "" : "(code without a line)";
    draw_code(pane, pen, item->changed ? change : role, text, pen_room(pen));
}

static void draw_source(List *list, const ListLine *line, Pen *pen)
{
    const Pane *pane = list->owner;
    const CodeLine *item = line->item;
    if (!item->lines[SIDE_A] && !item->lines[SIDE_B]) {
        pen_text(pen, ROLE_FAINT, " inlined from ");
        pen_field(pen, ROLE_MODULE, item->file, pen_room(pen), ALIGN_NAME);
        return;
    }
    if (is_diff(pane)) {
        Pen left = *pen;
        left.end = pen->x += pen_room(pen) / 2;
        draw_source_side(pane, line, SIDE_A, &left);
        pen_text(pen, ROLE_BORDER, "│");
    }
    draw_source_side(pane, line, SIDE_B, pen);
}

static bool source_matches(const void *item, const char *text)
{
    for (Side side = 0; side < SIDE_COUNT; side++) {
        const SourceLine *line = ((const CodeLine *)item)->lines[side];
        if (line && line->text && strcasestr(line->text, text))
            return true;
    }
    return false;
}

static uint64_t source_identity(const void *item)
{
    const CodeLine *line = item;
    return (uint64_t)g_str_hash(line->file) << 32 | line->number << 1 | !line->lines[SIDE_B];
}

static void list_assembly(List *list, G_GNUC_UNUSED const ListLine *parent, GPtrArray *items)
{
    const Pane *pane = list->owner;
    const Annotation *annotation = pane->code->annotations[pane_side(pane->kind)];
    for (size_t i = 0; annotation && i < annotation->instruction_count; i++)
        g_ptr_array_add(items, &annotation->instructions[i]);
}

/* Marks jumps and their targets, and joins the cursor's jump to its own. */
static void draw_jumps(const AssemblyLine *instruction, const AssemblyLine *current, Pen *pen)
{
    const uint64_t address = instruction->address;
    const uint64_t low = MIN(current->address, current->jump_target);
    const uint64_t high = MAX(current->address, current->jump_target);
    const bool joined = low && address >= low && address <= high;
    pen_text(pen, ROLE_ACCENT, !joined ? " " : address == low ? "┌" : address == high ? "└" : "│");
    if (instruction->jump_target)
        pen_text(pen, ROLE_ACCENT, instruction->jump_target > address ? "↓" : "↑");
    else
        pen_text(pen, ROLE_ACCENT, instruction->jumped_to ? "→" : " ");
}

static void draw_instruction(List *list, const ListLine *line, Pen *pen)
{
    const Pane *pane = list->owner;
    const AssemblyLine *instruction = line->item;
    const AssemblyLine *last = list_line(list, list_length(list) - 1)->item;
    const CodeView *code = pane->code;
    const bool linked = code->layout == SHOW_BOTH && code->focus == PANE_SOURCE &&
                        instruction_is_from(instruction, list_current(&code->panes[PANE_SOURCE].list));
    const Role role = draw_figures(pane, line, pane_side(pane->kind), pen);
    pen->x++;
    pen_format(pen, linked ? ROLE_MATCH : ROLE_FAINT, "%*" PRIx64,
               (int)(g_bit_storage(last->address) + 3) / 4, instruction->address);
    draw_jumps(instruction, list_current(list), pen);

    const int origin_width = CLAMP(pen_room(pen) - LEAST_INSTRUCTION_WIDTH, 0, ORIGIN_WIDTH);
    const int origin_x = pen->end - origin_width;
    draw_code(pane, pen, role, instruction->text ? instruction->text : "", origin_x - pen->x);
    pen->x = origin_x;
    if (instruction->line && origin_width > NUMBER_WIDTH)
        pen_format(pen, ROLE_FAINT, " :%u ", instruction->line);
    if (instruction->inlined && origin_width > 2 * NUMBER_WIDTH)
        pen_field(pen, ROLE_MODULE, instruction->inlined, pen_room(pen), ALIGN_NAME);
}

static bool instruction_matches(const void *item, const char *text)
{
    const AssemblyLine *instruction = item;
    g_autofree char *whole =
        g_strdup_printf("%" PRIx64 " %s", instruction->address, instruction->text ? instruction->text : "");
    return strcasestr(whole, text);
}

static uint64_t instruction_identity(const void *item)
{
    return ((const AssemblyLine *)item)->address;
}

static void list_neighbours(List *list, G_GNUC_UNUSED const ListLine *parent, GPtrArray *pairs)
{
    const Pane *pane = list->owner;
    if (!pane->code->function)
        return;
    browser_children(browser_for(pane), pane->code->function,
                     pane->kind == PANE_CALLERS ? BY_CALLER : BY_CALLEE, true, pairs);
}

static void draw_neighbour(List *list, const ListLine *line, Pen *pen)
{
    const Pane *pane = list->owner;
    if (is_diff(pane))
        draw_figures(pane, line, SIDE_A, pen);
    draw_figures(pane, line, SIDE_B, pen);
    pen->x++;
    pair_draw_name(browser_for(pane), line->item, NULL, pen, pen_room(pen));
}

void pane_init(Pane *pane, CodeView *code, PaneKind kind)
{
    static const ListOps source = {
        .items = list_source, .draw = draw_source, .matches = source_matches, .identity = source_identity};
    static const ListOps assembly = {.items = list_assembly,
                                     .draw = draw_instruction,
                                     .matches = instruction_matches,
                                     .identity = instruction_identity};
    static const ListOps neighbours = {
        .items = list_neighbours, .draw = draw_neighbour, .matches = pair_matches, .identity = pair_identity};
    *pane = (Pane){.code = code, .kind = kind};
    list_init(&pane->list,
              kind == PANE_SOURCE      ? &source
              : pane_is_assembly(kind) ? &assembly
                                       : &neighbours,
              pane);
}

static void draw_grid_heading(Pane *pane, Side side, int room, Pen *pen)
{
    grid_lay_out(&pane->grids[side], browser_of(&pane->code->view), pane->code->function,
                 side == SIDE_A ? GRID_SIDE_A : GRID_SIDE_B, room);
    grid_draw_headings(&pane->grids[side], pen);
}

static void draw_code_heading(Pane *pane, Side side, int width, Pen *pen)
{
    const Annotation *annotation = pane->code->annotations[side];
    draw_grid_heading(
        pane, side,
        width - (width > 2 * LEAST_CODE_WIDTH ? MAX(AMPLE_CODE_WIDTH, width / 2) : LEAST_CODE_WIDTH), pen);
    if (is_diff(pane))
        pen_format(pen, ROLE_TEXT, " %s:", side_name(side));
    const char *file = annotation->line_count ? annotation->lines[0].file : NULL;
    g_autofree char *name = file && *file ? g_path_get_basename(file) : g_strdup("Source");
    pen->x++;
    pen_field(pen, ROLE_TEXT, pane->kind == PANE_SOURCE ? name : "Assembly", pen_room(pen), ALIGN_NAME);
}

static void draw_heading(Pane *pane, Area line)
{
    Pen pen = pen_at(line, 0, ROLE_HEADING);
    if (pane->kind == PANE_CALLERS || pane->kind == PANE_CALLEES) {
        for (Side side = is_diff(pane) ? SIDE_A : SIDE_B; side < SIDE_COUNT; side++)
            draw_grid_heading(pane, side, line.width / (is_diff(pane) ? 4 : 2) - 4, &pen);
        pen_format(&pen, ROLE_TEXT, " %s%s", pane->kind == PANE_CALLERS ? "Callers" : "Callees",
                   is_diff(pane) ? " (A, B)" : "");
        return;
    }
    /* Both halves get the same columns, even where one is a cell wider. */
    const bool halved = pane->kind == PANE_SOURCE && is_diff(pane);
    const int width = halved ? (line.width - 1) / 2 : line.width;
    if (halved) {
        Pen left = pen;
        left.end = pen.x += line.width / 2;
        draw_code_heading(pane, SIDE_A, width, &left);
        pen_text(&pen, ROLE_TEXT, "│");
    }
    draw_code_heading(pane, pane_side(pane->kind), width, &pen);
}

void pane_draw(Pane *pane, Area area)
{
    pane->area = area;
    draw_heading(pane, area_take_top(&area, 1));
    const bool linked = pane->kind < PANE_CALLERS && pane->code->layout == SHOW_BOTH;
    list_draw(&pane->list, area,
              pane->code->focus == pane->kind ? ROLE_CURSOR
              : linked                        ? ROLE_IDLE_CURSOR
                                              : ROLE_TEXT);
    if (!list_length(&pane->list))
        area_notice(area, pane->list.filter ? "No match" : "None");
}
