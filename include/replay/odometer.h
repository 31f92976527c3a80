/* Odometers: registers and words of memory that advance in step with the trace, as a loop's counter or a
 * position in the input does.
 *
 * A thread is not itself just after a pause: other tenants have emptied its part of the last-level cache, and
 * the helper has fetched what it is about to touch. Reading its odometers later, while it runs undisturbed,
 * gives the time that the window would have taken without all that. */
#pragma once

#include <glib.h>

#include "base/registers.h"
#include "replay/mirror.h"

enum {
    MOST_ODOMETERS = 24,
    MOST_READINGS = 64,
    CHECKPOINTS = 8,
};

/* Its low 32 bits are what is read. */
typedef struct {
    uint64_t address; /* or a Register */
    uint64_t in_register;
    double per_word; /* its advance for each word of trace */
} Odometer;

typedef struct {
    uint64_t count;
    Odometer list[MOST_ODOMETERS];
    /* A register means the same only in the code where it was found; the next loop may lie only bytes away.
     */
    uint64_t lowest_ip, highest_ip, lowest_sp, highest_sp;
} Odometers;

/* In the helper. */

typedef struct {
    GArray *candidates;
    uint64_t positions[CHECKPOINTS + 1];
    unsigned checkpoints;
} OdometerSearch;

/* Looks at memory, up to CHECKPOINTS times in a run that began with a rewind. The search starts as zeros. */
void odometer_checkpoint(OdometerSearch *search, const Mirror *mirror, uint64_t position);
/* Adds the steadiest words, and frees the search. */
void odometers_add_memory(Odometers *odometers, OdometerSearch *search);
void odometers_add_registers(Odometers *odometers, const Registers *const *states, const uint64_t *positions,
                             size_t count);

/* In the tracer. */

typedef struct {
    uint64_t elapsed_ns; /* of the thread's own user-mode time */
    Registers registers;
    bool has_memory;
    uint32_t memory[MOST_ODOMETERS];
} OdometerReading;

typedef struct {
    const Odometers *odometers;
    bool in_memory; /* false: only those in registers count */
    double disturbed_words_per_ns;
} OdometerWatch;

void odometers_read_memory(const Odometers *odometers, pid_t tid, OdometerReading *reading);
/* `disturbed` is the speed after the pause, from which a true one cannot be endlessly far. */
bool speed_is_plausible(double speed, double disturbed);
/* What the odometers that still advanced steadily say, on the median; 0 if none did. */
double odometers_words_per_ns(const OdometerWatch *watch, const OdometerReading *readings, size_t count);
