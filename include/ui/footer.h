/* The bottom line of the screen: a prompt, or else a message, or else hints for the keys. */
#pragma once

#include "ui/screen.h"

/* Takes its lines off the area. */
void footer_draw(Screen *screen, Area *area);
/* A key while the prompt is open. */
void footer_edit(Screen *screen, Input input);
/* The action whose hint is at the click, if any. */
Action footer_action_at(const Screen *screen, Input input);
