/* A view of text to read: it scrolls and searches, and is written afresh whenever its width or facts change.
 */
#pragma once

#include "ui/screen.h"

typedef struct Page Page;
typedef void PageWriter(Page *page, Screen *screen, int width);

View *page_new(Screen *screen, const Hint *hints, PageWriter *writer);
/* Opens a box over the view, with the text wrapped in it. */
void page_pop_up(Screen *screen, const char *title, const char *text);

/* Starts a line. */
void page_line(Page *page);
void page_heading(Page *page, const char *text);
void page_text(Page *page, Role role, const char *text);
void page_field(Page *page, Role role, const char *text, int width, Align align);
/* Wraps onto further lines, which start where the text did. */
void page_paragraph(Page *page, Role role, const char *text);

/* Opens the list of keys, or closes it. */
void help_toggle(Screen *screen);
