/* Leaves a process nothing but its memory and the descriptors that it has. */
#pragma once

#include <stdbool.h>

/* It gives up root and all capabilities, dies with its parent, and is killed by any system call that a helper
 * does not need. False if any of that was refused. */
bool confine_process(void);
