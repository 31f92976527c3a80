/* A tree of rows with figures, shared between the view that chooses its rows and the code that draws them. */
#pragma once

#include "ui/grid.h"
#include "ui/pair.h"

typedef struct {
    View view;
    List list;
    Nesting nesting;
    Grouping direction; /* what code expands to: BY_CALLER, BY_CALLEE or BY_OBJECT */
    uint64_t resorts;
    guint hidden;        /* rows at the top level that have no count of their own */
    bool opens_hot_path; /* as soon as it has rows */
    Hint hints[16];

    Grid grid;
    Area name_heading, module_heading;
    const TraitField *traits;       /* if not NULL, these take the place of the module */
    int widest_name, widest_module; /* of those seen so far, so that the columns hold still */
    GHashTable *short_names;        /* by pair, while drawing */
} TableView;

void table_draw(View *view, Area area);
void table_draw_row(List *list, const ListLine *line, Pen *pen);
/* A click on a heading. */
bool table_point(View *view, Input input);

/* What a function spends in its callees only shows in totals. */
static inline bool table_shows_totals(const TableView *table)
{
    return browser_of(&table->view)->order.total || table->direction == BY_CALLEE;
}
