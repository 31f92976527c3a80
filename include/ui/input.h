/* What can happen on the terminal, and reading keys and the mouse through curses. */
#pragma once

typedef enum {
    INPUT_NONE,      /* the time ran out */
    INPUT_CHARACTER, /* code is a Unicode character */
    INPUT_KEY,       /* code is one of curses' KEY_ values */
    INPUT_CLICK,
    INPUT_WHEEL,    /* code is the number of lines, negative for up */
    INPUT_REDRAW,   /* the size changed, or a slow terminal caught up */
    INPUT_READABLE, /* the other descriptor */
    INPUT_SUSPEND,  /* answer with terminal_suspend() */
    INPUT_END,      /* a signal to end, or the terminal is gone */
} InputKind;

typedef struct {
    InputKind kind;
    int code;
    int x, y;
} Input;

/* Once curses has started. */
void input_configure(void);
/* INPUT_NONE at once if nothing waits. */
Input input_read(void);
