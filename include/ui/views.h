/* The views of a profile, and the parts that are drawn around them. */
#pragma once

#include "ui/browser.h"

View *table_view_new(Browser *browser, Nesting nesting, const char *filter);
View *calls_view_new(Browser *browser);
View *objects_view_new(Browser *browser);
/* Regroups the table, or opens the menu for that if `nesting` is NULL. */
void table_view_group(View *view, const Nesting *nesting);
/* "Functions", "Threads" and so on. */
const char *table_view_title(const View *view);

/* Opens the source and assembly of a row that is a function, a line or a loop. */
void code_view_open(Browser *browser, const Pair *pair);
/* With a line of 0, at the hottest. */
void code_view_open_at(Browser *browser, Side side, FunctionId function, uint32_t line);

View *flame_view_new(Browser *browser);
View *conflicts_view_new(Browser *browser);
View *timeline_view_new(Browser *browser);
View *summary_view_new(Browser *browser);

/* Takes its lines off the area. */
void header_draw(Browser *browser, Area *area);
