/* Odometers: registers and words of memory that advance in step with the trace, as a loop's counter or a
 * position in the input does.
 *
 * A thread is not itself just after a pause: other tenants have emptied its part of the last-level cache, and
 * the helper has fetched what it is about to touch. Its odometers tell its speed over a far longer time.
 * This finds them, in the helper; mileage.h reads them. */
#pragma once

#include <glib.h>

#include "base/registers.h"
#include "replay/mirror.h"

enum {
    MOST_ODOMETERS = 24,
    CHECKPOINTS = 8,
    MOST_STATES = 32,
};

/* Its low 32 bits are what is read. */
typedef struct {
    uint64_t address; /* or a Register */
    uint32_t in_register;
    uint32_t is_exact; /* as a loop's counter is; others keep their pace only while the data stays alike */
    double per_word;   /* its advance for each word of trace */
} Odometer;

typedef struct {
    uint64_t count;
    Odometer list[MOST_ODOMETERS];
    /* A register means the same only in the code where it was found; the next loop may lie only bytes away.
     */
    uint64_t lowest_ip, highest_ip, lowest_sp, highest_sp;
} Odometers;

/* A step that is further than this factor from the typical one is a counter starting over, or another use. */
#define MOST_STEP_RATIO 3.0
#define LEAST_STEADY_SHARE 0.7
#define MOST_UNEVENNESS 0.35

/* From one reading to the next; the span is in words of trace, or in time. */
typedef struct {
    double advance, span;
} OdometerStep;

static inline OdometerStep odometer_step(uint64_t before, uint64_t after, uint64_t span)
{
    return (OdometerStep){(int32_t)(after - before), (double)span};
}

typedef struct {
    GArray *candidates;
    uint64_t positions[CHECKPOINTS + 1];
    Registers registers[CHECKPOINTS];
    unsigned checkpoints;
} OdometerSearch;

/* Looks at the replay, up to CHECKPOINTS times in a run that began with a rewind. The search starts as zeros.
 */
void odometer_checkpoint(OdometerSearch *search, const Mirror *mirror, const Registers *registers,
                         uint64_t position);
/* Adds the steadiest words, and frees the search. */
void odometers_add_memory(Odometers *odometers, OdometerSearch *search);
void odometers_add_registers(Odometers *odometers, const Registers *const *states, const uint64_t *positions,
                             size_t count);

static inline bool odometers_hold_at(const Odometers *odometers, const Registers *registers)
{
    const uint64_t ip = registers->value[REGISTER_IP], sp = registers->value[REGISTER_SP];
    return ip >= odometers->lowest_ip && ip <= odometers->highest_ip && sp >= odometers->lowest_sp &&
           sp <= odometers->highest_sp;
}

/* For a trace that is over before the real thread has been seen a few times. If it is a loop that the thread
 * went on with in these later states, adds its counters and returns its nanoseconds per word; else 0. */
double odometers_time_loop(Odometers *odometers, const OdometerSearch *search, const Registers *const *states,
                           const uint64_t *elapsed_ns, size_t count);
