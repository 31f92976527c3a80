/* Holding one thread still through ptrace, without it or its siblings noticing.
 *
 * Each hold runs on a thread of its own. When that ends, the kernel lets go of every tracee without
 * interrupting it, which no ptrace request can do. */
#pragma once

#include "replay/runner.h"
#include "replay/tracer.h"

typedef struct Hold Hold;

/* Calls `work` on such a thread, lets the thread go, and returns. Repairs may go on afterwards.
 * `may_finish_transfers` is for commands that hotmiss launched: see repair.h. */
void hold_run(Tracee thread, bool may_finish_transfers, void (*work)(Hold *hold, void *data), void *data);
/* Waits for the repairs of all holds. */
void hold_wait_for_repairs(void);

/* While a thread is held, the kernel hands signals that its process ignores to a sibling, whose system call
 * they cut short. This attaches to the siblings to repair that; hold_wait() must then be called often.
 * False if another hold has one of them or the process is shunned, and then the thread is not to be stopped.
 */
bool hold_guard_siblings(Hold *hold);

/* WINDOW_CONFIRMED if the thread is now stopped. */
WindowOutcome hold_stop(Hold *hold);

/* Waits until the descriptor is readable, and says whether it is. */
bool hold_wait(Hold *hold, int fd, uint64_t deadline_ns);

/* False unless the thread is stopped between two instructions of a 64-bit program. */
bool hold_read_registers(const Hold *hold, struct user_regs_struct *general);
bool hold_read_state(const Hold *hold, ThreadState *state);

/* Lets the thread run to the start of its next system call, or from there to the end of it. False if it did
 * not get there in time, and then it may be running. */
bool hold_step_to_system_call(Hold *hold, uint64_t deadline_ns);
/* Lets it run for this long and stops it again. False if it was then in a system call. */
bool hold_run_briefly(Hold *hold, uint64_t ns);
