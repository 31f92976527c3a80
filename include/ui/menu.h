/* A list to choose from, in a box over the view. */
#pragma once

#include "ui/screen.h"

typedef struct Menu Menu;

typedef struct {
    const char *name; /* for the handler, like value */
    int value;
    const char *label, *note;
    bool ticked; /* in a plain menu, where the cursor starts */
} MenuItem;

/* Called after the menu has closed. */
typedef void MenuHandler(Screen *screen, const MenuItem *item);
/* Called after each change, with every item in its new order. */
typedef void ChecklistHandler(Screen *screen, const MenuItem *items, size_t count);

Menu *menu_open(Screen *screen, const char *title, MenuHandler *handler);
/* A menu whose items can be ticked and moved. */
Menu *menu_open_checklist(Screen *screen, const char *title, ChecklistHandler *handler);
/* Copies the strings. */
void menu_add(Menu *menu, MenuItem item);
