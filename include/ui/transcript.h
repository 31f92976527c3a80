/* What the launched command writes to its terminal, kept as plain lines and shown in a pane or a view. */
#pragma once

#include "ui/screen.h"

typedef struct Transcript Transcript;

Transcript *transcript_new(void);
void transcript_free(Transcript *transcript);

/* Escape sequences are dropped, and a carriage return starts its line afresh. */
void transcript_add(Transcript *transcript, const char *bytes, size_t length);

/* The oldest lines and the ends of very long ones are not kept. */
int transcript_length(const Transcript *transcript);
const char *transcript_line(const Transcript *transcript, int position);

/* Draws the last lines at the bottom of the area, takes them off it, and returns where they are. */
Area transcript_draw_pane(const Transcript *transcript, Area *area);
/* Opens a view of all of it, or closes that. */
void transcript_toggle_view(Transcript *transcript, Screen *screen);
bool transcript_is_view(const View *view);
