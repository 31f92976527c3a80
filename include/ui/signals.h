/* The signals that concern whoever has the terminal. Handlers are the process's, so the state is global. */
#pragma once

#include <stdbool.h>

/* `before_crash` is called in the handler of a signal that then kills the process. */
void signals_take(void (*before_crash)(void));
/* Leaves them as they were found, unless the terminal has hung up. */
void signals_return(bool hung_up);

/* An eventfd that each signal makes readable. */
int signals_wake_fd(void);
bool signals_ask_to_end(void);
/* Whether it came since this was last asked. */
bool signals_collect(int number);
/* As SIGTSTP does by default. */
void signals_stop_process(void);
