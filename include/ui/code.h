/* One function up close, shared between the view that arranges its panes and the code that fills them. */
#pragma once

#include "query/annotate.h"
#include "ui/grid.h"

typedef enum {
    PANE_SOURCE,
    PANE_ASSEMBLY_A,
    PANE_ASSEMBLY_B,
    PANE_CALLERS,
    PANE_CALLEES,
    PANE_COUNT,
} PaneKind;

typedef struct CodeView CodeView;

typedef struct {
    List list; /* its owner is the pane */
    CodeView *code;
    PaneKind kind;
    Grid grids[SIDE_COUNT];
    Area area; /* empty while hidden */
} Pane;

/* An item of the source pane. With neither line, it is the heading of a file. */
typedef struct {
    const SourceLine *lines[SIDE_COUNT];
    const char *file;
    uint32_t number; /* B's, or else A's */
    bool changed;
} CodeLine;

typedef enum {
    SHOW_SOURCE,
    SHOW_ASSEMBLY,
    SHOW_BOTH,
} CodeLayout;

struct CodeView {
    View view;
    uint64_t identity;    /* of the function's row */
    const Pair *function; /* NULL while nothing of it is in scope */
    char *title;
    Annotation *annotations[SIDE_COUNT];
    GArray *lines; /* of CodeLine */
    Pane panes[PANE_COUNT];
    PaneKind focus;
    CodeLayout layout;
    int shift; /* of the text, to the left */
    uint32_t wanted_line;
    Hint hints[10];
};

void pane_init(Pane *pane, CodeView *code, PaneKind kind);
void pane_draw(Pane *pane, Area area);
/* The rows behind an item of the pane. */
Pair pane_pair(const Pane *pane, int position);

static inline bool pane_is_assembly(PaneKind kind)
{
    return kind == PANE_ASSEMBLY_A || kind == PANE_ASSEMBLY_B;
}

static inline Side pane_side(PaneKind kind)
{
    return kind == PANE_ASSEMBLY_A ? SIDE_A : SIDE_B;
}

static inline bool instruction_is_from(const AssemblyLine *instruction, const CodeLine *line)
{
    return line && line->number && instruction->line == line->number &&
           g_strcmp0(instruction->file, line->file) == 0;
}
