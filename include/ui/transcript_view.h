/* The command's output, in a pane or a view. */
#pragma once

#include "ui/screen.h"
#include "ui/transcript.h"

/* Draws the last lines at the bottom of the area, takes them off it, and returns where they are. */
Area transcript_draw_pane(const Transcript *transcript, Area *area);
/* Opens a view of all of it, or closes that. */
void transcript_toggle_view(Transcript *transcript, Screen *screen);
bool transcript_is_view(const View *view);
