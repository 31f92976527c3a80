/* The user's terminal: taking it over, waiting for what happens on it, and giving it back on every way out.
 * A process has one, so this module's state is global, like that of curses. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "ui/input.h"

#define TERMINAL_FOREVER UINT64_MAX

bool terminal_exists(void);
bool terminal_open(GError **error);
void terminal_close(void);

bool terminal_is_unicode(void);

/* `other_fd` may be -1. */
Input terminal_wait(uint64_t deadline_ns, int other_fd);
/* Whether a picture drawn now would be out of date before it is seen. */
bool terminal_is_behind(void);
/* Sends the first lines of what was drawn, without ever blocking, and returns how many bytes that takes. */
size_t terminal_show(int lines_from_top);
/* Whether that line's text was drawn as it was last sent. */
bool terminal_has_line(int line);
void terminal_repaint_all(void);

/* Writes ASCII over the last line at once, from another thread while the drawing one is busy. Returns whether
 * it did, in which case the drawing thread must mend the line. */
bool terminal_interject(const char *text);
void terminal_mend_last_line(void);
/* These two are for such a thread too: whether INPUT_END is waiting, and ending the process without it. */
bool terminal_is_ending(void);
G_GNUC_NORETURN void terminal_abandon(void);

/* Stops the process. Once it continues, the screen waits until it is in the foreground again. */
void terminal_suspend(void);
