/* The kernel withholds a setuid program's rights from a thread that is traced as it execs. A stop can fall
 * into the start of an exec, and the thread then makes it again, untraced. */
#pragma once

#include <sys/types.h>

/* At the stop for an exec, before the new program's first instruction. The thread is then to be detached. */
void reexec_if_deprived(pid_t pid);
